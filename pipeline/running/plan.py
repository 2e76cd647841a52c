"""Decides which jobs are due, and hands them out as their inputs appear."""

import errno
import heapq
import os
from collections import defaultdict
from collections.abc import Collection, Sequence
from graphlib import TopologicalSorter

from ...schemas.errors import BikeforgeError
from ..store.records import Record, Store
from .jobs import Job, current_records

_DISK_FAULTS = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG, errno.EROFS)


class Plan:
    """Call `next_job` until it gives None, and again after each `finish`.

    Each of `jobs` follows those that it needs. `wanted` names the jobs to bring up to date, along
    with all that they need, and `forced` those to run even if they are current.
    """

    def __init__(
        self,
        store: Store,
        jobs: Sequence[Job],
        wanted: Collection[str] | None = None,
        forced: Collection[str] = (),
    ) -> None:
        self.store, self.records = store, store.records()
        names = {job.name for job in jobs} if wanted is None else set(wanted)
        for job in reversed(jobs):
            names.update(job.needs if job.name in names else ())
        self.jobs = {job.name: job for job in jobs if job.name in names}
        self.ran: list[Job] = []
        self.settled: set[str] = set()
        self.failures: dict[Job, BaseException] = {}
        self.damage: dict[str, str] = {}

        self._again = {*forced, *self._find_damage(self.jobs.keys() - forced)}
        self.current = current_records(self.jobs.values(), self.records)
        self.outstanding = [
            job
            for name, job in self.jobs.items()
            if name in self._again or name not in self.current
        ]
        self._sorter = TopologicalSorter({name: job.needs for name, job in self.jobs.items()})
        self._sorter.prepare()
        self._positions = {name: position for position, name in enumerate(self.jobs)}
        self._ready: list[tuple[int, int, str]] = []
        self._first_of_stage: dict[str, Job] = {}

    def next_job(self) -> Job | None:
        """A job to run now: models first, then the lowest shard, so that shards finish early."""
        while True:
            for name in self._sorter.get_ready():
                shard = self.jobs[name].shard
                place = (-1 if shard is None else shard, self._positions[name], name)
                heapq.heappush(self._ready, place)
            if not self._ready:
                return None
            job = self.jobs[heapq.heappop(self._ready)[-1]]
            if job.name in self._again or not job.is_done(self.records, self.records):
                return job
            self._settle(job)

    def finish(self, job: Job, outcome: Record | BaseException) -> None:
        if isinstance(outcome, BaseException):
            self.failures[job] = outcome
        elif outcome.fingerprint != job.fingerprint(self.records):
            self.failures[job] = BikeforgeError("Its inputs changed while it waited.")
        else:
            self.records[job.name] = outcome
            self.ran.append(job)
            self._settle(job)

    def raise_failures(self, heading: str) -> None:
        """A line for each cause."""
        jobs_by_cause = defaultdict[str, list[Job]](list)
        for job, error in self.failures.items():
            jobs_by_cause[_cause(error)].append(job)
        lines = [
            f"{job}{f' and {len(others)} more' if others else ''}: {cause}"
            for cause, (job, *others) in jobs_by_cause.items()
        ]
        if lines:
            parts = [f"{heading}, and its finished work is kept.", *lines]
            message = ("\n  " if len(lines) > 1 else " ").join(parts)
            raise BikeforgeError(message) from next(iter(self.failures.values()))

    def _settle(self, job: Job) -> None:
        first = self._first_of_stage.setdefault(job.stage, job)
        ours, theirs = (self.records[one.name].details.get("columns") for one in (job, first))
        if ours != theirs:
            self.failures[job] = BikeforgeError(
                f"Its columns are ({ours}), and those of shard {first.shard} are ({theirs}). Give "
                "every shard the same schema."
            )
        else:
            self.settled.add(job.name)
            self._sorter.done(job.name)

    def _find_damage(self, names: Collection[str]) -> set[str]:
        recorded = {n: r for n, r in self.records.items() if n in names and r.fingerprint}
        listing = self.store.listing() if recorded else {}
        damaged = set()
        for name, record in recorded.items():
            if faults := self.store.damage(record, listing):
                self.damage |= faults
                damaged.add(name)
            elif any(
                listing[record.location(n)].stamp != record.stamps.get(n) for n in record.files
            ):
                self.records[name] = self.store.stamp(name, record)
        return damaged


def _cause(error: BaseException) -> str:
    if isinstance(error, OSError) and error.errno in _DISK_FAULTS:  # whichever file met it
        return os.strerror(error.errno)
    explains_itself = isinstance(error, BikeforgeError | OSError)
    return str(error) if explains_itself else f"{type(error).__name__}: {error}"
