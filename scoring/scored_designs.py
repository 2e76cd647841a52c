"""The rows behind a score, under any rules."""

from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray


@dataclass(frozen=True)
class ScoredDesigns:
    designs: pa.Table
    conditions: NDArray[np.int64]
    objectives: NDArray[np.float64]
    violations: NDArray[np.bool_]  # a row per design, a column per check
    points: NDArray[np.float64] | None  # in the space of the similarity score, if it has one
    test_points: NDArray[np.float64] | None
    reference_point: dict[str, float]  # by objective, in the order of `objectives`
    units: dict[str, str]  # by objective
    violation_rates: dict[str, float]  # by check, in the order of `violations`
    flaws: dict[str, NDArray[np.bool_]] = field(default_factory=dict)  # of valid, unsound designs
