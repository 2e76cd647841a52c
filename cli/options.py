"""The options that several commands share."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

if TYPE_CHECKING:
    from ..geometry.rider import Rider

EXISTING_FILE = click.Path(exists=True, dir_okay=False, path_type=Path)
NEW_FILE = click.Path(dir_okay=False, path_type=Path)
RULES = click.Choice(["corrected", "leaderboard"], case_sensitive=False)

sources_option = click.option(
    "--sources",
    default="public",
    envvar="BIKEFORGE_SOURCES",
    show_envvar=True,
    help="A folder of Bike-Bench's tables, or 'public' to download them once.",
)
models_option = click.option(
    "--models",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    help="A build's models/ folder, instead of the shipped models.",
)
template_option = click.option(
    "--template",
    type=EXISTING_FILE,
    show_default="the public one, from --sources",
    help="A BikeCAD file to supply the keys that a design does not set.",
)
device_option = click.option("--device", default="cpu", help="cpu, cuda, cuda:N or auto.")
rules_option = click.option(
    "--rules",
    type=RULES,
    show_default="leaderboard for designs with its 64 or 83 columns, or else corrected",
    help="The first paper's rules with their faults mended, or the public leaderboard's.",
)
table_option = click.option(
    "--to", type=NEW_FILE, help="Also write the results as a table: .csv, .md or .tex."
)
PROTOCOL = click.Choice(["conditional", "unconditional"], case_sensitive=False)


def split_numbers(text: str, separator: str, count: int, kind: type, option: str) -> tuple:
    try:
        numbers = tuple(map(kind, text.lower().split(separator)))
    except ValueError:
        numbers = ()
    if len(numbers) != count:
        expected = f"{count} numbers with '{separator}' between them"
        raise click.BadParameter(f"{text!r} is not {expected}.", param_hint=option)
    return numbers


def parse_rider(text: str | None) -> Rider | None:
    if text is None:
        return None
    from ..geometry.rider import Rider

    return Rider(*(() if text == "average" else split_numbers(text, ",", 6, float, "--rider")))
