"""One run of a leaderboard, as two jobs: one makes its designs, and the other scores them."""

import json
import re
import traceback
from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache, partial
from pathlib import Path
from typing import Any

from ... import scoring
from ...pipeline.running.jobs import Job, Workspace
from ...schemas.digests import digest
from ...schemas.errors import BikeforgeError
from ...schemas.outputs import write_file
from ...schemas.tables.writing import write_table
from ...scoring.results import RESULT_VERSION
from ..running import run_baseline

RUNS, DESIGNS_FILE, RUN_FILE = "runs", "designs.parquet", "run.json"
FORMAT_VERSION = 2


@dataclass(frozen=True)
class Entry:
    """Its folder is named by `settings`, all that decides its designs, so runs never mix."""

    method: str
    settings: dict[str, Any]
    sources: str
    models: str | None
    estimate: bool | None

    def __str__(self) -> str:
        case, seed = self.settings["case"], self.settings["seed"]
        protocol = self.protocol if case is None else f"case {case}"
        return f"{self.method}, {protocol}" + ("" if seed is None else f", seed {seed}")

    @property
    def protocol(self) -> str:
        return "conditional" if self.settings["case"] is None else "unconditional"

    @property
    def folder(self) -> str:
        """Below `RUNS`."""
        run = f"{str(self).removeprefix(f'{self.method}, ')} {digest(self.settings)[:16]}"
        return "/".join(re.sub(r"\W+", "-", part) for part in (Path(self.method).name, run))

    @property
    def scores_file(self) -> str:
        return "scores-estimated.json" if self.estimate else "scores.json"

    def jobs(self, given_designs: Any = None) -> tuple[EntryJob, EntryJob]:
        name, is_given = self.folder.replace("/", "-"), given_designs is not None
        make = partial(_keep, given_designs) if is_given else _make
        return (
            EntryJob(
                *(name, None, partial(_traced, make, self), [self.settings]),
                place="caller" if is_given else "cpu",
                entry=self,
            ),
            EntryJob(
                *(f"{name}-{Path(self.scores_file).stem}", None, partial(_traced, _score, self)),
                made_from=[self.estimate, RESULT_VERSION],
                needs=[name],
                entry=self,
            ),
        )

    def results(self, runs: Path) -> dict[str, Any]:
        """The settings, times and scores of a finished run."""
        files = (runs / self.folder / name for name in (RUN_FILE, self.scores_file))
        run, scores = (json.loads(file.read_bytes()) for file in files)
        return run | scores


@dataclass(frozen=True, eq=False, kw_only=True)
class EntryJob(Job):
    entry: Entry

    def __str__(self) -> str:
        return str(self.entry)


def as_json(content: dict[str, Any]) -> str:
    return json.dumps({"format_version": FORMAT_VERSION} | content, indent=1) + "\n"


def _traced(work: Callable[[Entry, Path, Path], None], entry: Entry, space: Workspace) -> None:
    """`work` gets the run's lasting folder, and the one that takes its output."""
    folder = Path(space.store.path(entry.folder))
    (trace := folder / "failure.txt").unlink(missing_ok=True)
    try:
        work(entry, folder, space.output / entry.folder)
    except BikeforgeError:
        raise
    except (Exception, SystemExit) as error:
        write_file(trace, traceback.format_exc())
        raise BikeforgeError(f"{type(error).__name__}: {error} (see {trace})") from None


def _make(entry: Entry, folder: Path, output: Path) -> None:
    from ...models.devices import torch_threads

    settings = entry.settings
    with torch_threads(settings["threads"]):
        run = run_baseline(
            entry.method,
            cases=None if settings["case"] is None else [settings["case"]],
            budget=settings["budget_s"],
            seed=settings["seed"],
            designs=settings["count"],
            to=output / DESIGNS_FILE,
            workspace=folder / "workspace",
            benchmark=_benchmark_of(entry),
        )
    times = {"seconds": run.seconds, "cpu_seconds": run.cpu_seconds}
    write_file(output / RUN_FILE, as_json(settings | times))


def _keep(designs: Any, entry: Entry, folder: Path, output: Path) -> None:
    write_table(designs, output / DESIGNS_FILE)
    write_file(output / RUN_FILE, as_json(entry.settings))


def _score(entry: Entry, folder: Path, output: Path) -> None:
    benchmark = _benchmark_of(entry)
    scores = benchmark.score(folder / DESIGNS_FILE, entry.protocol, estimate=entry.estimate)
    write_file(output / entry.scores_file, as_json(scores.to_dict()))


def _benchmark_of(entry: Entry) -> scoring.Benchmark:
    models, tables, device = (entry.settings[name] for name in ("models", "tables", "device"))
    benchmark = _benchmark(entry.sources, entry.models, device, digest([models, tables]))
    if not benchmark.evaluator.models.items() <= models.items():
        raise BikeforgeError("The models have changed since the leaderboard started. Run it again.")
    return benchmark


@lru_cache(maxsize=1)
def _benchmark(sources: str, models: str | None, device: str, inputs: str) -> scoring.Benchmark:
    """Loads once per process, and again when `inputs` says that the files have changed."""
    return scoring.Benchmark(sources, models, device)
