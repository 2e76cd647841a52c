"""`bikeforge conditions`."""

from functools import partial
from pathlib import Path

import click

from ..options import NEW_FILE, PROTOCOL, RULES, models_option, sources_option


@click.command()
@click.option("--to", type=NEW_FILE, required=True, help="The table to write.")
@click.option("--rules", type=RULES, default="corrected")
@click.option("--protocol", type=PROTOCOL, show_default="conditional")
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
    to: Path,
    rules: str,
    protocol: str | None,
    training: int | None,
    seed: int,
    sources: str,
    models: Path | None,
) -> None:
    """Export the riders, use cases and target embeddings that `score` tests designs against."""
    from ...schemas.sources.files import SHA256, TABLES_SUBFOLDER
    from ...schemas.sources.revised import SUBFOLDER
    from ...schemas.tables.writing import check_table_output

    tables = [Path(sources, at, it) for at in ("", TABLES_SUBFOLDER) for it in SHA256]
    check_table_output(to, [*tables, *Path(sources, SUBFOLDER).glob("*")], exact=True)

    from ...scoring import Benchmark, leaderboard
    from ...scoring.submission import only_corrected

    if rules == "corrected":
        benchmark = Benchmark(sources, models)
        tested = partial(benchmark.conditions, protocol or "conditional")
    else:
        only_corrected(protocol=protocol, models=models)
        benchmark = leaderboard.Benchmark(sources)
        tested = benchmark.conditions
    chosen = benchmark.training_conditions(training, seed) if training else tested()
    chosen.save(to)
    click.echo(f"Wrote {len(chosen):,} conditions of the {rules} rules to {to}", err=True)
