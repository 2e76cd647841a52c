"""Serves the flow as deployments: `all`, and one per stage."""

from collections.abc import Callable

import prefect
from prefect.deployments.runner import EntrypointType

from ..pipeline.steps import STAGES
from .build import build_synthetic
from .queued import POLL_SECONDS
from .server import lasting_api


def serve(port: int, sources: str | None, announce: Callable[[str], None]) -> None:
    """Runs one build at a time until interrupted. `announce` hears the API's URL."""
    with lasting_api(port) as url:
        # A stage's deployment is for running it again, which a plain build would skip.
        parameters = {"all": {"sources": sources}} | {
            s: {"stages": s, "redo": True} for s in STAGES
        }
        deployments = [
            build_synthetic.to_deployment(
                name, parameters=values, entrypoint_type=EntrypointType.MODULE_PATH
            )
            for name, values in parameters.items()
        ]
        announce(url)
        prefect.serve(
            *deployments, limit=1, query_seconds=POLL_SECONDS, print_starting_message=False
        )
