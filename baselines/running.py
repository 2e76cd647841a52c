"""Runs a method under one of the benchmark's protocols."""

import json
import logging
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import pyarrow as pa

from ..schemas.design_files import write_designs
from ..schemas.digests import digest
from ..schemas.errors import BikeforgeError
from ..schemas.outputs import check_output, write_file
from ..schemas.revised import revised_table
from ..schemas.tables.writing import check_table_output, write_table
from ..scoring.corrected.protocol import CONDITION_COLUMN, CONDITION_COUNT
from .assignment import DEFAULT_BUDGET, Assignment, assignments
from .catalogue import CATALOGUE, Baseline, find_baseline
from .contests import Contest, contest_of, source_tables
from .task import Method, Task

OVERRUN_SHARE, OVERRUN_S = 0.1, 2.0  # past both of these, a method is said to have overrun
FULL_ENTRY_S = 300.0  # a shorter budget scales an entry's effort down

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Run:
    """A method's submission, for the `Benchmark.score` of its rules."""

    designs: pa.Table
    """Each design's `condition` and 70 parameters, or the leaderboard's 83 columns."""
    protocol: str
    seconds: float
    cpu_seconds: float
    rules: str = "corrected"
    labels: dict[str, int | bool] | None = None
    """What the leaderboard asks of an entry. `save` writes them beside the designs."""

    def save(self, path: Path | str) -> None:
        _check_destination(Path(path), len(self.designs), self.rules)
        (write_designs if self.rules == "corrected" else write_table)(self.designs, path)
        if self.labels:
            write_file(labels_file(path), json.dumps(self.labels, indent=1) + "\n")


def labels_file(submission: Path | str) -> Path:
    return Path(f"{submission}.labels.json")


def run_baseline(
    method: str | Method | Baseline,
    protocol: str | None = None,
    *,
    rules: str = "corrected",
    entry: str | None = None,
    cases: Iterable[int] | None = None,
    budget: float | str = DEFAULT_BUDGET,
    seed: int = 0,
    designs: int | None = None,
    to: Path | str | None = None,
    workspace: Path | str | None = None,
    benchmark: Any = None,
    sources: Path | str | None = None,
    models: Path | str | None = None,
    device: str = "cpu",
) -> Run:
    """Run a method of the catalogue, "module:function", "file.py:function" or a function.

    The protocol is conditional unless `cases` are given. `budget` is
    seconds or a time such as "10m", and the cases share it. `designs` asks for fewer than the
    protocol does, in each case. The designs are written to any `to`. A method resumes from
    `workspace`, which is by default beside `to`, or else temporary. A loaded `benchmark` of
    the same `rules` takes the place of `sources`, `models` and `device`. Under the leaderboard
    rules, `repair` makes the `entry` of that name, or else "sound".
    """
    baseline = find_baseline(method)
    baseline.check_rules(rules)
    asked = assignments(protocol, cases, budget, seed, designs)
    if rules == "leaderboard" and (models or asked[0].case is not None):
        raise BikeforgeError("The leaderboard rules have their own models, and no cases.")
    is_entry = rules == "leaderboard" and baseline is CATALOGUE["repair"]
    if entry and not is_entry:
        raise BikeforgeError("Only repair has entries, and only under the leaderboard rules.")
    if to is not None:
        inputs = [baseline.own_file(), *source_tables(benchmark.sources if benchmark else sources)]
        _check_destination(Path(to), sum(one.count for one in asked), rules, inputs)
        if is_entry:
            check_output(labels_file(to), inputs)
        workspace = workspace or f"{to}.workspace"
    identity, function = baseline.identity(), baseline.load()
    contest = contest_of(rules, benchmark, sources, models, device)
    parts = []
    for one in asked:
        # Without the budget, so that a method can go on with more time.
        settings = [identity, one.case, one.count, one.seed, contest.models]
        with _workspace(workspace, digest(settings)[:16]) as folder:
            parts.append(
                _enter(entry or "sound", one, contest.benchmark)
                if is_entry
                else _call(baseline.name, function, one, contest, folder)
            )
    run = Run(
        pa.concat_tables(part.designs for part in parts),
        asked[0].protocol,
        sum(part.seconds for part in parts),
        sum(part.cpu_seconds for part in parts),
        rules,
        parts[0].labels,
    )
    if to is not None:
        run.save(to)
    return run


