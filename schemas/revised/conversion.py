"""Between our 90 one-hot columns and the revision's 83.

`Saddle height` is copied, because both measure it in a straight line from the bottom bracket.
Each direction also counts the rows that lose something, by loss. Counts of pieces add up.
"""

from collections import Counter

import numpy as np
from numpy.typing import NDArray

from ..design_columns import Matrix
from ..encoding import decode
from ..parameters import ONE_HOT_NAMES
from .columns import COLUMNS, DROPPED_FLAGS, GROUPS, RENAMED, decode_revised

STAND_IN_MATERIALS = {"CARBON": "STEEL", "BAMBOO": "ALUMINIUM", "OTHER": "ALUMINIUM"}
ROUND_DOWN_TUBE = 1


def to_revised(one_hot: Matrix) -> tuple[Matrix, Counter[str]]:
    """The (n, 83) matrix of (n, 90) designs, which are decoded first, and what is lost."""
    decoded = decode(one_hot)
    ours = dict(zip((RENAMED.get(n, n) for n in ONE_HOT_NAMES), decoded.T, strict=True))
    losses = {f"{name!r} is dropped": ours[name] == 1 for name in DROPPED_FLAGS}
    losses["'Down tube diameter' is dropped"] = ours["Down tube diameter"] != ours["dtd"]
    for lost, kept in STAND_IN_MATERIALS.items():
        rows = losses[f"'MATERIAL' {lost} becomes {kept}"] = ours[f"MATERIAL OHCLASS: {lost}"] == 1
        ours[f"MATERIAL OHCLASS: {kept}"] = ours[f"MATERIAL OHCLASS: {kept}"] + rows
    ours[f"Down tube type OHCLASS: {ROUND_DOWN_TUBE}"] = np.ones(len(one_hot))
    return _stacked(ours, COLUMNS), _counted(losses, one_hot != decoded)


def from_revised(matrix: Matrix) -> tuple[Matrix, Counter[str]]:
    """The (n, 90) matrix of (n, 83) designs, which are decoded first, and what is lost."""
    decoded = decode_revised(matrix)
    theirs = dict(zip(COLUMNS, decoded.T, strict=True))
    theirs |= {name: theirs[new_name] for name, new_name in RENAMED.items()}
    theirs["Down tube diameter"] = theirs["dtd"]
    default = decoded[:, GROUPS["Down tube type"][ROUND_DOWN_TUBE]]
    losses = {"'Down tube type' is dropped": default == 0}
    return _stacked(theirs, ONE_HOT_NAMES), _counted(losses, matrix != decoded)


def _stacked(columns: dict[str, Matrix], names: tuple[str, ...]) -> Matrix:
    absent = np.zeros_like(columns["Stack"])
    return np.stack([columns.get(name, absent) for name in names]).T


def _counted(losses: dict[str, NDArray[np.bool_]], rounded: NDArray[np.bool_]) -> Counter[str]:
    losses = losses | {"fractional flags, counts or categories are rounded": rounded.any(1)}
    return +Counter({loss: int(rows.sum()) for loss, rows in losses.items()})
