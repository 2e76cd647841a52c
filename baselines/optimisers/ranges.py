"""How far a search may take each parameter."""

import numpy as np

from ...schemas.design_files import Matrix
from ...schemas.encoding import FLAG_COLUMNS
from ...schemas.parameters import NUMERIC_NAMES

# Real tables hold slips, such as negative diameters, so their very ends are no guide.
TRIMMED_SHARE = 0.01


def usual_ranges(one_hot: Matrix) -> tuple[Matrix, Matrix]:
    """Each column's 1st and 99th percentile. Flags and levels keep even their rare values."""
    low, high = np.quantile(one_hot, [TRIMMED_SHARE, 1 - TRIMMED_SHARE], 0, method="nearest")
    choices = [*FLAG_COLUMNS, *range(len(NUMERIC_NAMES), one_hot.shape[1])]
    low[choices], high[choices] = one_hot[:, choices].min(0), one_hot[:, choices].max(0)
    return low, high
