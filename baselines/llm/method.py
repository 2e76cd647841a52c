"""The `llm` method: ten designs a request, each whole reply kept in the workspace."""

import logging
import threading
from collections.abc import Generator
from contextlib import closing
from multiprocessing import TimeoutError as OutOfTime
from multiprocessing.pool import ThreadPool

import numpy as np

from ...pipeline.store.records import Record, Store
from ...schemas.design_files import Matrix
from ...schemas.digests import digest
from ...schemas.encoding import decode
from ...schemas.errors import BikeforgeError
from ...schemas.parameters import ONE_HOT_NAMES
from ..task import Task
from .endpoint import TOKENS_VARIABLE, Endpoint, Reply
from .prompts import Prompts
from .replies import designs_in

DESIGNS_PER_REQUEST = 10
# A design file cannot hold a gap, so an unusable row becomes this. With every size and count at
# -1 it breaks `negative_parameter` whatever the models say, and it resembles no bike.
NO_BIKE = decode(np.full((1, len(ONE_HOT_NAMES)), -1.0))[0]

log = logging.getLogger(__name__)


def llm(task: Task, endpoint: Endpoint | None = None) -> Matrix:
    """The model's designs, with `NO_BIKE` for each that is unusable or not answered in time."""
    endpoint = endpoint or Endpoint.from_environment()
    designs = np.tile(NO_BIKE, (task.count, 1))
    answered = usable = cut_off = 0
    with closing(_replies(task, endpoint)) as replies:
        for rows, reply in replies:
            answered, cut_off = answered + len(rows), cut_off + reply.cut_off
            for row, design in zip(rows, designs_in(reply, len(rows)), strict=True):
                if design is not None:
                    designs[row], usable = design, usable + 1
    if cut_off:
        log.warning("Replies cut off, and so not kept: %d. Raise %s.", cut_off, TOKENS_VARIABLE)
    if usable < answered:
        log.warning(
            "%d of %d rows were unusable, and count as invalid.", answered - usable, answered
        )
    if answered < task.count:
        log.warning(
            "The budget ran out with %d of %d designs unanswered, which count as invalid. A run "
            "with the same workspace goes on from here.",
            task.count - answered,
            task.count,
        )
    return designs


def _replies(task: Task, endpoint: Endpoint) -> Generator[tuple[range, Reply]]:
    """The replies kept from before, then new ones as they arrive, until the budget is spent."""
    prompts, stop, faults = Prompts(task), threading.Event(), [""]
    store, starts = Store(task.workspace), range(0, task.count, DESIGNS_PER_REQUEST)
    requests = [range(start, min(start + DESIGNS_PER_REQUEST, task.count)) for start in starts]

    def name(rows: range) -> str:
        # Named by the whole request, so that no other model, prompt or seed can reuse it.
        asked = [endpoint.url, endpoint.model, task.seed, prompts.messages(rows)]
        return f"reply-{rows.start:05}-{digest(asked)[:16]}"

    def fetch(rows: range) -> tuple[range, Reply | None]:
        try:
            reply = endpoint.ask(client, prompts.messages(rows), stop, faults.append)
        except BikeforgeError:
            stop.set()  # now, or this thread would send the next request
            raise
        # A late reply may find a temporary folder gone.
        if reply and not reply.cut_off and task.workspace.exists():
            store.save_record(job := name(rows), Record(job, {}, details={"text": reply.text}))
        return rows, reply

    wanted, records = [], store.records()
    for rows in requests:
        if kept := records.get(name(rows)):
            yield rows, Reply(kept.details["text"])
        else:
            wanted.append(rows)

    # Unlike an executor's, this pool's threads are not waited for, so no server can hold us up.
    with endpoint.client() as client, ThreadPool(endpoint.parallel) as pool:
        arrivals, outstanding = pool.imap_unordered(fetch, wanted), len(wanted)
        try:
            while outstanding:
                rows, reply = arrivals.next(timeout=max(task.seconds_left, 0))
                outstanding -= 1
                if reply:
                    yield rows, reply
        except OutOfTime:
            if outstanding == len(requests):
                raise BikeforgeError(
                    f"The budget ran out before {endpoint.url} gave any reply. {faults[-1]}".strip()
                ) from None
        finally:
            stop.set()
