"""Refits the generator and the four surrogates that ship with bikeforge."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from ..schemas.design_files import read_designs
from ..schemas.errors import BikeforgeError
from ..schemas.sources import prepare_sources, real_designs, source_folder
from .generator import fit_generator
from .store import CONFIG_FILE, SHIPPED_MODELS
from .surrogates import SURROGATE_NAMES, fit_surrogate

MODEL_NAMES = (*SURROGATE_NAMES, "generator")


def refit(
    folder: Path,
    sources: Path | str | None = None,
    only: Sequence[str] = MODEL_NAMES,
    seed: int = 0,
    fit_on: Path | None = None,
) -> Iterator[Path]:
    """Fit each model of `only` into its subfolder, yielding that folder as soon as it is written.

    The generator is fitted on the table `fit_on`, or else on the sources' training designs. All
    input is read before the first fit. Models that `folder` still lacks at the end are copied
    from the shipped ones, so that it can stand in for them.
    """
    names = {name.strip().lower() for name in only} - {""}
    if not names or not names <= set(MODEL_NAMES):
        raise BikeforgeError(
            f"Choose models from {', '.join(MODEL_NAMES)}, not {','.join(only)!r}."
        )
    if fit_on and "generator" not in names:
        raise BikeforgeError(f"{fit_on} would not be used: only the generator is fitted on it.")
    designs = None
    if "generator" in names:
        designs = read_designs(fit_on) if fit_on else real_designs(source_folder(sources), "train")
    folder.mkdir(parents=True, exist_ok=True)

    if surrogates := [name for name in SURROGATE_NAMES if name in names]:
        prepared = prepare_sources(source_folder(sources))
        for name in surrogates:
            fit_surrogate(name, prepared, folder / name, seed)
            yield folder / name
    if designs is not None:
        fit_generator(designs, seed).save(folder / "generator")
        yield folder / "generator"
    for config in SHIPPED_MODELS.glob(f"*/{CONFIG_FILE}"):
        if not (folder / config.parent.name).exists():
            config.parent.copy_into(folder)
