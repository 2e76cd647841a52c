"""`bikeforge score`."""

import json
import signal
from pathlib import Path

import click

from ..options import (
    NEW_FILE,
    PROTOCOL,
    device_option,
    models_option,
    refuse_overwriting,
    sources_option,
)


@click.command()
@click.argument("file")
@click.option("--protocol", type=PROTOCOL, show_default="conditional")
@click.option("--case", type=click.IntRange(0, 9), help="All designs meet one unconditional case.")
@click.option("--partial", is_flag=True, help="Accept fewer designs than the protocol asks for.")
@click.option("--estimate", is_flag=True, help="Sample the hypervolume: quick, but not exact.")
@click.option("--json", "as_json", is_flag=True, help="Print JSON instead of a table.")
@click.option("--html", type=NEW_FILE, help="Also write a scorecard to this file.")
@sources_option
@models_option
@device_option
def score(
    file: str,
    protocol: str | None,
    case: int | None,
    partial: bool,
    estimate: bool,
    as_json: bool,
    html: Path | None,
    sources: str,
    models: Path | None,
    device: str,
) -> None:
    """Score FILE for validity, optimality and similarity.

    FILE is a table of designs, or a published dataset, whose first 10,000 designs are scored.
    """
    from ... import scoring
    from ...scoring.corrected.protocol import CONDITION_COUNT, DESIGNS_PER_CASE

    refuse_overwriting(html, Path(file))
    designs = file
    if "://" in file or Path(file, "designs").is_dir():
        from ...pipeline import load

        count = min(len(load(file)), CONDITION_COUNT if case is None else DESIGNS_PER_CASE)
        designs, partial = load(file, ids=range(count)).to_arrow(), True

    # Python's own handler would not run until the hypervolume, which is native code, had ended.
    handler = signal.signal(signal.SIGINT, signal.SIG_DFL)
    try:
        scores = scoring.score(
            designs,
            protocol,
            case=case,
            partial=partial,
            estimate=estimate,
            sources=sources,
            models=models,
            device=device,
        )
    finally:
        signal.signal(signal.SIGINT, handler)
    click.echo(json.dumps(scores.to_dict(), indent=1) if as_json else str(scores))
    if html:
        html.parent.mkdir(parents=True, exist_ok=True)
        html.write_text(scores.to_html(Path(file).name), encoding="utf-8")
        click.echo(f"Wrote {html}", err=True)
