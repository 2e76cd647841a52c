"""Pareto fronts and the volume that they dominate."""

import math
from typing import NamedTuple

import moocore
import numpy as np

from ..declarations import NON_NEGATIVE, metric
from ..inputs import Floats, Numbers, as_rows, one_each
from .volumes import estimated_volume, exact_volume

type Maximise = Numbers  # one flag for all objectives, or one for each

QUICK_WORK = 1e8  # about a second; counted and not timed, so that every machine chooses alike


class Volume(NamedTuple):
    value: float
    error: float  # the standard error of an estimate, and 0 where the value is exact


@metric("performance", "set", "higher", NON_NEGATIVE)
def hypervolume(objectives: Numbers, reference: Numbers, *, maximise: Maximise = False) -> float:
    """Volume of objective space that the designs dominate, up to a reference point.

    The reference lies on the bad side, and must be the same for all the sets compared. A design
    that does not beat it in every objective adds nothing. The volume is exact, so its cost grows
    exponentially with the number of objectives on a large, evenly spread front.

    >>> hypervolume([[1, 3], [2, 1]], reference=[4, 4])
    7.0
    """
    return bounded_hypervolume(objectives, reference, maximise=maximise, most_work=math.inf).value


def bounded_hypervolume(
    objectives: Numbers,
    reference: Numbers,
    *,
    maximise: Maximise = False,
    most_work: float = QUICK_WORK,
    seed: int = 0,
) -> Volume:
    """`hypervolume` where that takes at most `most_work`, and otherwise an estimate of it."""
    margins = front_margins(objectives, reference, maximise)
    exact = exact_volume(margins, most_work) if len(margins) else 0.0
    return Volume(*estimated_volume(margins, seed)) if exact is None else Volume(exact, 0.0)


def pareto_front(objectives: Numbers, *, maximise: Maximise = False) -> Floats:
    """The distinct rows that no other row dominates."""
    rows = as_rows(objectives, "objectives")
    return rows[_undominated(rows * signs(maximise, rows.shape[1]))]


def signs(maximise: Maximise, count: int) -> Floats:
    """For each objective, 1 if more is better and -1 if less is."""
    return np.where(one_each(maximise, count, "maximise"), 1.0, -1.0)


def front_margins(objectives: Numbers, reference: Numbers, maximise: Maximise) -> Floats:
    """How far each undominated design that beats the reference does so, in each objective."""
    rows = as_rows(objectives, "objectives")
    count = rows.shape[1]
    margins = (rows - one_each(reference, count, "reference")) * signs(maximise, count)
    margins = margins[(margins > 0).all(1)]
    return margins[_undominated(margins)]


def _undominated(gains: Floats) -> np.ndarray:
    return moocore.is_nondominated(-gains) if len(gains) else np.zeros(0, bool)
