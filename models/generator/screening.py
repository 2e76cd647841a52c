"""Which designs are kept, and why each of the others is not."""

from collections import Counter

import numpy as np
from numpy.typing import NDArray

from ...geometry.arrays import Columns
from ...geometry.buildable import buildability_checks
from ...geometry.checks import closed_form_checks
from ...geometry.frame import solve_frame

ACCEPTED = ""


def rejection_reasons(designs: Columns) -> NDArray[np.str_]:
    """The first check that each design fails, or `ACCEPTED`."""
    finite = np.isfinite(np.stack(list(designs.values()))).all(0)
    with np.errstate(invalid="ignore", over="ignore"):
        frame = solve_frame(designs)
        checks = closed_form_checks(designs, frame) | buildability_checks(designs, frame)
    met = {"not_finite": finite} | {name: excess <= 0 for name, excess in checks.items()}
    table = np.stack(list(met.values()))
    return np.where(table.all(0), ACCEPTED, np.array(list(met))[table.argmin(0)])


def commonest_reasons(reasons: NDArray[np.str_]) -> str:
    """The three leading reasons for rejection, for a message."""
    counts = Counter(reasons[reasons != ACCEPTED].tolist())
    return ", ".join(f"{reason}: {count:,}" for reason, count in counts.most_common(3))
