"""Feeds jobs to a Dask cluster, a few at a time, and collects what comes of each."""

import logging
import time
import uuid
from collections import Counter
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from queue import Empty, SimpleQueue
from typing import Any

import distributed

from ...pipeline.running.jobs import Job, Report
from ...pipeline.running.loop import Call, InProcess, Outcome
from ...pipeline.store.records import Record
from ...schemas.errors import BikeforgeError
from .cluster import CPU, GPU
from .worker import run_watched

_POLL_S = 1.0
_WORKER_START_S = 60.0
_FITTING_PATIENCE = 24  # fitting a model reports no progress, so it gets this many times as long

type Track = Callable[[Job, Future[Record]], object]  # hears of each job as it is submitted


@dataclass
class _Submitted:
    job: Job
    call: Call
    report: Report
    outcome: Future[Record] = field(default_factory=Future)
    resource: str | None = None
    is_retry: bool = False


@dataclass
class DaskExecutor:
    client: Any
    place: str
    device: str
    stall_s: float | None  # how long a job may show no progress, or wait for its kind of worker
    track: Track
    jobs_per_thread: int = 2  # one runs while the next waits

    def __post_init__(self) -> None:
        self._topic = f"bikeforge-{uuid.uuid4().hex}"
        self._running: dict[distributed.Future, _Submitted] = {}
        self._suspects: list[_Submitted] = []
        self._done = SimpleQueue[distributed.Future]()
        self._ended: list[Outcome] = []
        self._threads = Counter[str | None]()  # by resource; under None, all
        self._surveyed_at, self._missed_since = float("-inf"), dict[str | None, float]()
        self.client.subscribe_topic(self._topic, self._hear)
        self._survey()

    def __str__(self) -> str:
        return f"on {self.place}. Device: {self.device}"

    def has_room(self) -> bool:
        """Jobs that wait for a GPU to join do not hold up the others."""
        active = [s for s in self._running.values() if not s.resource or self._threads[s.resource]]
        if self._ended or self._suspects or any(submitted.is_retry for submitted in active):
            return False
        return len(active) < self.jobs_per_thread * max(1, self._threads[None])

    def submit(self, job: Job, call: Call, report: Report) -> None:
        submitted = _Submitted(job, call, report)
        if job.place != "caller":
            self._send(submitted)
            self.track(job, submitted.outcome)
            return
        (here := InProcess()).submit(job, call, report)
        self._end(submitted, here.ended()[0][1])
        self.track(job, submitted.outcome)

    def ended(self) -> list[Outcome]:
        with suppress(Empty):
            self._collect(self._done.get(timeout=0 if self._ended else _POLL_S))
        self._survey()
        # Dask blames every job on a dying worker. Alone, an innocent one will finish.
        if self._suspects and not self._running:
            self._suspects[0].is_retry = True
            self._send(self._suspects.pop(0))
        ended, self._ended = self._ended, []
        return ended

    def abandon(self) -> None:
        for submitted in (*self._running.values(), *self._suspects):
            submitted.outcome.cancel()

    def _send(self, submitted: _Submitted) -> None:
        job = submitted.job
        if job.place == "gpu" and self.device != "cpu":
            # `auto` takes a GPU worker if there is one; `cuda` waits for one.
            submitted.resource = GPU if self._threads[GPU] or self.device != "auto" else None
        submitted.resource = submitted.resource or (CPU if self._threads[CPU] else None)
        patience_s = self.stall_s and self.stall_s * (1 if job.ids else _FITTING_PATIENCE)
        future = self.client.submit(
            run_watched,
            *(submitted.call, self.device, job.thread_safe, patience_s, self._topic, job.name),
            key=f"{job.name}-{uuid.uuid4().hex}",
            resources={submitted.resource: 1} if submitted.resource else None,
        )
        self._running[future] = submitted
        future.add_done_callback(self._done.put)

    def _collect(self, future: distributed.Future) -> None:
        submitted = self._running[future]
        try:
            self._end(submitted, future.result())
        except distributed.KilledWorker:
            hang = f", or made no progress for {self.stall_s} s (--stall-seconds)"
            cause = f"it crashed, ran out of memory{hang if self.stall_s else ''}"
            if submitted.is_retry:
                self._end(submitted, BikeforgeError(f"its worker died on every try: {cause}"))
            else:
                self._suspects.append(submitted)
        except Exception as error:
            self._end(submitted, error)
        del self._running[future]  # only now, so that Ctrl-C above leaves no outcome open

    def _end(self, submitted: _Submitted, result: Record | BaseException) -> None:
        if isinstance(result, Record):
            submitted.outcome.set_result(result)
        else:
            submitted.outcome.set_exception(result)
        self._ended.append((submitted.job, result))

    def _survey(self) -> None:
        if self.client.status != "running":
            raise _stopped("Lost the connection to the Dask scheduler.")
        if (now := time.monotonic()) - self._surveyed_at < _POLL_S:
            return
        self._surveyed_at, self._threads = now, Counter()
        for worker in self.client.scheduler_info(n_workers=-1).get("workers", {}).values():
            self._threads.update(dict.fromkeys([None, *worker["resources"]], worker["nthreads"]))
        missed = {s.resource for s in self._running.values() if not self._threads[s.resource]}
        self._missed_since = {kind: self._missed_since.get(kind, now) for kind in missed}
        for kind, since in self._missed_since.items():
            if now - since > max(self.stall_s or 0, 0 if kind == GPU else _WORKER_START_S):
                worker = f"{kind} worker (--resources {kind}=1)" if kind else "worker"
                raise _stopped(
                    f"The Dask cluster has had no {worker} for {now - since:.0f} s "
                    "(--stall-seconds)."
                )

    def _hear(self, event: tuple[float, list[Any]]) -> None:
        name, rows = event[1]
        for submitted in list(self._running.values()):
            if submitted.job.name == name:
                submitted.report(rows)


@contextmanager
def dask_executor(address: str, *arguments: Any, **options: Any) -> Iterator[DaskExecutor]:
    """The other arguments are those of `DaskExecutor`."""
    logging.getLogger("distributed.client").setLevel(logging.CRITICAL)  # its faults are raised
    try:
        client = distributed.Client(address, set_as_default=False)
    except (OSError, ValueError) as error:
        raise BikeforgeError(f"No Dask scheduler answers at {address}: {error}") from error
    with client:
        executor = DaskExecutor(client, *arguments, **options)
        try:
            yield executor
        finally:
            executor.abandon()


def _stopped(reason: str) -> BikeforgeError:
    return BikeforgeError(f"{reason} Finished work is kept for the next build.")