def _call(name: str, function: Method, asked: Assignment, contest: Contest, workspace: Path) -> Run:
    conditions, seeds = contest.conditions(asked), np.random.default_rng(asked.seed)

    def fresh_conditions(count: int) -> Any:
        return contest.benchmark.training_conditions(count, int(seeds.integers(2**32)))

    task = Task(
        count=asked.count,
        conditions=conditions,
        training_designs=contest.training_designs(),
        training_conditions=fresh_conditions if asked.case is None else lambda count: conditions,
        evaluator=contest.benchmark.evaluator,
        reference_point=dict(contest.reference_point),
        budget_s=asked.budget_s,
        seed=asked.seed,
        workspace=workspace,
        rules=contest.rules,
    )
    log.info("Running %s, %s, for up to %g s.", name, asked, round(asked.budget_s, 1))
    started_cpu_s = time.process_time()
    returned = function(task)
    used_s, cpu_s = task.budget_s - task.seconds_left, time.process_time() - started_cpu_s
    if used_s - asked.budget_s > max(OVERRUN_SHARE * asked.budget_s, OVERRUN_S):
        log.warning("%s took %.0f s, and its budget was %g s.", name, used_s, task.budget_s)
    designs = contest.submission(_checked_matrix(name, returned, asked.count, contest), asked)
    return Run(designs, asked.protocol, used_s, cpu_s, contest.rules)


def _enter(name: str, asked: Assignment, benchmark: Any) -> Run:
    """An entry gets no `Task`, which would show it the test conditions at the start."""
    from .repair import make_entry

    log.info("Making the entry %s.", name)
    started_s, started_cpu_s = time.monotonic(), time.process_time()
    effort = min(asked.budget_s / FULL_ENTRY_S, 1)
    entry = make_entry(name, benchmark, count=asked.count, seed=asked.seed, effort=effort)
    times_s = time.monotonic() - started_s, time.process_time() - started_cpu_s
    designs = pa.table(revised_table(entry.designs))
    return Run(designs, asked.protocol, *times_s, "leaderboard", entry.labels)


@contextmanager
def _workspace(parent: Path | str | None, name: str) -> Iterator[Path]:
    """A folder for one set of settings, which stays only if the method leaves something in it."""
    if parent is None:
        with TemporaryDirectory(prefix="bikeforge-") as temporary:
            yield Path(temporary)
        return
    folder = Path(parent, name)
    made_parent = not folder.parent.exists()
    folder.mkdir(parents=True, exist_ok=True)
    try:
        yield folder
    finally:
        with suppress(OSError):
            folder.rmdir()
            if made_parent:
                folder.parent.rmdir()


def _checked_matrix(name: str, returned: Any, count: int, contest: Contest) -> np.ndarray:
    if returned is None:
        raise BikeforgeError(f"{name} returned nothing. It must return {count:,} designs.")
    try:
        matrix = contest.matrix(
            returned.detach().cpu() if hasattr(returned, "detach") else returned
        )
    except ValueError as error:
        raise BikeforgeError(f"{name} returned designs that cannot be read. {error}") from error
    if len(matrix) != count:
        raise BikeforgeError(f"{name} returned {len(matrix):,} designs, not {count:,}.")
    return matrix


def _check_destination(
    path: Path, rows: int, rules: str, inputs: Iterable[Path | None] = ()
) -> None:
    if ":/" in str(path)[2:]:
        raise BikeforgeError(f"Cannot write {path}: name a local file, such as designs.parquet.")
    if path.suffix.lower() == ".npy" and rules == "corrected" and rows != CONDITION_COUNT:
        raise BikeforgeError(
            f"A .npy file has no {CONDITION_COLUMN} column, so it must hold all "
            f"{CONDITION_COUNT:,} designs. Write parquet or CSV."
        )
    check_table_output(path, inputs, exact=True)
