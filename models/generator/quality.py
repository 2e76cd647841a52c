"""How closely generated designs follow the table they were fitted on."""

import numpy as np

from ...schemas.parameters import NUMERIC_NAMES
from .coordinates import CHOICES, Batch, Matrix, as_rows

SPIKE_SHARE = 0.04
STRONG_CORRELATION = 0.5


def usual_values(designs: Batch) -> list[tuple[str, float]]:
    """Every category, and every spike: a size that at least 4% of the designs share."""
    usual = []
    for name, column in designs.items():
        values, counts = np.unique(column, return_counts=True)
        fewest = 1 if name in CHOICES else max(SPIKE_SHARE * len(column), 3)
        usual += [(name, value) for value in values[counts >= fewest].tolist()]
    return usual


def share_gaps(real: Batch, generated: Batch) -> dict[tuple[str, float], float]:
    """Generated minus real share of each of the real designs' usual values."""
    return {
        (name, value): float(np.mean(generated[name] == value) - np.mean(real[name] == value))
        for name, value in usual_values(real)
    }


def correlation_errors(real: Batch, generated: Batch) -> dict[tuple[str, str], float]:
    """The absolute error of each Spearman correlation that is strong in the real designs."""
    from scipy.stats import rankdata  # slow to import, and sampling never needs it

    def spearman(designs: Batch) -> Matrix:
        with np.errstate(invalid="ignore"):  # a constant column correlates with nothing
            return np.nan_to_num(np.corrcoef([rankdata(designs[n]) for n in NUMERIC_NAMES]))

    wanted, got = spearman(real), spearman(generated)
    strong = np.argwhere(np.triu(abs(wanted) > STRONG_CORRELATION, 1))
    return {
        (NUMERIC_NAMES[i], NUMERIC_NAMES[j]): float(abs(got[i, j] - wanted[i, j]))
        for i, j in strong
    }


def equal_wheels_share(designs: Batch) -> float:
    return float(np.mean(designs["Wheel diameter front"] == designs["Wheel diameter rear"]))


def count_repeats(real: Batch, generated: Batch) -> int:
    """How many generated designs equal a real one or an earlier generated one."""
    known, new = np.unique(as_rows(real), axis=0), as_rows(generated)
    return len(known) + len(new) - len(np.unique(np.vstack([known, new]), axis=0))
