"""Which designs are kept, and why each of the others is not."""

from collections import Counter

import numpy as np
from numpy.typing import NDArray

from ...geometry.buildable import geometric_checks
from .coordinates import DECIMALS, Batch, Matrix, as_rows

ACCEPTED = ""


def rejection_reasons(designs: Batch, ranges: Matrix | None = None) -> NDArray[np.str_]:
    """The first check that each design fails, or `ACCEPTED`. NaN fails.

    `ranges` is (70, 2): the least and greatest value allowed for each parameter.
    """
    met = {name: excess <= 0 for name, excess in geometric_checks(designs).items()}
    if ranges is not None:
        values, limits = as_rows(designs).round(DECIMALS), ranges.round(DECIMALS)
        met["outside_training_range"] = ((limits[:, 0] <= values) & (values <= limits[:, 1])).all(1)
    table = np.stack(list(met.values()))
    return np.where(table.all(0), ACCEPTED, np.array(list(met))[table.argmin(0)])


def commonest_reasons(reasons: NDArray[np.str_]) -> str:
    """The three leading reasons for rejection, for a message."""
    counts = Counter(reasons[reasons != ACCEPTED].tolist())
    return ", ".join(f"{reason}: {count:,}" for reason, count in counts.most_common(3))
