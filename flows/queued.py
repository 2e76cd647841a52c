"""Finds deployment runs that wait for a process to serve them. Prefect itself never says so."""

import os
from datetime import UTC, datetime, timedelta

FLOW_NAME = "build-synthetic"
POLL_SECONDS = 2
_SILENCE = timedelta(seconds=4 * POLL_SECONDS)


def queued_run_notes() -> list[str]:
    if not os.environ.get("PREFECT_API_URL"):
        return []
    import httpx
    from prefect import get_client
    from prefect.client.schemas.filters import FlowFilter, FlowRunFilter
    from prefect.exceptions import PrefectException

    flows = FlowFilter.model_validate({"name": {"any_": [FLOW_NAME]}})
    scheduled = FlowRunFilter.model_validate({"state": {"type": {"any_": ["SCHEDULED"]}}})
    try:
        with get_client(sync_client=True) as client:
            polled = {d.id: d.last_polled for d in client.read_deployments(flow_filter=flows)}
            runs = client.read_flow_runs(flow_filter=flows, flow_run_filter=scheduled)
    except httpx.HTTPError, PrefectException, RuntimeError:
        return [
            "No Prefect server answers at PREFECT_API_URL, so nothing is serving deployment "
            "runs. Start `bikeforge serve`."
        ]
    return [
        f"Deployment run {name!r} is queued. It starts only while `bikeforge serve` is running."
        if at and datetime.now(UTC) - at < _SILENCE
        else f"Deployment run {name!r} waits, and nothing is serving it. Start `bikeforge serve`."
        for name, at in ((r.name, polled[r.deployment_id]) for r in runs if r.deployment_id)
    ]
