"""The flow that runs the baselines and writes their leaderboard."""

from prefect import flow
from prefect.artifacts import create_markdown_artifact

from ..baselines.leaderboard import BoardSettings
from .standings import leaderboard_on_dask
from .tasks import Location, flow_display, job_tasks, run_name


@flow(name="leaderboard", flow_run_name=run_name, persist_result=False)
def leaderboard(
    out: Location,
    methods: str | None = None,
    protocol: str | None = None,
    budget: float | str = BoardSettings.budget,
    case_budget: float | str | None = None,
    cases: int = BoardSettings.cases,
    seeds: int | str = BoardSettings.seeds,
    designs: int | None = None,
    estimate: bool | None = None,
    redo: str | None = None,
    workers: int | None = None,
    threads: int = BoardSettings.threads,
    sources: str | None = None,
    models: str | None = None,
    device: str = BoardSettings.device,
) -> None:
    """Run, score and compare methods in `out`. The parameters are `bikeforge leaderboard`'s."""
    standings = leaderboard_on_dask(BoardSettings(**locals()), flow_display(), job_tasks(out))
    create_markdown_artifact(standings, key="leaderboard")
