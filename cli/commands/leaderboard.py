"""`bikeforge leaderboard`."""

from pathlib import Path
from typing import Any

import click

from ..options import PROTOCOL, device_option, models_option, sources_option


@click.command(epilog="A finished run is kept, and is not redone while its settings are the same.")
@click.argument("out")
@click.option(
    "--methods",
    metavar="A,B",
    show_default="all but llm",
    help="Names as for `bikeforge baseline`, your own included, or files of designs.",
)
@click.option("--protocol", type=PROTOCOL, show_default="both")
@click.option("--budget", default="10m", help="For each conditional run: seconds, or such as 1.5h.")
@click.option("--case-budget", show_default="a tenth of --budget", help="For each case.")
@click.option("--cases", default=10, metavar="N", help="Run the first N unconditional cases.")
@click.option("--seeds", default="0", metavar="A,B", help="Repeat every run with each of these.")
@click.option("--designs", type=int, show_default="10000, and 1000 a case", help="Ask for fewer.")
@click.option(
    "--estimate/--exact",
    default=None,
    help="How to find the hypervolume.  [default: exact where that is quick]",
)
@click.option("--redo", metavar="A,B", help="Run these methods again, even if they are finished.")
@click.option("--workers", type=int, show_default="to fill the cores", help="Runs at a time.")
@click.option("--threads", default=1, help="For each run.")
@sources_option
@models_option
@device_option
def leaderboard(models: Path | None, **options: Any) -> None:
    """Run methods, score them under the corrected rules, and write tables and a plot into OUT."""
    from ...baselines.leaderboard import BoardSettings
    from ...flows.local import run_command
    from ...flows.standings import leaderboard_on_dask
    from ..terminal import Terminal

    settings = BoardSettings(models=str(models) if models else None, **options)
    run_command(leaderboard_on_dask, "leaderboard:leaderboard", settings, Terminal())
    click.echo(f"Wrote leaderboard.md, .csv, .tex, .json and .png in {settings.out}")
