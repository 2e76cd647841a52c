"""Which designs repeat an earlier one, and which copy a real one."""

import numpy as np
from numpy.typing import NDArray

from ...schemas.design_files import Matrix

# Two designs this near, in standard deviations over all their columns together, are the same.
# Rounding a file or adding a trace of noise moves a design by less.
SAME_WITHIN_SD = 0.1
BATCH_ROWS = 256


def is_copy(points: Matrix, originals: Matrix) -> NDArray[np.bool_]:
    batches = (points[start : start + BATCH_ROWS] for start in range(0, len(points), BATCH_ROWS))
    return np.concatenate([_same(batch, originals).any(1) for batch in batches])


def is_first(points: Matrix) -> NDArray[np.bool_]:
    """Whether no earlier row is the same design."""
    firsts = [
        _same(points[start : start + BATCH_ROWS], points[: start + BATCH_ROWS]).argmax(1)
        for start in range(0, len(points), BATCH_ROWS)
    ]
    return np.concatenate(firsts) == np.arange(len(points))


def _same(points: Matrix, others: Matrix) -> NDArray[np.bool_]:
    closeness = points @ others.T
    closeness -= np.vecdot(others, others) / 2
    return closeness >= (np.vecdot(points, points)[:, None] - SAME_WITHIN_SD**2) / 2
