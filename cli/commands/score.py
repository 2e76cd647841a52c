"""`bikeforge score`."""

import json
from pathlib import Path

import click

from ..options import (
    NEW_FILE,
    PROTOCOL,
    device_option,
    models_option,
    rules_option,
    sources_option,
    table_option,
)


@click.command()
@click.argument("file")
@rules_option
@click.option("--protocol", type=PROTOCOL, show_default="conditional")
@click.option("--case", type=click.IntRange(0, 9), help="All designs meet one unconditional case.")
@click.option("--partial", is_flag=True, help="Accept fewer designs than the protocol asks for.")
@click.option(
    "--estimate/--exact",
    default=None,
    help="How to find the hypervolume.  [default: exact where that is quick]",
)
@click.option("--json", "as_json", is_flag=True, help="Print JSON instead of a table.")
@click.option("--html", type=NEW_FILE, help="Also write a scorecard to this file.")
@table_option
@sources_option
@models_option
@device_option
def score(
    file: str,
    rules: str | None,
    protocol: str | None,
    case: int | None,
    partial: bool,
    estimate: bool | None,
    as_json: bool,
    html: Path | None,
    to: Path | None,
    sources: str,
    models: Path | None,
    device: str,
) -> None:
    """Score FILE under the corrected rules or the public leaderboard's.

    FILE is a table, a folder of shards or of .bcad files, or a dataset, whose first 10,000 designs
    are scored with its own models.
    """
    from ... import scoring
    from ...schemas.outputs import check_output, write_file
    from ...schemas.tables.writing import check_table_output, write_table
    from ...scoring.submission import most_designs

    if html:
        check_output(html, [file])
    if to:
        check_table_output(to, [file])
    designs = file
    if "://" in file:
        from ...pipeline import load

        count = min(len(load(file)), most_designs(case))
        designs, partial = load(file, ids=range(count)).to_arrow(), True

    scores = scoring.score(
        designs,
        protocol,
        rules=rules,
        case=case,
        partial=partial,
        estimate=estimate,
        sources=sources,
        models=models,
        device=device,
    )
    click.echo(json.dumps(scores.to_dict(), indent=1) if as_json else str(scores))
    if to:
        write_table(scores.to_pandas(Path(file).stem), to)
        click.echo(f"Wrote {to}", err=True)
    if html:
        write_file(html, scores.to_html(Path(file).name))
        click.echo(f"Wrote {html}", err=True)
