"""Runs work on a Dask cluster, with a Prefect task for each piece.

The task stays in the flow's process and waits for its worker. A worker on another machine could
not reach a Prefect server on loopback, and one that is killed could not say that its task failed.
"""

import logging
import uuid
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager
from queue import Empty, SimpleQueue
from typing import Any

import distributed
from prefect import task
from prefect.cache_policies import NO_CACHE

from ..schemas.errors import BikeforgeError


@task(name="job", task_run_name="{name}", cache_policy=NO_CACHE, persist_result=False)
def named_task(name: str, result: Callable[[], Any]) -> Any:
    return result()


class DaskTasks[Work]:
    """The pieces of work that are on the cluster. Each is named by its `str`."""

    def __init__(self, client: distributed.Client) -> None:
        self.client: Any = client
        self._running: dict[distributed.Future, tuple[Work, Future[Any]]] = {}
        self._ended = SimpleQueue[distributed.Future]()

    def __len__(self) -> int:
        return len(self._running)

    def submit(self, work: Work, call: Callable[[], object], resource: str | None = None) -> None:
        future = self.client.submit(
            call, key=f"{work}-{uuid.uuid4().hex}", resources={resource: 1} if resource else None
        )
        outcome = Future[Any]()
        self._running[future] = work, outcome
        future.add_done_callback(self._ended.put)
        named_task.submit(str(work), outcome.result)

    def next_ended(self, timeout_s: float | None = None) -> tuple[Work, Future[Any]] | None:
        """A piece of work that has ended, with its result or error; None if none does in time."""
        try:
            future = self._ended.get(timeout=timeout_s)
        except Empty:
            return None
        work, outcome = self._running[future]
        try:
            outcome.set_result(future.result())
        except Exception as error:
            outcome.set_exception(error)
        del self._running[future]  # only now, so that Ctrl-C above leaves no task waiting
        return work, outcome

    def abandon(self) -> None:
        for _, outcome in self._running.values():
            outcome.cancel()


@contextmanager
def dask_tasks(address: str) -> Iterator[DaskTasks[Any]]:
    logging.getLogger("distributed.client").setLevel(logging.CRITICAL)  # its faults are raised
    try:
        client = distributed.Client(address, set_as_default=False)
    except (OSError, ValueError) as error:
        raise BikeforgeError(f"No Dask scheduler answers at {address}: {error}") from error
    with client:
        tasks = DaskTasks[Any](client)
        try:
            yield tasks
        finally:
            tasks.abandon()
