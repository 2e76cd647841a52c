"""One run of a leaderboard: its folder, its records, and the work that fills them."""

import re
import shutil
import traceback
from dataclasses import asdict, dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any

from ... import scoring
from ...schemas.errors import BikeforgeError
from ..assignment import Assignment
from ..catalogue import find_baseline
from ..records import file_fingerprint, fingerprint, read_record, write_record
from ..running import run_baseline


@dataclass(frozen=True)
class Entry:
    """A run's folder is named by all that decides its designs, so changed settings never mix."""

    out: Path
    method: str
    asked: Assignment
    threads: int
    device: str
    sources: str
    models: str | None
    made_from: dict[str, Any]  # digests of the method, the models and the tables
    estimate: bool

    def __str__(self) -> str:
        return f"{self.method}, {self.asked}, seed {self.asked.seed}"

    @property
    def settings(self) -> dict[str, Any]:
        machine = {"threads": self.threads, "device": self.device}
        return self.made_from | asdict(self.asked) | machine

    @property
    def folder(self) -> Path:
        method = re.sub(r"\W+", "-", Path(self.method).name)
        run = f"{self.asked}-seed-{self.asked.seed}-{fingerprint(self.settings)}".replace(" ", "-")
        return self.out / "runs" / method / run

    @property
    def designs_file(self) -> Path:
        return self.folder / "designs.parquet"

    @property
    def run_file(self) -> Path:
        return self.folder / "run.json"

    @property
    def scores_file(self) -> Path:
        return self.folder / ("scores-estimated.json" if self.estimate else "scores.json")

    def run(self) -> dict[str, Any] | None:
        """The settings and times of the run, if it has finished."""
        return self._record_of_these_designs(self.run_file)

    def scores(self) -> dict[str, Any] | None:
        return self.run() and self._record_of_these_designs(self.scores_file)

    def forget(self) -> None:
        if self.folder.exists():
            shutil.rmtree(self.folder)

    def _record_of_these_designs(self, file: Path) -> dict[str, Any] | None:
        record = read_record(file) if self.designs_file.is_file() else None
        is_current = record and record.get("of_designs") == file_fingerprint(self.designs_file)
        return record if is_current else None

    def write(self, file: Path, content: dict[str, Any]) -> None:
        write_record(file, content | {"of_designs": file_fingerprint(self.designs_file)})


def complete_entry(entry: Entry) -> None:
    """Makes the designs and scores them, unless that is done. Any failure is a BikeforgeError."""
    trace = entry.folder / "failure.txt"
    trace.unlink(missing_ok=True)
    try:
        _complete(entry)
    except BikeforgeError:
        raise
    except (Exception, SystemExit) as error:
        trace.parent.mkdir(parents=True, exist_ok=True)
        trace.write_text(traceback.format_exc(), encoding="utf-8")
        raise BikeforgeError(f"{type(error).__name__}: {error} (see {trace})") from None


def _complete(entry: Entry) -> None:
    from threadpoolctl import threadpool_limits

    from ...models.devices import torch_threads

    asked, benchmark = entry.asked, benchmark_of(entry)
    if not entry.run():
        find_baseline(entry.method).load()  # first, so that the limit reaches its libraries
        with torch_threads(entry.threads), threadpool_limits(entry.threads):
            run = run_baseline(
                entry.method,
                cases=None if asked.case is None else [asked.case],
                budget=asked.budget_s,
                seed=asked.seed,
                designs=asked.count,
                to=entry.designs_file,
                workspace=entry.folder / "workspace",
                benchmark=benchmark,
            )
        times = {"seconds": run.seconds, "cpu_seconds": run.cpu_seconds}
        entry.write(entry.run_file, entry.settings | times)
    if not entry.scores():
        scores = benchmark.score(entry.designs_file, asked.protocol, estimate=entry.estimate)
        entry.write(entry.scores_file, scores.to_dict())


def benchmark_of(entry: Entry) -> scoring.Benchmark:
    inputs = fingerprint([entry.made_from["models"], entry.made_from["tables"]])
    benchmark = _benchmark(entry.sources, entry.models, entry.device, inputs)
    if not benchmark.evaluator.models.items() <= entry.made_from["models"].items():
        raise BikeforgeError("The models have changed since the leaderboard started. Run it again.")
    return benchmark


@lru_cache(maxsize=1)
def _benchmark(sources: str, models: str | None, device: str, inputs: str) -> scoring.Benchmark:
    """Loads once per process, and again when `inputs` says that the files have changed."""
    return scoring.Benchmark(sources, models, device)
