import os
import time
from typing import Any

import click

_KEPT = "Left out, a setting keeps the value that the dataset in OUT was built with."


@click.command(epilog=_KEPT)
@click.argument("out")
@click.option("--designs", type=int, help="How many.  [default: 1400000]")
@click.option("--seed", type=int, help="[default: 0]")
@click.option("--shard-size", type=int, help="Designs per file and task.  [default: 2500]")
@click.option(
    "--stages",
    metavar="A,B",
    help="Only these of: sources, fit, generate, cad, render, embed, evaluate, train, publish.",
)
@click.option("--force", is_flag=True, help="Redo the stages, even if that replaces data.")
@click.option(
    "--sources",
    envvar="BIKEFORGE_SOURCES",
    metavar="public|DIR",
    help="Fit the models on these source tables, instead of using the shipped ones.",
)
@click.option("--fit-on", metavar="FILE", help="Fit the generator on your own table of designs.")
@click.option("--clip-model", metavar="NAME|DIR", help="[default: OpenAI's ViT-B/32]")
@click.option("--rasteriser", metavar="thorvg|cairosvg", help="[default: thorvg]")
@click.option("--device", default="auto", help="For CLIP: auto, cpu, cuda or cuda:N.")
@click.option("--workers", type=int, help="Local processes.  [default: one per core]")
@click.option("--scheduler", metavar="ADDRESS", help="Use this Dask cluster, not a local one.")
@click.option("--stall-seconds", default=600, help="Fail a shard after this long without progress.")
def build(**options: Any) -> None:
    """Build, resume or extend the dataset in OUT, a folder or s3:// URL."""
    # Progress and failures are shown below, so Prefect's own log would only repeat them.
    os.environ.setdefault("PREFECT_LOGGING_LEVEL", "CRITICAL")
    os.environ.setdefault("PREFECT_LOGGING_INTERNAL_LEVEL", "CRITICAL")
    from ...pipeline.build import open_build
    from ...pipeline.settings import Settings
    from ...pipeline.status import dataset_status
    from ..terminal import Terminal, show_status

    started, settings = time.monotonic(), Settings(**options)
    with open_build(settings) as plan:  # refuses, or finds nothing to do, before Prefect starts
        has_work = bool(plan.outstanding)
    if has_work:
        from ...flows.local import run_build

        run_build(settings, Terminal())
    show_status(dataset_status(settings.out))
    elapsed_s = time.monotonic() - started
    click.echo(f"Done in {elapsed_s:,.0f} s." if has_work else "Nothing to do: it is up to date.")
