"""The revision's parameters, as changes to our 70, and the order of its columns."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from .. import parameters
from ..design_columns import ParameterSet

RENAMED = {"Head tube diameter": "htd", "Seat tube diameter": "std"}
DROPPED_FLAGS = (
    "Display AEROBARS",
    "Display RACK",
    "Front Fender include",
    "Rear Fender include",
    "bottle SEATTUBE0 show",
    "bottle DOWNTUBE0 show",
)


def _numeric_names() -> tuple[str, ...]:
    moved = ("Seatpost LENGTH", "Down tube diameter", *RENAMED, *DROPPED_FLAGS)
    kept = [name for name in parameters.NUMERIC_NAMES if name not in moved]
    cut = kept.index("ssd")
    return ("Seatpost LENGTH", *kept[:cut], "std", "htd", *kept[cut:])


_OURS = {RENAMED.get(name, name): parameter for name, parameter in parameters.BY_NAME.items()}
_MATERIAL, _HEAD_TUBE_TYPE, *_OTHER_CATEGORIES = parameters.CATEGORICALS

NUMERIC = tuple(replace(_OURS[name], name=name) for name in _numeric_names())
CATEGORIES = (
    replace(_MATERIAL, levels=("ALUMINIUM", "STEEL", "TITANIUM")),
    _HEAD_TUBE_TYPE,
    replace(_OURS["Seat tube type"], name="Down tube type"),
    *_OTHER_CATEGORIES,
)
MIXED_COLUMNS = tuple(parameter.name for parameter in NUMERIC + CATEGORIES)
COLUMNS = (*_numeric_names(), *(name for p in CATEGORIES for name in p.one_hot_names))
LEADERBOARD = ParameterSet("leaderboard", NUMERIC + CATEGORIES, COLUMNS, checks_flags=False)

GROUPS = {p.name: [COLUMNS.index(name) for name in p.one_hot_names] for p in CATEGORIES}
FLAGS, COUNTS = LEADERBOARD.indices("boolean"), LEADERBOARD.indices("integer")


def decode_revised(matrix: NDArray[np.float64]) -> NDArray[np.float64]:
    """The nearest true design to each row: flags and counts rounded, one level in each group."""
    decoded = matrix.copy()
    decoded[:, FLAGS], decoded[:, COUNTS] = matrix[:, FLAGS] > 0.5, matrix[:, COUNTS].round()
    for group in GROUPS.values():
        decoded[:, group] = np.eye(len(group))[matrix[:, group].argmax(1)]
    return decoded
