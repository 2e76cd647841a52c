"""What a Dask worker does with a job."""

import threading
from contextlib import nullcontext

from distributed import get_worker

from ...pipeline.running.loop import Call
from ...pipeline.store.records import Record
from .watchdog import watchdog

# Most jobs make models with torch's process-wide random state, so a worker's threads take turns.
_turn = threading.Lock()


def run_watched(
    call: Call, device: str, thread_safe: bool, patience_s: float | None, topic: str, job: str
) -> Record:
    """Tells the scheduler's `topic` of progress, and ends this process if there is none."""
    watched = watchdog(patience_s) if patience_s else nullcontext(lambda: None)
    with nullcontext() if thread_safe else _turn, watched as feed:

        def report(rows: int) -> None:
            feed()
            if rows:
                get_worker().log_event(topic, [job, rows])

        return call(device, report)
