"""Runs a method under one of the benchmark's protocols."""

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

from .. import scoring
from ..schemas.design_files import design_matrix, write_designs
from ..schemas.encoding import DESIGN_SCHEMA, from_one_hot
from ..schemas.errors import BikeforgeError
from ..schemas.sources import real_designs
from ..scoring.corrected.protocol import CONDITION_COLUMN, CONDITION_COUNT
from .assignment import DEFAULT_BUDGET, Assignment, assignments
from .catalogue import Baseline, find_baseline
from .records import fingerprint
from .task import Method, Task

OVERRUN_SHARE, OVERRUN_S = 0.1, 2.0  # past both of these, a method is said to have overrun

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Run:
    """A method's submission. Score it with `Benchmark.score(run.designs, run.protocol)`."""

    designs: pa.Table
    """The `condition` of each design, then its 70 parameters."""
    protocol: str
    seconds: float
    cpu_seconds: float

    def save(self, path: Path | str) -> None:
        _check_rows_can_be_matched(Path(path), len(self.designs))
        write_designs(self.designs, path)


def run_baseline(
    method: str | Method | Baseline,
    protocol: str | None = None,
    *,
    cases: Iterable[int] | None = None,
    budget: float | str = DEFAULT_BUDGET,
    seed: int = 0,
    designs: int | None = None,
    to: Path | str | None = None,
    workspace: Path | str | None = None,
    benchmark: scoring.Benchmark | None = None,
    sources: Path | str | None = None,
    models: Path | str | None = None,
    device: str = "cpu",
) -> Run:
    """Run a method of the catalogue, "module:function", "file.py:function" or a function.

    The protocol is conditional unless `cases` are given. `budget` is
    seconds or a time such as "10m", and the cases share it. `designs` asks for fewer than the
    protocol does, in each case. The designs are written to any `to`. A method resumes from
    `workspace`, which is by default beside `to`, or else temporary. A `benchmark` that is already
    loaded takes the place of `sources`, `models` and `device`.
    """
    baseline = find_baseline(method)
    asked = assignments(protocol, cases, budget, seed, designs)
    if to is not None:
        _check_destination(Path(to), sum(assignment.count for assignment in asked))
        workspace = workspace or f"{to}.workspace"
    identity, function = baseline.identity(), baseline.load()
    benchmark = benchmark or scoring.Benchmark(sources, models, device)
    parts = []
    for one in asked:
        # Without the budget, so that a method can go on with more time.
        settings = [identity, one.case, one.count, one.seed, benchmark.evaluator.models]
        with _workspace(workspace, fingerprint(settings)) as folder:
            parts.append(_call(baseline, function, one, benchmark, folder))
    run = Run(
        pa.concat_tables(part.designs for part in parts),
        asked[0].protocol,
        sum(part.seconds for part in parts),
        sum(part.cpu_seconds for part in parts),
    )
    if to is not None:
        run.save(to)
    return run


def _call(
    baseline: Baseline,
    function: Method,
    asked: Assignment,
    benchmark: scoring.Benchmark,
    workspace: Path,
) -> Run:
    case, conditions = asked.case, benchmark.conditions(asked.protocol)
    conditions = conditions[: asked.count] if case is None else conditions[case]
    training = _TrainingConditions(benchmark, asked.seed)
    if baseline.uses_training_conditions and case is None:
        training.prepare()
    task = Task(
        count=asked.count,
        conditions=conditions,
        training_designs=real_designs(benchmark.sources, "train"),
        training_conditions=training.draw if case is None else lambda count: conditions,
        evaluator=benchmark.evaluator,
        reference_point=dict(benchmark.reference_point),
        budget_s=asked.budget_s,
        seed=asked.seed,
        workspace=workspace,
        excused_s=lambda: training.waited_s,
    )
    log.info("Running %s, %s, for up to %g s.", baseline.name, asked, round(asked.budget_s, 1))
    started_cpu_s = time.process_time()
    returned = function(task)
    used_s = task.budget_s - task.seconds_left
    cpu_s = time.process_time() - started_cpu_s - training.waited_cpu_s
    if used_s - asked.budget_s > max(OVERRUN_SHARE * asked.budget_s, OVERRUN_S):
        log.warning(
            "%s took %.0f s, and its budget was %g s.", baseline.name, used_s, task.budget_s
        )
    labels = np.arange(asked.count) if case is None else np.full(asked.count, case)
    designs = _checked_designs(baseline.name, returned, asked.count)
    return Run(designs.add_column(0, CONDITION_COLUMN, [labels]), asked.protocol, used_s, cpu_s)


class _TrainingConditions:
    """Draws afresh at each call. Embedding the targets takes minutes once, and stops the clock."""

    def __init__(self, benchmark: scoring.Benchmark, seed: int) -> None:
        self._benchmark, self._seeds = benchmark, np.random.default_rng(seed)
        self._prepared, self.waited_s, self.waited_cpu_s = False, 0.0, 0.0

    def prepare(self) -> None:
        self._benchmark.training_conditions(1)
        self._prepared = True

    def draw(self, count: int) -> scoring.Conditions:
        if not self._prepared:
            started_s, started_cpu_s = time.monotonic(), time.process_time()
            self.prepare()
            self.waited_s = time.monotonic() - started_s
            self.waited_cpu_s = time.process_time() - started_cpu_s
        return self._benchmark.training_conditions(count, int(self._seeds.integers(2**32)))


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


def _checked_designs(name: str, returned: Any, count: int) -> pa.Table:
    if returned is None:
        raise BikeforgeError(f"{name} returned nothing. It must return {count:,} designs.")
    try:
        one_hot = design_matrix(
            returned.detach().cpu() if hasattr(returned, "detach") else returned
        )
    except ValueError as error:
        raise BikeforgeError(f"{name} returned designs that cannot be read. {error}") from error
    if len(one_hot) != count:
        raise BikeforgeError(f"{name} returned {len(one_hot):,} designs, not {count:,}.")
    return from_one_hot(one_hot)


def _check_destination(path: Path, rows: int) -> None:
    """Writes an empty table beside `path`, so that no finished run is lost to a bad one."""
    _check_rows_can_be_matched(path, rows)
    if path.is_dir() or ":/" in str(path)[2:]:
        raise BikeforgeError(f"Cannot write {path}: name a local file, such as designs.parquet.")
    nearest = next(folder for folder in path.absolute().parents if folder.exists())
    try:
        with TemporaryDirectory(dir=nearest, prefix=".") as folder:
            write_designs(DESIGN_SCHEMA.empty_table(), Path(folder, path.name))
    except BikeforgeError as error:
        raise BikeforgeError(f"Cannot write {path}: {str(error).rpartition(': ')[2]}") from error
    except OSError as error:
        raise BikeforgeError(f"Cannot write {path}: {error.strerror}.") from error


def _check_rows_can_be_matched(path: Path, rows: int) -> None:
    if path.suffix.lower() == ".npy" and rows != CONDITION_COUNT:
        raise BikeforgeError(
            f"A .npy file has no {CONDITION_COLUMN} column, so it must hold all "
            f"{CONDITION_COUNT:,} designs. Write parquet or CSV."
        )
