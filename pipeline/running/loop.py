"""Hands the jobs that are due to an executor, until none is left."""

from collections.abc import Callable
from functools import partial
from typing import Protocol

from ..store.lock import Lock
from ..store.records import Record
from .jobs import Job, Report, run_job
from .plan import Plan
from .progress import Progress

MOST_FAILURES = 10  # beyond this the fault is not a shard's own, so no more are started

type Call = Callable[[str, Report], Record]  # runs a job, given a device
type Outcome = tuple[Job, Record | BaseException]


class Executor(Protocol):
    def has_room(self) -> bool: ...

    def submit(self, job: Job, call: Call, report: Report) -> None: ...

    def ended(self) -> list[Outcome]:
        """The jobs that have ended since the last call. It waits a moment for one."""
        ...


class InProcess:
    """Runs each job at once, in the calling thread."""

    def __init__(self, device: str = "cpu") -> None:
        self.device = device
        self._ended: list[Outcome] = []

    def __str__(self) -> str:
        return f"in this process. Device: {self.device}"

    def has_room(self) -> bool:
        return not self._ended

    def submit(self, job: Job, call: Call, report: Report) -> None:
        try:
            self._ended.append((job, call(self.device, report)))
        except Exception as error:
            self._ended.append((job, error))

    def ended(self) -> list[Outcome]:
        ended, self._ended = self._ended, []
        return ended


def run_plan(
    plan: Plan,
    lock: Lock,
    executor: Executor,
    progress: Progress | None = None,
    most_failures: float = MOST_FAILURES,
) -> None:
    """Returns when every job that can run has run; `plan.failures` has those that failed."""
    progress, running = progress or Progress(plan), 0
    while True:
        while executor.has_room() and len(plan.failures) < most_failures:
            if (job := plan.next_job()) is None:
                break
            progress.advanced(job, 0)
            executor.submit(job, partial(run_job, job, lock), partial(progress.advanced, job))
            running += 1
        if not running:
            return
        outcomes = executor.ended()
        lock.check()
        for job, outcome in outcomes:
            plan.finish(job, outcome)
            progress.ended(job)
            running -= 1
