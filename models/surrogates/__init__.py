"""Differentiable models of structure, drag, frame validity and usability, and their fitting."""

from pathlib import Path

import torch

from ...schemas.errors import BikeforgeError
from ...schemas.sources import SCHEMAS, PreparedSources
from ..devices import torch_threads
from .drag import DragSurrogate, fit_drag
from .structure.surrogate import STRUCTURE_OUTPUTS, StructureSurrogate, fit_structure
from .usability import UsabilitySurrogate, fit_usability
from .validity import ValiditySurrogate, fit_validity

__all__ = [
    "STRUCTURE_OUTPUTS",
    "SURROGATE_NAMES",
    "DragSurrogate",
    "StructureSurrogate",
    "UsabilitySurrogate",
    "ValiditySurrogate",
    "fit_surrogate",
]

_FITS = {
    "structure": fit_structure,
    "drag": fit_drag,
    "validity": fit_validity,
    "usability": fit_usability,
}
SURROGATE_NAMES: tuple[str, ...] = tuple(_FITS)


def fit_surrogate(
    name: str, prepared: PreparedSources, folder: Path, seed: int = 0, effort: float = 1.0
) -> dict[str, float]:
    """Fit one surrogate, write it to `folder`, and return its held-out scores.

    `effort` scales the length of training. Torch's global random state is left alone.
    """
    if name not in _FITS:
        raise BikeforgeError(f"There is no surrogate {name!r}: choose from {', '.join(_FITS)}.")
    if not (effort > 0 and 0 <= seed < 2**63):
        raise BikeforgeError(f"Need an effort > 0 and a seed in [0, 2^63); got {effort}, {seed}.")
    # One thread, because the order of sums, and so the weights, would depend on the count.
    with torch.no_grad(), torch_threads(1):
        model, assessment = _FITS[name](prepared, effort, seed)
    model.save(Path(folder), assessment, seed, SCHEMAS[model.DATASET].metadata[b"credit"].decode())
    return assessment.scores
