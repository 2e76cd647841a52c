import time
from typing import Any

import click

_KEPT = "Left out, a setting keeps the value that the dataset in OUT was built with."


@click.command(epilog=_KEPT)
@click.argument("out")
@click.option("--designs", type=int, help="How many.  [default: 1400000]")
@click.option("--seed", type=int, help="[default: 0]")
@click.option("--where", metavar="SQL", help="Only designs that meet this: 'valid and mass < 3'.")
@click.option(
    "--from",
    "designs_from",
    metavar="FILE",
    help="Take the designs from a table, a folder of .bcad files or a dataset.",
)
@click.option(
    "--add-stage",
    multiple=True,
    metavar="FILE.py:NAME",
    help="Publish your own stage's table too. Also package.module:NAME; repeat it for more.",
)
@click.option("--drop-stage", multiple=True, metavar="NAME", help="Delete an added stage's table.")
@click.option("--image-size", metavar="WxH", help="Of the stored pictures.  [default: 1070x679]")
@click.option("--shard-size", type=int, help="Designs per file and task.  [default: 2500]")
@click.option("--stages", metavar="A,B", help="Only these, as `bikeforge status` names them.")
@click.option("--replace", is_flag=True, help="Allow data to be replaced, and do what is needed.")
@click.option("--force", is_flag=True, help="Like --replace, and redo even what is up to date.")
@click.option(
    "--sources",
    envvar="BIKEFORGE_SOURCES",
    metavar="public|DIR",
    help="Fit the models on these source tables, instead of using the shipped ones.",
)
@click.option("--fit-on", metavar="FILE", help="Fit the generator on your own designs.")
@click.option("--clip-model", metavar="NAME|DIR", help="[default: OpenAI's ViT-B/32]")
@click.option("--rasteriser", metavar="thorvg|cairosvg", help="[default: thorvg]")
@click.option("--device", default="auto", help="For CLIP: auto, cpu, cuda or cuda:N.")
@click.option("--workers", type=int, help="Local processes.  [default: one per core]")
@click.option("--scheduler", metavar="ADDRESS", help="Use this Dask cluster, not a local one.")
@click.option("--stall-seconds", default=600, help="Fail a shard after this long without progress.")
def build(**options: Any) -> None:
    """Build, resume or extend the dataset in OUT, a folder or s3:// URL."""
    from ...flows.local import build_on_dask, run_command
    from ...pipeline.settings import Settings
    from ...pipeline.status import dataset_status
    from ..terminal import Terminal, show_status

    started, settings = time.monotonic(), Settings(**options)
    ran = run_command(build_on_dask, "build:build_synthetic", settings, Terminal())
    show_status(dataset_status(settings.out))
    elapsed_s = time.monotonic() - started
    click.echo(f"Done in {elapsed_s:,.0f} s." if ran else "Nothing to do: it is up to date.")
