"""The flow that builds a dataset."""

import time
from contextlib import nullcontext
from typing import Annotated

from prefect import flow
from prefect.artifacts import create_markdown_artifact
from pydantic import Field
from rich.filesize import decimal

from ..pipeline.build import open_build
from ..pipeline.plan import Plan
from ..pipeline.progress import Progress
from ..pipeline.settings import Settings
from ..pipeline.status import dataset_status
from ..pipeline.steps import STEPS, Job
from ..pipeline.store.files import NO_CREDENTIALS
from .cluster import default_workers, local_cluster, local_gpus
from .dispatch import Dispatcher
from .display import Display, current_display
from .queued import FLOW_NAME
from .tasks import dask_tasks


@flow(name=FLOW_NAME, persist_result=False)
def build_synthetic(
    # Prefect's server checks the pattern, so a URL with credentials never becomes a parameter.
    out: Annotated[str, Field(json_schema_extra={"pattern": NO_CREDENTIALS})],
    designs: int | None = None,
    seed: int | None = None,
    shard_size: int | None = None,
    rasteriser: str | None = None,
    sources: str | None = None,
    fit_on: str | None = None,
    clip_model: str | None = None,
    stages: str | None = None,
    force: bool = False,
    redo: bool = False,
    workers: int | None = None,
    device: str = "auto",
    scheduler: str | None = None,
    stall_seconds: int = Settings.stall_seconds,
) -> None:
    """Build, resume or extend the dataset in `out`. The parameters are `bikeforge build`'s."""
    settings = Settings(**locals())
    started, shown = time.monotonic(), current_display()
    with open_build(settings) as plan:
        for name, fault in plan.damage.items():
            shown.say(f"{name} {fault}, and will be made again.")
        if plan.outstanding:
            _run(plan, settings, shown)
    outcome = f"{len(plan.ran):,} jobs ran in {time.monotonic() - started:,.0f} s."
    summary = f"{outcome}\n\n{dataset_status(plan.store.url).markdown()}"
    create_markdown_artifact(summary, key="build-summary")
    plan.raise_failures()


def _run(plan: Plan, settings: Settings, shown: Display) -> None:
    device = settings.device
    if settings.scheduler:
        cluster, place = nullcontext(settings.scheduler), f"the cluster at {settings.scheduler}"
    else:
        uses_gpu = any(STEPS[job.step].uses_gpu for job in plan.outstanding)
        gpus = local_gpus(device) if uses_gpu else []
        workers = settings.workers or min(default_workers(), plan.recipe.shards + 1)
        device = "cuda" if gpus else "cpu"  # each GPU worker sees only its own
        cluster = local_cluster(workers, gpus)
        place = f"{workers} local workers" + (f" and GPU {', '.join(gpus)}" if gpus else "")
    shown.say(
        f"Building {plan.recipe.designs:,} designs in {plan.store.url}: {len(plan.outstanding):,} "
        f"jobs, about {decimal(plan.bytes_to_write())} of new data, on {place}. Device: {device}."
    )
    if Job("fit") in plan.outstanding and (plan.recipe.sources or plan.recipe.fit_on):
        shown.say("Fitting the models comes first, and takes some minutes.")
    progress = Progress(plan)
    with cluster as address, dask_tasks(address) as tasks, shown.following(progress):
        Dispatcher(plan, settings, device, progress, tasks).run()
