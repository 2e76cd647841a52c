"""Bike-Bench's optimality: the share of the box below the reference point that designs dominate."""

import math

import numpy as np
from numpy.typing import NDArray

from ..metrics.families.fronts import QUICK_WORK, Volume, bounded_hypervolume

_MOST_WORK = {None: QUICK_WORK, True: 0, False: math.inf}


def optimality(scaled: NDArray[np.float64], estimate: bool | None = None, seed: int = 0) -> Volume:
    """The hypervolume of objectives that are scaled so that the reference point is all ones."""
    if not len(scaled):
        return Volume(0.0, 0.0)
    return bounded_hypervolume(scaled.clip(min=0), 1, most_work=_MOST_WORK[estimate], seed=seed)
