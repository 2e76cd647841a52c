"""`bikeforge render`."""

from functools import partial
from pathlib import Path

import click

from ..options import parse_rider, split_numbers


@click.command()
@click.argument("files", metavar="FILE...", nargs=-1, required=True)
@click.option(
    "--to",
    type=Path,
    required=True,
    help="A .png or .svg for one bike, or a folder for any number.",
)
@click.option("--size", default="1070x679", metavar="WxH", help="In pixels.")
@click.option(
    "--format",
    "picture_format",
    type=click.Choice(["png", "svg"], case_sensitive=False),
    show_default="png",
    help="Of the pictures in a folder.",
)
@click.option(
    "--rider",
    metavar="MM,MM,MM,MM,MM,MM",
    help="Draw a rider: upper leg, lower leg, arm, torso, neck and head, and torso width. "
    "Or 'average'.",
)
@click.option("--rasteriser", type=click.Choice(["thorvg", "cairosvg"]), default="thorvg")
def render(
    files: tuple[str, ...],
    to: Path,
    size: str,
    picture_format: str | None,
    rider: str | None,
    rasteriser: str,
) -> None:
    """Draw .bcad files or tables of designs."""
    from ...renderers import Report, render_files

    report = render_files(
        files,
        to,
        picture_format=picture_format,
        size=split_numbers(size, "x", 2, int, "--size"),
        rider=parse_rider(rider),
        rasteriser=rasteriser,
        report=Report(partial(click.echo, err=True)),
    )
    if report.written:
        click.echo(report.summary(to), err=True)
    if report.failures:
        raise SystemExit(1)
