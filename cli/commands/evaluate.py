"""`bikeforge evaluate`."""

import sys
from pathlib import Path

import click

from ..options import (
    EXISTING_FILE,
    NEW_FILE,
    device_option,
    models_option,
    parse_rider,
    rules_option,
    sources_option,
)


@click.command()
@click.argument("file", type=click.Path(exists=True, path_type=Path))
@click.option("--to", type=NEW_FILE, help="A table to write. Without it, CSV is printed.")
@click.option(
    "--rider",
    metavar="MM,MM,MM,MM,MM,MM",
    help="Upper leg, lower leg, arm, torso, neck and head, and torso width.",
    show_default="397,517,637,525,305,341",
)
@click.option("--use-case", help="road, mtb or commute.", show_default="road")
@click.option("--prompt", help="The look to aim for, in words.", show_default="the average bike")
@click.option("--image", type=EXISTING_FILE, help="The look to aim for, as a picture.")
@click.option("--conditions", type=EXISTING_FILE, help="A table with a condition for each design.")
@rules_option
@sources_option
@models_option
@device_option
def evaluate(
    file: Path,
    to: Path | None,
    rider: str | None,
    use_case: str | None,
    prompt: str | None,
    image: Path | None,
    conditions: Path | None,
    rules: str | None,
    sources: str,
    models: Path | None,
    device: str,
) -> None:
    """Compute the criteria of each design in FILE: a table, shards, a dataset or .bcad files."""
    from ...schemas.tables.writing import check_table_output, print_chunks, write_chunks

    if to:
        check_table_output(to, [file, conditions, image])
    options = {"rider": parse_rider(rider), "use_case": use_case, "prompt": prompt, "image": image}

    from ...scoring import Conditions, Evaluator, leaderboard
    from ...scoring.files import evaluate_file, read_conditions
    from ...scoring.submission import only_corrected

    def evaluator_for(rules: str) -> Evaluator | leaderboard.Evaluator:
        click.echo(f"Evaluating under the {rules} rules.", err=True)
        if rules == "corrected":
            return Evaluator(models, device)
        only_corrected(models=models)
        return leaderboard.Evaluator(sources, device)

    given, labels = read_conditions(conditions) if conditions else ({}, None)
    given |= {name: value for name, value in options.items() if value is not None}
    chunks = evaluate_file(
        file,
        evaluator_for,
        Conditions(**given),
        labels,
        rules=rules,
        default_rider="rider" not in given,
    )
    if to:
        write_chunks(chunks, to)
        click.echo(f"Wrote {to}", err=True)
    else:
        print_chunks(chunks, sys.stdout, float_format="%.6g")
