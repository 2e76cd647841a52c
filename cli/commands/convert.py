"""`bikeforge convert`."""

from functools import partial
from pathlib import Path

import click

from ..options import RULES, sources_option, template_option


@click.command()
@click.argument("files", metavar="FILE...", nargs=-1, required=True)
@click.option(
    "--to",
    type=Path,
    required=True,
    help="A table (.csv, .tsv, .parquet, .xlsx or .npy), a .bcad, or a folder for many .bcad.",
)
@click.option(
    "--rules",
    type=RULES,
    default="corrected",
    help="Write the 70 parameters, or just the 83 columns that the leaderboard takes.",
)
@click.option("--mixed", is_flag=True, help="Write its 64 parameters instead, and other columns.")
@template_option
@sources_option
def convert(
    files: tuple[str, ...], to: Path, rules: str, mixed: bool, template: Path | None, sources: str
) -> None:
    """Convert between .bcad files and tables of designs, and say what is lost."""
    from ...renderers import Report, convert_files

    report = Report(partial(click.echo, err=True))
    convert_files(
        files, to, template=template, sources=sources, rules=rules, mixed=mixed, report=report
    )
    if report.written:
        click.echo(report.summary(to), err=True)
    if report.failures:
        raise SystemExit(1)
