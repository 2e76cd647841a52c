"""Refits the generator and the four surrogates that ship with bikeforge."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory

import pyarrow as pa

from ..schemas.design_files import read_designs
from ..schemas.errors import BikeforgeError
from ..schemas.outputs import OutputFolder
from ..schemas.sources import prepare_sources, real_designs, source_folder
from .generator import fit_generator
from .store import CARD_FILE, CONFIG_FILE, SHIPPED_MODELS, WEIGHTS_FILE
from .surrogates import SURROGATE_NAMES, fit_surrogate

MODEL_NAMES = (*SURROGATE_NAMES, "generator")
_FILES = (WEIGHTS_FILE, CONFIG_FILE, CARD_FILE)


def refit(
    folder: Path,
    sources: Path | str | None = None,
    only: Sequence[str] = MODEL_NAMES,
    seed: int = 0,
    fit_on: Path | pa.Table | None = None,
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
    if fit_on is not None and "generator" not in names:
        raise BikeforgeError("The designs would not be used: only the generator is fitted on them.")
    output = OutputFolder(folder, originals=SHIPPED_MODELS)
    output.check(f"{name}/{file}" for name in sorted(names) for file in _FILES)
    designs = read_designs(fit_on) if isinstance(fit_on, str | Path) else fit_on
    if designs is None and "generator" in names:
        designs = real_designs(source_folder(sources), "train")

    with TemporaryDirectory() as scratch:
        if surrogates := [name for name in SURROGATE_NAMES if name in names]:
            prepared = prepare_sources(source_folder(sources))
            for name in surrogates:
                fit_surrogate(name, prepared, Path(scratch, name), seed)
                yield _copy(Path(scratch, name), output)
        if designs is not None:
            fit_generator(designs, seed).save(Path(scratch, "generator"))
            yield _copy(Path(scratch, "generator"), output)
    for config in SHIPPED_MODELS.glob(f"*/{CONFIG_FILE}"):
        if not (folder / config.parent.name).exists():
            _copy(config.parent, output)


def _copy(model: Path, output: OutputFolder) -> Path:
    """Every file is written before any is replaced, so a full disk leaves the old model whole."""
    with ExitStack() as drafts:
        for file in model.iterdir():
            file.copy(drafts.enter_context(output.draft_of(f"{model.name}/{file.name}")))
    return output.path / model.name
