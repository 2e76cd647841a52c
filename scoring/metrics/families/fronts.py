"""Pareto fronts and the volume that they dominate."""

from importlib import import_module
from importlib.util import find_spec

import moocore
import numpy as np

from ..declarations import NON_NEGATIVE, metric
from ..inputs import Floats, Numbers, as_rows, one_each

type Maximise = Numbers  # one flag for all objectives, or one for each

MOOCORE_OBJECTIVES = 5  # above this, pygmo is the faster library, by orders of magnitude at nine
MOOCORE_ROWS = 12
# By objectives, the rows of an evenly spread front whose exact volume takes under a second or so.
QUICK_ROWS = {5: 5000, 6: 1000, 7: 400, 8: 150, 9: 90, 10: 60}


@metric("performance", "set", "higher", NON_NEGATIVE)
def hypervolume(objectives: Numbers, reference: Numbers, *, maximise: Maximise = False) -> float:
    """Volume of objective space that the designs dominate, up to a reference point.

    The reference lies on the bad side, and must be the same for all the sets compared. A design
    that does not beat it in every objective adds nothing. The volume is exact, so its cost grows
    exponentially with the number of objectives on a large, evenly spread front.

    >>> hypervolume([[1, 3], [2, 1]], reference=[4, 4])
    7.0
    """
    margins = front_margins(objectives, reference, maximise)
    if len(margins) == 0:
        return 0.0
    if margins.shape[1] > MOOCORE_OBJECTIVES and find_spec("pygmo"):
        return import_module("pygmo").hypervolume(-margins).compute(np.zeros(margins.shape[1]))
    return _sliced_volume(margins)


def estimated_hypervolume(
    objectives: Numbers, reference: Numbers, *, maximise: Maximise = False
) -> float:
    """A quasi-Monte Carlo estimate of `hypervolume`, in time linear in the front's size."""
    margins = front_margins(objectives, reference, maximise)
    if len(margins) == 0:
        return 0.0
    extents = margins.max(0)
    return float(moocore.hv_approx(-margins / extents, ref=0.0, nsamples=2**14) * extents.prod())


def is_quick(front: Floats) -> bool:
    """Whether the exact volume of a front of this shape is sure to be quick."""
    rows, count = front.shape
    return count < min(QUICK_ROWS) or rows <= QUICK_ROWS.get(count, 2 * MOOCORE_ROWS)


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


def _sliced_volume(margins: Floats) -> float:
    """moocore's volume. Where pygmo has no build, WFG slices (While et al., 2012) keep it quick."""
    if margins.shape[1] <= MOOCORE_OBJECTIVES or len(margins) <= MOOCORE_ROWS:
        return float(moocore.hypervolume(-margins, ref=0.0))
    margins = margins[np.argsort(-margins[:, -1])]
    heights, bases = margins[:, -1], margins[:, :-1]
    volume = heights @ bases.prod(1)
    for index in range(1, len(bases)):
        overlaps = np.minimum(bases[:index], bases[index])
        volume -= heights[index] * _sliced_volume(overlaps[_undominated(overlaps)])
    return float(volume)
