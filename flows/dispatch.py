"""Feeds a plan's jobs to a Dask cluster, a few at a time, and collects what comes of each."""

import time
import uuid
from collections import Counter
from concurrent.futures import Future
from functools import partial
from typing import Any

import distributed

from ..pipeline.plan import Order, Plan
from ..pipeline.progress import Progress
from ..pipeline.records import Record
from ..pipeline.settings import Settings
from ..pipeline.steps import PUBLISH, STEPS, Job
from ..schemas.errors import BikeforgeError
from .cluster import CPU, GPU
from .tasks import DaskTasks, named_task
from .worker import run_watched

MOST_FAILURES = 10  # beyond this the fault is not a shard's own, so no more are started
_POLL_S = 1.0
_WORKER_START_S = 60.0


class Dispatcher:
    def __init__(
        self, plan: Plan, settings: Settings, device: str, progress: Progress, tasks: DaskTasks[Job]
    ) -> None:
        self.plan, self.settings, self.device, self.progress = plan, settings, device, progress
        self.running = tasks
        self.topic = f"bikeforge-{uuid.uuid4().hex}"
        self.suspects: list[Job] = []
        self.retried: set[Job] = set()
        self.capacity = Counter[str]()
        self.surveyed_at = self.workers_seen_at = float("-inf")

    def run(self) -> None:
        """Returns when every job that can run has run; `plan.failures` has those that failed."""
        self.running.client.subscribe_topic(self.topic, self._hear)
        self.workers_seen_at = time.monotonic()
        while self._top_up():
            if ended := self.running.next_ended(_POLL_S):
                self._collect(*ended)

    def _top_up(self) -> bool:
        """Keeps a job running and one waiting per thread. False once nothing is left."""
        self._survey_workers()
        while len(self.running) < 2 * max(1, self.capacity["threads"]):
            job = self.plan.next_job() if len(self.plan.failures) < MOST_FAILURES else None
            if job is None:
                break
            self._start(job)
        if self.suspects and not self.running and len(self.plan.failures) < MOST_FAILURES:
            # Dask blames every job on a dying worker. Alone, an innocent one will finish.
            self.retried.add(self.suspects[0])
            self._start(self.suspects.pop(0))
        self.progress.settled(self.plan.settled)
        return bool(self.running)

    def _start(self, job: Job) -> None:
        self.progress.advanced(job, 0)
        if job == PUBLISH:
            self.plan.finish(job, named_task(str(job), self._publish))
            return
        wants_gpu = STEPS[job.step].uses_gpu and self.device != "cpu" and self.capacity[GPU]
        resource = GPU if wants_gpu else CPU
        order = Order(self.plan.store.url, self.plan.recipe, job, self.device)
        call = partial(run_watched, order, self.settings.stall_seconds, self.topic)
        self.running.submit(job, call, resource if self.capacity[resource] else None)

    def _publish(self) -> Record:
        """Runs in the flow's own process, which holds the lock."""
        from ..pipeline.publishing import publish

        return publish(self.plan.store, self.plan.recipe, self.plan.records)

    def _collect(self, job: Job, outcome: Future[Record]) -> None:
        try:
            self.plan.finish(job, outcome.result())
            return
        except distributed.KilledWorker:
            if job in self.retried:
                self.plan.failures[job] = (
                    "its worker died on every try: it crashed, ran out of memory, or made no "
                    f"progress for {self.settings.stall_seconds} s (--stall-seconds)"
                )
            else:
                self.suspects.append(job)
        except (BikeforgeError, OSError) as error:
            self.plan.failures[job] = str(error)
        except Exception as error:
            self.plan.failures[job] = f"{type(error).__name__}: {error}"
        self.progress.undone(job)

    def _survey_workers(self) -> None:
        if self.running.client.status != "running":
            raise BikeforgeError(
                "Lost the connection to the Dask scheduler. Finished work is kept for the next "
                "build."
            )
        now = time.monotonic()
        if now - self.surveyed_at < _POLL_S:
            return
        self.surveyed_at = now
        workers = self.running.client.scheduler_info(n_workers=-1).get("workers", {}).values()
        self.capacity = sum(
            (Counter(worker["resources"], threads=worker["nthreads"]) for worker in workers),
            Counter[str](),
        )
        if workers:
            self.workers_seen_at = now
        elif now - self.workers_seen_at > max(self.settings.stall_seconds, _WORKER_START_S):
            raise BikeforgeError(
                f"The Dask cluster has had no worker for {now - self.workers_seen_at:.0f} s "
                "(--stall-seconds). Finished work is kept for the next build."
            )

    def _hear(self, event: tuple[float, list[Any]]) -> None:
        job, designs = event[1]
        self.progress.advanced(Job.parse(job), designs)
