"""`bikeforge study`."""

from functools import partial
from pathlib import Path
from typing import Any

import click

from ..options import models_option, sources_option


@click.command()
@click.argument("out", type=click.Path(file_okay=False, path_type=Path))
@click.option(
    "--only",
    metavar="A,B",
    default="similarity,diversity,constraints,quality,conditioning,frames",
    help="The studies to run: the paper's Tables 2 to 6, and its frame study.",
)
@click.option("--seeds", type=click.IntRange(min=1), default=3, help="Runs of each model.")
@click.option("--steps", type=click.IntRange(min=1), default=5000, help="Training steps of a run.")
@sources_option
@models_option
def study(out: Path, **options: Any) -> None:
    """Rerun the studies of the design-metrics paper, and write tables and plots into OUT.

    Finished runs are kept, so the same command resumes. Only the frame study needs --sources.
    """
    from ...baselines.studies import run_studies

    say = partial(click.echo, err=True)
    for result in run_studies(out, say=say, **options).values():
        click.echo(result.markdown())
    say(f"The tables and plots are in {out}")
