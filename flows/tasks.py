"""The Prefect tasks of a build."""

from distributed import get_worker
from prefect import task
from prefect.cache_policies import NO_CACHE

from ..pipeline.jobs import run_job
from ..pipeline.plan import Order, Plan
from ..pipeline.records import Record
from .watchdog import watchdog

_FITTING_PATIENCE = 24  # fitting a model reports no progress, so it gets this many times as long


@task(name="job", task_run_name="{order.job}", cache_policy=NO_CACHE, persist_result=False)
def job_task(order: Order, stall_seconds: float, progress_topic: str) -> Record:
    """Runs on a Dask worker."""
    patience_s = stall_seconds * (_FITTING_PATIENCE if order.job.shard is None else 1)
    with watchdog(patience_s) as feed:

        def report(designs: int) -> None:
            feed()
            if designs:
                get_worker().log_event(progress_topic, [str(order.job), designs])

        return run_job(order, report)


@task(name="publish", task_run_name="publish", cache_policy=NO_CACHE, persist_result=False)
def publish_task(plan: Plan) -> Record:
    """Runs in the flow's own process, which holds the lock."""
    from ..pipeline.publishing import publish

    return publish(plan.store, plan.recipe, plan.records)
