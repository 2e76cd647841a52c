"""Counts a build's progress per stage, for whatever displays it."""

import threading
import time
from collections import Counter
from collections.abc import Collection
from datetime import timedelta
from typing import NamedTuple

from .plan import Plan
from .steps import SHARD_TABLES, STAGES, Job, stage_of


class StageProgress(NamedTuple):
    stage: str
    done: int
    total: int
    designs_per_second: float | None
    seconds_left: float | None

    def __str__(self) -> str:
        rate = f", {self.designs_per_second:,.0f}/s" if self.designs_per_second else ""
        left = f", {timedelta(seconds=round(self.seconds_left))} left" if self.seconds_left else ""
        return f"{self.stage} {self.done:,}/{self.total:,}{rate}{left}"


class Progress:
    """Counts the outstanding work only: designs for sharded stages, and jobs for the others."""

    def __init__(self, plan: Plan) -> None:
        self._sizes = {job: plan.recipe.size(job) for job in plan.outstanding}
        self._totals = Counter[str]()
        for job, size in self._sizes.items():
            self._totals[stage_of(job.step)] += size
        self._done = Counter[Job]()
        self._first_at: dict[str, float] = {}
        self._last_at: dict[str, float] = {}
        self._lock = threading.Lock()

    def advanced(self, job: Job, done: int) -> None:
        with self._lock:
            stage, now = stage_of(job.step), time.monotonic()
            self._first_at.setdefault(stage, now)
            if job in self._sizes and done > self._done[job]:
                self._done[job], self._last_at[stage] = done, now

    def undone(self, job: Job) -> None:
        with self._lock:
            del self._done[job]

    def settled(self, jobs: Collection[Job]) -> None:
        for job, size in self._sizes.items():
            if job in jobs and self._done[job] < size:
                self.advanced(job, size)

    def stages(self) -> list[StageProgress]:
        with self._lock:
            done = Counter[str]()
            for job, count in self._done.items():
                done[stage_of(job.step)] += count
            return [self._stage(name, done[name]) for name in STAGES if name in self._totals]

    def _stage(self, stage: str, done: int) -> StageProgress:
        total = self._totals[stage]
        if not done or stage not in SHARD_TABLES.values():
            return StageProgress(stage, done, total, None, None)
        until = self._last_at[stage] if done == total else time.monotonic()
        rate = done / max(until - self._first_at[stage], 0.1)
        return StageProgress(stage, done, total, rate, (total - done) / rate)
