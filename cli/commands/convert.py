"""`bikeforge convert`."""

from functools import partial
from pathlib import Path

import click

from ..options import sources_option, template_option


@click.command()
@click.argument("files", metavar="FILE...", nargs=-1, required=True)
@click.option(
    "--to",
    type=Path,
    required=True,
    help="A table (.csv, .tsv, .parquet, .xlsx or .npy), a .bcad, or a folder for many .bcad.",
)
@template_option
@sources_option
def convert(files: tuple[str, ...], to: Path, template: Path | None, sources: str) -> None:
    """Convert between .bcad files and tables of designs."""
    from ...renderers import Report, convert_files

    report = Report(partial(click.echo, err=True))
    convert_files(files, to, template=template, sources=sources, report=report)
    if report.written:
        click.echo(report.summary(to), err=True)
    if report.failures:
        raise SystemExit(1)
