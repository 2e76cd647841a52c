"""The flow that builds a dataset."""

import time
from typing import Any

from prefect import flow
from prefect.artifacts import create_image_artifact, create_markdown_artifact

from ..pipeline.publishing.pictures import data_url, first_designs_sheet
from ..pipeline.reading.snapshot import Snapshot
from ..pipeline.settings import Settings
from ..pipeline.status import dataset_status
from .local import build_on_dask
from .queued import FLOW_NAME
from .tasks import Location, flow_display, job_tasks, run_name


@flow(name=FLOW_NAME, flow_run_name=run_name, persist_result=False)
def build_synthetic(
    out: Location,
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
    replace: bool = False,
    image_size: str | None = None,
    where: str | None = None,
    designs_from: str | None = None,
    add_stage: list[str] | str | None = None,
    drop_stage: list[str] | str | None = None,
) -> int:
    """Build, resume or extend the dataset in `out`. The parameters are `bikeforge build`'s."""
    parameters: dict[str, Any] = dict(locals())
    started = time.monotonic()
    ran = build_on_dask(Settings(**parameters), flow_display(), job_tasks(out))
    outcome = f"{ran:,} jobs ran in {time.monotonic() - started:,.0f} s."
    if sheet := first_designs_sheet(Snapshot.of(out)):
        create_image_artifact(data_url(sheet), "contact-sheet", "The first designs")
    create_markdown_artifact(f"{outcome}\n\n{dataset_status(out).markdown()}", "build-summary")
    return ran
