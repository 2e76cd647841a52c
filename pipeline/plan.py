"""Decides which jobs a build has to run, and hands them out as their inputs appear."""

import heapq
from collections.abc import Collection
from dataclasses import dataclass
from graphlib import TopologicalSorter

from ..schemas.errors import BikeforgeError
from .recipe import Recipe
from .records import Record, current_records, fingerprint
from .steps import STEPS, Job
from .store.datasets import Store

_BYTES_PER_DESIGN = {"generate": 400, "cad": 400, "render": 42_000, "embed": 2_100, "evaluate": 200}
_BYTES_PER_MODEL = 5_000_000


@dataclass(frozen=True)
class Order:
    """All that a worker needs to run one job."""

    out: str
    recipe: Recipe
    job: Job
    device: str = "auto"


class Plan:
    """Call `next_job` until it gives None, and again after each `finish`."""

    def __init__(
        self,
        store: Store,
        recipe: Recipe,
        records: dict[Job, Record],
        steps: Collection[str],
        redo: bool,
    ) -> None:
        self.store, self.recipe, self.records = store, recipe, records
        self.ran: list[Job] = []
        self.failures: dict[Job, str] = {}
        self.damage: dict[str, str] = {}
        chosen = recipe.jobs(*steps)
        self._forced = set(chosen if redo else ())
        graph = self._with_ancestors(chosen)
        # Models that a chosen stage reads come along; shards of other stages do not.
        self.allowed = {*chosen, *(job for job in graph if not STEPS[job.step].needs)}

        self._damaged = self._find_damage(graph)
        current = current_records(recipe, records)
        again = self._forced | self._damaged
        self.outstanding = [
            j for j in recipe.jobs() if j in graph and (j in again or j not in current)
        ]
        if absent := [job for job in self.outstanding if job not in self.allowed]:
            raise BikeforgeError(_add_stages(absent))

        self._sorter = TopologicalSorter(graph)
        self._sorter.prepare()
        self._ready: list[tuple[int, Job]] = []
        self.settled: set[Job] = set()

    def next_job(self) -> Job | None:
        """A job to run now: models first, then the lowest shard, so that shards finish early."""
        while True:
            for job in self._sorter.get_ready():
                heapq.heappush(self._ready, (-1 if job.shard is None else job.shard, job))
            if not self._ready:
                return None
            _, job = heapq.heappop(self._ready)
            if self._is_done(job):
                self._settle(job)
            elif job in self.allowed:
                return job
            else:
                self.failures[job] = _add_stages([job])

    def finish(self, job: Job, record: Record) -> None:
        if record.fingerprint != fingerprint(job, self.recipe, self.records):
            raise BikeforgeError(
                "Its worker runs another version of bikeforge, or its inputs changed meanwhile."
            )
        self.records[job] = record
        self.ran.append(job)
        self._settle(job)

    def raise_failures(self) -> None:
        if self.failures:
            lines = [f"  {self.recipe.describe(job)}: {why}" for job, why in self.failures.items()]
            raise BikeforgeError(
                "\n".join(
                    ["The build failed:", *lines, "Finished work is kept for the next build."]
                )
            )

    def bytes_to_write(self) -> int:
        """An estimate. Forced or repaired output takes the place of its old file."""
        current = current_records(self.recipe, self.records)
        return sum(
            self.recipe.size(job) * _BYTES_PER_DESIGN.get(job.step, _BYTES_PER_MODEL)
            for job in self.outstanding
            if job not in current
        )

    def _settle(self, job: Job) -> None:
        self.settled.add(job)
        self._sorter.done(job)

    def _is_done(self, job: Job) -> bool:
        if job in self._forced or job in self._damaged or job not in self.records:
            return False
        return self.records[job].fingerprint == fingerprint(job, self.recipe, self.records)

    def _with_ancestors(self, jobs: list[Job]) -> dict[Job, list[Job]]:
        graph: dict[Job, list[Job]] = {}
        unvisited = list(jobs)
        while unvisited:
            job = unvisited.pop()
            if job not in graph:
                graph[job] = self.recipe.needs(job)
                unvisited += graph[job]
        return graph

    def _find_damage(self, jobs: Collection[Job]) -> set[Job]:
        recorded = [job for job in jobs if job in self.records and job not in self._forced]
        listing = self.store.listing() if recorded else {}
        damaged = set()
        for job in recorded:
            record = self.records[job]
            if faults := self.store.damage(record, listing):
                self.damage |= faults
                damaged.add(job)
            elif any(
                listing[record.location(n)].stamp != record.stamps.get(n) for n in record.files
            ):
                self.records[job] = self.store.stamp(job, record)
        return damaged


def _add_stages(jobs: list[Job]) -> str:
    steps = ",".join(dict.fromkeys(job.step for job in jobs))
    return f"The chosen stages read output that is missing or stale. Add {steps} to --stages."
