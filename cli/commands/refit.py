"""`bikeforge refit`."""

from pathlib import Path

import click

from ...schemas.outputs import check_output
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
    help="Your own designs to fit the generator on: a table, a dataset or .bcad files.",
)
def refit(folder: Path, sources: str, only: str, seed: int, fit_on: Path | None) -> None:
    """Fit the generator and the four surrogates, each into its subfolder of FOLDER.

    Models that are not fitted, and that FOLDER lacks, are copied from the shipped ones.
    """
    import pyarrow as pa

    from ...models import refit as fitting
    from ...models.store import CARD_FILE
    from ...renderers.inputs import design_chunks
    from ...schemas.encoding import from_one_hot

    check_output(folder / "generator" / CARD_FILE, [fit_on])
    designs = fit_on and pa.concat_tables(from_one_hot(it) for _, it in design_chunks(fit_on))
    click.echo("Each model takes from a second to several minutes to fit.", err=True)
    for written in fitting.refit(folder, sources, only.split(","), seed, designs):
        click.echo(f"Fitted {written.name}: its scores are in {written / CARD_FILE}")
