"""Bike-Bench's optimality: the share of the box below the reference point that designs dominate."""

import logging

import numpy as np
from numpy.typing import NDArray

from ..metrics import hypervolume, pareto_front
from ..metrics.families.fronts import estimated_hypervolume

SLOW_FRONT_DESIGNS = 200

log = logging.getLogger(__name__)


def optimality(scaled: NDArray[np.float64], estimate: bool = False) -> float:
    """The hypervolume of objectives that are scaled so that the reference point is all ones."""
    inside = scaled[(scaled < 1).all(1)].clip(min=0)
    if not len(inside):
        return 0.0
    front, reference = pareto_front(inside), np.ones(scaled.shape[1])
    if estimate:
        return estimated_hypervolume(front, reference)
    if len(front) > SLOW_FRONT_DESIGNS:
        log.warning(
            "Optimality is about %.2f. The exact value for %d undominated designs takes seconds "
            "to minutes, or hours if they are spread evenly. --estimate skips it.",
            estimated_hypervolume(front, reference),
            len(front),
        )
    return hypervolume(front, reference)
