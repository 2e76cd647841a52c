"""Counts a plan's progress per stage, and shows it as lines of text."""

import threading
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import timedelta
from typing import NamedTuple

from .jobs import Job
from .plan import Plan

_LINE_EVERY_S = 15


class StageProgress(NamedTuple):
    stage: str
    done: str
    share: float
    rate: str
    time_left: str

    def __str__(self) -> str:
        return ", ".join(filter(None, [f"{self.stage} {self.done}", self.rate, self.time_left]))


class Progress:
    """Counts the outstanding work only: designs for sharded stages, and jobs for the others."""

    def __init__(self, plan: Plan) -> None:
        self.plan = plan
        self._jobs = defaultdict[str, list[Job]](list)
        for job in plan.outstanding:
            self._jobs[job.stage.partition(".")[0]].append(job)
        self._rows: dict[Job, int] = {}
        self._first_at: dict[str, float] = {}
        self._last_at: dict[str, float] = {}

    def advanced(self, job: Job, rows: int) -> None:
        self._rows[job], self._last_at[job.stage] = rows, time.monotonic()
        self._first_at.setdefault(job.stage, time.monotonic())

    def ended(self, job: Job) -> None:
        self.advanced(job, 0)  # from now on the plan says whether it is done

    def stages(self) -> list[StageProgress]:
        return [self._stage(stage, jobs) for stage, jobs in self._jobs.items()]

    def _stage(self, stage: str, jobs: list[Job]) -> StageProgress:
        done = sum(j.size if j.name in self.plan.settled else self._rows.get(j, 0) for j in jobs)
        total, rate, left = sum(job.size for job in jobs), "", ""
        if done and jobs[0].ids and stage in self._first_at:
            until = self._last_at[stage] if done == total else time.monotonic()
            per_s = done / max(until - self._first_at[stage], 0.1)
            rate = f"{per_s:,.0f}/s"
            left = f"{timedelta(seconds=round((total - done) / per_s))} left" * (done < total)
        return StageProgress(stage, f"{done:,}/{total:,}", done / total, rate, left)


@dataclass(frozen=True)
class Display:
    say: Callable[[str], object] = lambda text: None

    @contextmanager
    def following(self, progress: Progress) -> Iterator[None]:
        """Says a line of progress now and then, and once more at the end."""
        finished = threading.Event()

        def line() -> None:
            self.say(" | ".join(map(str, progress.stages())))

        def repeat() -> None:
            while not finished.wait(_LINE_EVERY_S):
                line()

        thread = threading.Thread(target=repeat, daemon=True)
        thread.start()
        try:
            yield
            line()
        finally:
            finished.set()
            thread.join()
