"""`bikeforge design`."""

from pathlib import Path
from typing import Any

import click

from ..options import EXISTING_FILE, models_option, parse_rider, sources_option, template_option


@click.command()
@click.argument("prompt", required=False)
@click.option(
    "--to",
    type=click.Path(file_okay=False, path_type=Path),
    required=True,
    help="A folder for the table, pictures, .bcad files and page.",
)
@click.option("--image", type=EXISTING_FILE, help="A picture to match, instead of a prompt.")
@click.option("--height", type=float, help="The rider's height, in mm, cm, inches or metres.")
@click.option("--inseam", type=float, help="Crotch to floor, in the same unit.")
@click.option(
    "--rider",
    metavar="MM,MM,MM,MM,MM,MM",
    help="Or upper leg, lower leg, arm, torso, neck and head, and torso width.",
    show_default="the average rider",
)
@click.option("--use-case", help="road, mtb or commute.", show_default="that of the kind of bike")
@click.option("--from", "start", type=EXISTING_FILE, help="Your own bike, to stay near.")
@click.option("--fix", multiple=True, metavar="NAME=VALUE", help="A parameter's exact value.")
@click.option("--count", type=int, default=8, help="How many bikes.")
@click.option("--seed", type=click.IntRange(0), default=0)
@template_option
@sources_option
@models_option
def design(
    height: float | None,
    inseam: float | None,
    rider: str | None,
    fix: tuple[str, ...],
    **options: Any,
) -> None:
    """Design bikes to a PROMPT, such as "a green touring bike with fenders"."""
    if height is None and inseam is not None:
        raise click.UsageError("--inseam needs --height.")
    if height is not None and rider:
        raise click.UsageError("Give --rider or --height, not both.")
    fixed = {}
    for setting in fix:
        name, equals, value = setting.partition("=")
        if not equals or fixed.setdefault(name, value) != value:
            raise click.UsageError(f"Give each --fix once, as NAME=VALUE, not {setting!r}.")
    from ...baselines.design import design, rider_of

    person = parse_rider(rider) if height is None else rider_of(height, inseam)
    bikes = design(rider=person, fix=fixed, **options)
    click.echo(bikes)
    written, asked = len(bikes.table), options["count"]
    short = f", of the {asked} asked for: no more were valid" * (written < asked)
    page = options["to"] / "index.html"
    click.echo(f"Wrote {written} bike{'s' * (written > 1)}{short}. Open {page}", err=True)
