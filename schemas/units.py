"""Notices a file of designs that is in the wrong units throughout."""

import numpy as np
from numpy.typing import NDArray

from .errors import BikeforgeError
from .parameters import COLOUR_NAMES, ONE_HOT_NAMES

_SIZE_NAMES = ("Wheel diameter rear", "CS textfield", "Stack", "DT Length", "Saddle height")
_SIZES = [ONE_HOT_NAMES.index(name) for name in _SIZE_NAMES]
_ANGLES = [ONE_HOT_NAMES.index(name) for name in ("Head angle", "Seat angle")]
_COLOURS = [ONE_HOT_NAMES.index(name) for name in COLOUR_NAMES]
WRONG_UNITS_MM = {"metres": 1000.0, "centimetres": 10.0, "inches": 25.4}


def check_units(one_hot: NDArray[np.float64]) -> None:
    """Only rows that are a bike in some unit have a say. Absurd ones are for the constraints."""
    sizes = one_hot[:, _SIZES]

    def bikes(unit_mm: float) -> NDArray[np.bool_]:
        sizes_mm = sizes * unit_mm
        return _within(sizes_mm, 250, 1100) & (sizes_mm[:, 0] > sizes_mm[:, 1])

    sound = bikes(1.0)
    counts = {unit: bikes(unit_mm).sum() for unit, unit_mm in WRONG_UNITS_MM.items()}
    unit = max(counts, key=counts.__getitem__)
    if counts[unit] > (sizes > 0).all(1).sum() / 2:
        raise BikeforgeError(
            f"The lengths seem to be in {unit}: 'Stack' is about "
            f"{np.median(sizes[bikes(WRONG_UNITS_MM[unit]), 2]):.3g}. Give them in millimetres."
        )
    if _within(one_hot[sound][:, _ANGLES], 0.7, 1.7).sum() > sound.sum() / 2:
        raise BikeforgeError("The angles seem to be in radians. Give them in degrees.")
    colours = one_hot[sound][:, _COLOURS]
    is_black = _within(colours, -1, 0.2) | _within(colours, 1, 1)
    if not ((colours > 1.5) & (colours <= 255)).any() and (
        (_within(colours, -0.5, 1.5) & ~is_black).sum() > len(colours) / 4
    ):
        raise BikeforgeError(
            "The colours seem to run from 0 to 1. Give them from 0 to 255, with black as 0."
        )


def _within(values: NDArray[np.float64], least: float, most: float) -> NDArray[np.bool_]:
    return np.logical_and.reduce((values >= least) & (values <= most), axis=1)
