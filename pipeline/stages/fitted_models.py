"""The stages that fit a model on real data, or else copy the shipped one."""

from functools import partial
from pathlib import Path

from ...models.store import SHIPPED_MODELS, model_digest, read_config
from ...models.surrogates import SURROGATE_VERSIONS
from ...schemas.errors import BikeforgeError
from ..inputs import fitting_designs
from ..recipe import Input
from .declaration import Details, Stage, stage


@stage(
    writes="models/generator",
    settings=["sources", "fit_on", "seed"],
    once=True,
    comes_along=True,
    when=lambda recipe: not recipe.designs_from,
)
def fit(
    sources: Input | None, fit_on: Input | None, seed: int, output: Path, details: Details
) -> None:
    from ...models import generator

    if fit_on:
        designs, found = fitting_designs(fit_on.location)
        if found != fit_on:
            raise BikeforgeError(f"{fit_on.location} has changed since the build began.")
    elif sources:
        from ...schemas.sources import real_designs, source_folder

        designs = real_designs(source_folder(sources.location), "train")
    else:
        return copy_shipped(output, details)
    generator.fit_generator(designs, seed=seed).save(output)
    describe_model(output, details)


def fit_surrogate(
    name: str, sources: Input | None, seed: int, output: Path, details: Details
) -> None:
    if not sources:
        return copy_shipped(output, details)
    from ...models import surrogates
    from ...schemas.sources import prepare_sources, source_folder

    prepared = prepare_sources(source_folder(sources.location))
    surrogates.fit_surrogate(name, prepared, output, seed=seed)
    describe_model(output, details)


def copy_shipped(output: Path, details: Details) -> None:
    output.parent.mkdir(parents=True, exist_ok=True)
    (SHIPPED_MODELS / output.name).copy(output)
    details["shipped"] = True
    describe_model(output, details)


def describe_model(folder: Path, details: Details) -> None:
    scores = read_config(folder).get("scores", {})
    details.update(model=folder.name, digest=model_digest(folder), scores=scores)


SURROGATE_STAGES = [
    Stage(
        partial(fit_surrogate, name),
        name=f"train.{name}",
        version=version,
        writes=f"models/{name}",
        settings=["sources", "seed"],
        once=True,
        comes_along=True,
    )
    for name, version in SURROGATE_VERSIONS.items()
]
train_style = Stage(
    copy_shipped, name="train.style", writes="models/style", once=True, comes_along=True
)
