"""`bikeforge conditions`."""

from pathlib import Path

import click

from ..options import NEW_FILE, PROTOCOL, models_option, sources_option


@click.command()
@click.option("--to", type=NEW_FILE, required=True, help="The table to write.")
@click.option("--protocol", type=PROTOCOL, default="conditional")
@click.option(
    "--training",
    type=click.IntRange(1, 1_000_000),
    metavar="COUNT",
    help="Write this many random training conditions instead.",
)
@click.option("--seed", type=click.IntRange(0), default=0, help="For the training conditions.")
@sources_option
@models_option
def conditions(
    to: Path, protocol: str, training: int | None, seed: int, sources: str, models: Path | None
) -> None:
    """Export the riders, use cases and target embeddings that `score` tests designs against."""
    from ...schemas.sources.files import SHA256, TABLES_SUBFOLDER
    from ...schemas.tables.writing import check_table_output

    check_table_output(
        to, [Path(sources, at, it) for at in ("", TABLES_SUBFOLDER) for it in SHA256]
    )

    from ...scoring import Benchmark

    benchmark = Benchmark(sources, models)
    chosen = (
        benchmark.training_conditions(training, seed)
        if training
        else benchmark.conditions(protocol)
    )
    chosen.save(to)
    click.echo(f"Wrote {len(chosen):,} conditions to {to}", err=True)
