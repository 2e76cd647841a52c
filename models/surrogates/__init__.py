"""Differentiable models of structure, drag, frame validity and usability, and their fitting.

Only using a model imports torch.
"""

from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import Any

from ...schemas.errors import BikeforgeError
from ...schemas.sources import SCHEMAS, PreparedSources

# A surrogate is a module here with a `fit` function and a class `<Name>Surrogate`, and an entry in
# this list. Raise its version when its fit changes, so that builds fit it again.
SURROGATE_VERSIONS = {"structure": 2, "drag": 1, "validity": 1, "usability": 1}
SURROGATE_NAMES: tuple[str, ...] = tuple(SURROGATE_VERSIONS)


def fit_surrogate(
    name: str, prepared: PreparedSources, folder: Path, seed: int = 0, effort: float = 1.0
) -> dict[str, float]:
    """Fit one surrogate, write it to `folder`, and return its held-out scores.

    `effort` scales the length of training. Torch's global random state is left alone.
    """
    import torch

    from ..devices import torch_threads

    if name not in SURROGATE_NAMES:
        choices = ", ".join(SURROGATE_NAMES)
        raise BikeforgeError(f"There is no surrogate {name!r}: choose from {choices}.")
    if not (effort > 0 and 0 <= seed < 2**63):
        raise BikeforgeError(f"Need an effort > 0 and a seed in [0, 2^63); got {effort}, {seed}.")
    # One thread, because the order of sums, and so the weights, would depend on the count.
    with torch.no_grad(), torch_threads(1):
        model, assessment = _module(name).fit(prepared, effort, seed)
    model.save(Path(folder), assessment, seed, SCHEMAS[model.DATASET].metadata[b"credit"].decode())
    return assessment.scores


def _module(name: str) -> ModuleType:
    return import_module(f".{name}", __name__)


def __getattr__(name: str) -> Any:
    classes = {f"{surrogate.title()}Surrogate": surrogate for surrogate in SURROGATE_NAMES}
    if name not in classes:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(_module(classes[name]), name)
