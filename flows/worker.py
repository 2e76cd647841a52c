"""What a Dask worker does with a job of a build. It needs neither Prefect nor its server."""

import threading
from contextlib import nullcontext

from distributed import get_worker

from ..pipeline.jobs import run_job
from ..pipeline.plan import Order
from ..pipeline.records import Record
from .watchdog import watchdog

_FITTING_PATIENCE = 24  # fitting a model reports no progress, so it gets this many times as long
# The other steps make models with torch's process-wide random state, so threads take turns.
_THREAD_SAFE_STEPS = ("generate", "cad", "render", "embed")
_turn = threading.Lock()


def run_watched(order: Order, stall_seconds: float, progress_topic: str) -> Record:
    turn = nullcontext() if order.job.step in _THREAD_SAFE_STEPS else _turn
    patience_s = stall_seconds * (_FITTING_PATIENCE if order.job.shard is None else 1)
    with turn, watchdog(patience_s) as feed:

        def report(designs: int) -> None:
            feed()
            if designs:
                get_worker().log_event(progress_topic, [str(order.job), designs])

        return run_job(order, report)
