"""`bikeforge refit`."""

from pathlib import Path

import click

from ..options import sources_option


@click.command()
@click.argument("folder", type=click.Path(file_okay=False, path_type=Path))
@sources_option
@click.option(
    "--only",
    metavar="A,B",
    default="structure,drag,validity,usability,generator",
    help="The models to fit.",
)
@click.option("--seed", type=click.IntRange(min=0), default=0, help="Seeds every fit.")
@click.option(
    "--fit-on",
    type=click.Path(exists=True, path_type=Path),
    help="Your own table of designs to fit the generator on.",
)
def refit(folder: Path, sources: str, only: str, seed: int, fit_on: Path | None) -> None:
    """Fit the generator and the four surrogates, each into its subfolder of FOLDER.

    Models that are not fitted, and that FOLDER lacks, are copied from the shipped ones.
    """
    from ...models import refit as fitting
    from ...models.store import CARD_FILE

    click.echo("Fitting. Each model takes from a second to several minutes.", err=True)
    for written in fitting.refit(folder, sources, only.split(","), seed, fit_on):
        click.echo(f"Fitted {written.name}: its scores are in {written / CARD_FILE}")
