"""`bikeforge evaluate`."""

from pathlib import Path

import click

from ..options import (
    EXISTING_FILE,
    NEW_FILE,
    device_option,
    models_option,
    refuse_overwriting,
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
    models: Path | None,
    device: str,
) -> None:
    """Compute the 25 criteria of each design in FILE."""
    from ...schemas.tables.writing import write_chunks
    from ...scoring import Conditions, Evaluator
    from ...scoring.files import evaluate_file, read_conditions

    refuse_overwriting(to, file, conditions)
    given, labels = read_conditions(conditions) if conditions else ({}, None)
    lengths = rider and rider.split(",")
    options = {"rider": lengths, "use_case": use_case, "prompt": prompt, "image": image}
    given |= {name: value for name, value in options.items() if value is not None}
    chunks = evaluate_file(file, Evaluator(models, device), Conditions(**given), labels)
    if to:
        write_chunks(chunks, to)
        click.echo(f"Wrote {to}", err=True)
        return
    for number, chunk in enumerate(chunks):
        click.echo(chunk.to_csv(index=False, header=not number, float_format="%.6g"), nl=False)
