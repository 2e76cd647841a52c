"""`bikeforge metrics`."""

import json
from pathlib import Path
from typing import Any

import click

from ...schemas.manifest import is_dataset
from ...schemas.outputs import check_output
from ..options import NEW_FILE, models_option, sources_option, table_option

PLOT_SUFFIXES = (".png", ".svg", ".pdf")


def _names(_: click.Context, __: click.Parameter, values: tuple[str, ...]) -> list[str]:
    return [name.strip() for value in values for name in value.split(",")]


def _numbers(_: click.Context, __: click.Parameter, value: str | None) -> list[float] | None:
    try:
        return None if value is None else [float(number) for number in value.split(",")]
    except ValueError as error:
        raise click.BadParameter(f"{value!r} is not numbers separated by commas.") from error


def _names_option(flag: str, text: str) -> Any:
    return click.option(flag, multiple=True, callback=_names, metavar="A,B", help=text)


def _numbers_option(flag: str, text: str) -> Any:
    return click.option(flag, callback=_numbers, metavar="X,Y", help=text)


@click.command()
@click.argument("files", metavar="FILE...", nargs=-1, required=True)
@click.option("--data", metavar="FILE", help="The data; 'train' or 'test' for the real bikes.")
@click.option("--holdout", metavar="FILE", help="Designs that the models never saw.")
@click.option("--invalid", metavar="FILE", help="Designs known to be invalid.")
@click.option("--front", metavar="FILE", help="The objectives of a reference Pareto front.")
@_names_option("--objectives", "Columns that are objectives.")
@_names_option("--maximise", "Objectives for which more is better, or 'all'.")
@_numbers_option("--target", "The target of each objective.")
@_numbers_option("--priority", "The weight of each target.  [default: 1]")
@_numbers_option("--decay", "How fast DTAI's gain fades past each target.  [default: 4]")
@_numbers_option("--reference", "Hypervolume's reference point.  [default: from the data]")
@_names_option("--constraints", "Columns that are constraints, met at zero or less.")
@_names_option("--valid", "Columns that are constraints, met when true or 1.")
@_numbers_option("--weights", "The weight of each of --constraints, then of --valid.")
@_names_option("--conditions", "Columns that hold each design's condition.")
@_numbers_option("--condition", "The condition that the models were asked for.")
@_names_option("--ignore", "Columns to leave out, besides 'id' and 'index'.")
@click.option(
    "--space",
    type=click.Choice(["parameter", "performance", "clip"], case_sensitive=False),
    default="parameter",
    help="Where distances are measured.",
)
@click.option(
    "--standardise/--no-standardise",
    default=None,
    help="Scale each column by the data's.  [default: only bikes' parameters and performance]",
)
@click.option("--bandwidth", type=float, help="Of MMD and DPP.  [default: the median distance]")
@_names_option("--only", "Take only these metrics.")
@click.option("--seed", type=click.IntRange(0), default=0)
@click.option("--json", "as_json", is_flag=True, help="Print JSON instead of a table.")
@click.option("--plot", type=NEW_FILE, help="Also draw the results, as .png, .svg or .pdf.")
@table_option
@sources_option
@models_option
def metrics(
    files: tuple[str, ...],
    as_json: bool,
    plot: Path | None,
    to: Path | None,
    sources: str,
    **options: Any,
) -> None:
    """Report the design metrics of each FILE that apply, and say why the others do not.

    FILE is a table of numbers or of bikes, .bcad files, or a dataset. Several are compared side by
    side. Columns that are given no role are the design's parameters.
    """
    if plot and plot.suffix.lower() not in PLOT_SUFFIXES:
        raise click.BadParameter(f"use one of {', '.join(PLOT_SUFFIXES)}.", param_hint="--plot")

    from ...schemas.tables.writing import check_table_output, write_table

    inputs = [*files, *(options[it] for it in ("data", "holdout", "invalid", "front"))]
    if plot:
        check_output(plot, inputs)
    if to:
        check_table_output(to, inputs)

    from ...scoring.metrics import compare

    if options["maximise"] == ["all"]:
        options["maximise"] = True
    stems = [Path(file).stem for file in files]
    names = stems if len(set(stems)) == len(files) else files
    sets = {name: _open(file, sources, options) for name, file in zip(names, files, strict=True)}
    for role in ("data", "holdout", "invalid"):
        options[role] = options[role] and _open(options[role], sources, options)

    comparison = compare(sets, **options)
    shown = comparison if len(files) > 1 else comparison[names[0]]
    click.echo(json.dumps(shown.to_dict(), indent=1) if as_json else str(comparison))
    if to:
        write_table(comparison.to_table(), to)
        click.echo(f"Wrote {to}", err=True)
    if plot:
        comparison.plot(plot)
        click.echo(f"Wrote {plot}", err=True)


def _open(location: str, sources: str, options: dict[str, Any]) -> Any:
    """The table at a location. A dataset lends `options` its models, to judge the others by."""
    if location in ("train", "test") and not is_dataset(Path(location)):
        from ...schemas.sources import real_designs, source_folder

        return real_designs(source_folder(sources), location)
    if "://" not in location and not is_dataset(Path(location)):
        return location

    from ...pipeline import load
    from ...pipeline.recipe import Recipe
    from ...scoring.corrected.criteria import CRITERION_NAMES

    # Criteria are worked out as `score` does, since stored ones may follow older formulas.
    tables = ["embeddings"] if options["space"] == "clip" else []
    if not tables or {*options["objectives"], *options["constraints"]} & set(CRITERION_NAMES):
        tables.append("designs")
    dataset = load(location, tables)
    recipe = Recipe.stored_in(dataset.snapshot.store)
    if recipe and recipe.clip_model:
        options.setdefault("clip_model", recipe.clip_model.location)
    if not options["models"] and Path(location, "models").is_dir():
        options["models"] = Path(location, "models")
    return dataset
