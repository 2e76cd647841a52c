"""Serves the flows as deployments: `all`, one per stage, and the leaderboard."""

import asyncio
import os
from collections.abc import Callable

from prefect.runner import Runner
from prefect.types.entrypoint import EntrypointType

from ..pipeline.stages import STAGES
from ..schemas.manifest import PUBLISH
from .build import build_synthetic
from .leaderboard import leaderboard
from .queued import POLL_SECONDS
from .server import prefect_api


def serve(port: int, sources: str | None, announce: Callable[[str], None]) -> None:
    """Runs one build at a time until interrupted. `announce` hears the API's URL."""
    with prefect_api(port) as url:
        # Or a run that is being cancelled would start a second server, to report that to.
        os.environ["PREFECT_API_URL"] = url
        # A stage's deployment is for running it again, which a plain build would skip.
        names = [*(stage.group for stage in STAGES), PUBLISH]
        parameters = {"all": {"sources": sources}} | {n: {"stages": n, "redo": True} for n in names}
        runner = Runner(limit=1, query_seconds=POLL_SECONDS, pause_on_shutdown=False)
        for name, values in parameters.items():
            runner.add_flow(
                build_synthetic, name, parameters=values, entrypoint_type=EntrypointType.MODULE_PATH
            )
        runner.add_flow(
            leaderboard,
            "run",
            parameters={"sources": sources},
            entrypoint_type=EntrypointType.MODULE_PATH,
        )
        announce(url)
        asyncio.run(runner.start())
