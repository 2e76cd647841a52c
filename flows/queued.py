"""Finds deployment runs that wait for a process to serve them. Prefect itself never says so."""

import os
import sqlite3
from contextlib import closing
from datetime import UTC, datetime, timedelta
from pathlib import Path

FLOW_NAME = "build-synthetic"
POLL_SECONDS = 2
_SILENCE = timedelta(seconds=4 * POLL_SECONDS)
_QUERY = """
    SELECT flow_run.name, deployment.last_polled FROM flow_run
    JOIN deployment ON deployment.id = flow_run.deployment_id
    JOIN flow ON flow.id = flow_run.flow_id
    WHERE flow.name = ? AND flow_run.state_type = 'SCHEDULED'
"""


def queued_run_notes() -> list[str]:
    home = Path(os.environ.get("PREFECT_HOME", "~/.prefect")).expanduser()
    if not (home.exists() or os.environ.get("PREFECT_API_URL")):
        return []  # Prefect has never run here, so spare importing it
    import httpx
    from prefect.exceptions import PrefectException
    from prefect.settings import get_current_settings

    try:
        runs = (
            _from_api() if get_current_settings().api.url else _from_database(home / "prefect.db")
        )
    except httpx.HTTPError, PrefectException, RuntimeError:
        return [
            "No Prefect server answers at PREFECT_API_URL, so nothing is serving deployment "
            "runs. Start `bikeforge serve`."
        ]
    return [
        f"Deployment run {name!r} is queued. It starts only while `bikeforge serve` is running."
        if polled and datetime.now(UTC) - polled < _SILENCE
        else f"Deployment run {name!r} waits, and nothing is serving it. Start `bikeforge serve`."
        for name, polled in runs
    ]


def _from_api() -> list[tuple[str, datetime | None]]:
    from prefect import get_client
    from prefect.client.schemas.filters import FlowFilter, FlowRunFilter

    flows = FlowFilter.model_validate({"name": {"any_": [FLOW_NAME]}})
    scheduled = FlowRunFilter.model_validate({"state": {"type": {"any_": ["SCHEDULED"]}}})
    with get_client(sync_client=True) as client:
        deployments = client.read_deployments(flow_filter=flows)
        runs = client.read_flow_runs(flow_filter=flows, flow_run_filter=scheduled)
    return [(r.name, d.last_polled) for r in runs for d in deployments if d.id == r.deployment_id]


def _from_database(file: Path) -> list[tuple[str, datetime | None]]:
    """With no server set, the `prefect` command queues runs straight into this file."""
    try:
        with closing(sqlite3.connect(f"{file.resolve().as_uri()}?mode=ro", uri=True)) as database:
            rows = database.execute(_QUERY, [FLOW_NAME]).fetchall()
    except sqlite3.OperationalError:
        return []
    return [(name, at and datetime.fromisoformat(at).replace(tzinfo=UTC)) for name, at in rows]
