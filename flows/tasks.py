"""The Prefect tasks of a build."""

import threading
from contextlib import nullcontext

from distributed import get_worker
from prefect import task
from prefect.cache_policies import NO_CACHE

from ..pipeline.jobs import run_job
from ..pipeline.plan import Order, Plan
from ..pipeline.records import Record
from .watchdog import watchdog

_FITTING_PATIENCE = 24  # fitting a model reports no progress, so it gets this many times as long
# The other steps make models with torch's process-wide random state, so threads take turns.
_THREAD_SAFE_STEPS = ("generate", "cad", "render", "embed")
_turn = threading.Lock()


@task(name="job", task_run_name="{order.job}", cache_policy=NO_CACHE, persist_result=False)
def job_task(order: Order, stall_seconds: float, progress_topic: str) -> Record:
    """Runs on a Dask worker. Prefect sends this function by value, and those it calls by name."""
    return _run_watched(order, stall_seconds, progress_topic)


@task(name="publish", task_run_name="publish", cache_policy=NO_CACHE, persist_result=False)
def publish_task(plan: Plan) -> Record:
    """Runs in the flow's own process, which holds the lock."""
    from ..pipeline.publishing import publish

    return publish(plan.store, plan.recipe, plan.records)


def _run_watched(order: Order, stall_seconds: float, progress_topic: str) -> Record:
    turn = nullcontext() if order.job.step in _THREAD_SAFE_STEPS else _turn
    patience_s = stall_seconds * (_FITTING_PATIENCE if order.job.shard is None else 1)
    with turn, watchdog(patience_s) as feed:

        def report(designs: int) -> None:
            feed()
            if designs:
                get_worker().log_event(progress_topic, [str(order.job), designs])

        return run_job(order, report)
