"""Runs a command's work on Dask: as a Prefect flow if PREFECT_API_URL names a server to see it."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from contextvars import ContextVar
from dataclasses import asdict
from importlib import import_module
from typing import TYPE_CHECKING, Any

from ..pipeline.building import FAILED, run_build
from ..pipeline.running.loop import Executor
from ..pipeline.running.plan import Plan
from ..pipeline.running.progress import Display
from ..pipeline.settings import Settings
from ..pipeline.store.files import Storage

if TYPE_CHECKING:
    from .dask.executor import Track

# A flow's parameters must be plain values, so its display comes by context.
chosen_display: ContextVar[Display | None] = ContextVar("display", default=None)


def run_command(work: Callable[..., Any], flow: str, settings: Any, shown: Display) -> Any:
    """`flow` is "module:name" of the flow that does the same `work`."""
    if not os.environ.get("PREFECT_API_URL"):
        return work(settings, shown, lambda job, outcome: None)
    for variable in ("PREFECT_LOGGING_LEVEL", "PREFECT_LOGGING_INTERNAL_LEVEL"):
        os.environ.setdefault(variable, "CRITICAL")  # its log would repeat what is shown
    from .server import check_api

    Storage(settings.out)  # refuses credentials before they become a parameter
    check_api()
    chosen_display.set(shown)
    module, _, name = flow.partition(":")
    return getattr(import_module(f".{module}", __package__), name)(**asdict(settings))


def build_on_dask(settings: Settings, shown: Display, track: Track) -> int:
    """Gives the number of jobs that ran. Raises BikeforgeError if one fails."""

    @contextmanager
    def start(plan: Plan) -> Iterator[Executor]:
        from .dask.cluster import default_workers, local_cluster, local_gpus
        from .dask.executor import dask_executor

        device = settings.device
        if settings.scheduler:
            cluster, place = nullcontext(settings.scheduler), f"the cluster at {settings.scheduler}"
        else:
            gpus = local_gpus(device) if any(j.place == "gpu" for j in plan.outstanding) else []
            shards = {job.shard for job in plan.outstanding}
            workers = settings.workers or min(default_workers(), len(shards))
            device = "cuda" if gpus else "cpu"  # each GPU worker sees only its own
            cluster = local_cluster(workers, gpus)
            place = f"{workers} local workers" + (f" and GPU {', '.join(gpus)}" if gpus else "")
        with (
            cluster as address,
            dask_executor(address, place, device, settings.stall_seconds, track) as executor,
        ):
            yield executor

    plan = run_build(settings, shown, start)
    plan.raise_failures(FAILED)
    return len(plan.ran)
