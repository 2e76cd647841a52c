"""The space in which Bike-Bench compares designs with its test designs."""

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from ...schemas.design_files import Matrix
from ...schemas.encoding import decode, to_one_hot
from ...schemas.parameters import NUMERIC_NAMES
from ..metrics import median_bandwidth, mmd_bootstrap

# The benchmark's decoding rounds only these flags. Other flags and the counts are compared as the
# model gave them, and scores stay comparable with other people's only if that is kept.
_ROUNDED_FLAGS = [
    NUMERIC_NAMES.index(name)
    for name in (
        "SEATSTAYbrdgCheck",
        "CHAINSTAYbrdgCheck",
        "bottle SEATTUBE0 show",
        "bottle DOWNTUBE0 show",
    )
]


class SimilaritySpace:
    """The 90 one-hot columns, decoded, and standardised by the test designs."""

    def __init__(self, test_designs: pa.Table) -> None:
        test = to_one_hot(test_designs)
        self._mean, self._deviation = test.mean(0), np.where(np.ptp(test, 0) > 0, test.std(0), 1)
        self.test_points = self.points(test)
        self._bandwidth = median_bandwidth(self.test_points)

    def points(self, one_hot: Matrix) -> Matrix:
        decoded = decode(one_hot)
        decoded[:, : len(NUMERIC_NAMES)] = one_hot[:, : len(NUMERIC_NAMES)]
        decoded[:, _ROUNDED_FLAGS] = one_hot[:, _ROUNDED_FLAGS].round() != 0
        return self.standardised(decoded)

    def standardised(self, one_hot: Matrix) -> Matrix:
        return (one_hot - self._mean) / self._deviation

    def mmd(self, one_hot: Matrix, seed: int = 0) -> tuple[float, NDArray[np.float64]]:
        """The squared MMD to the test designs, and its value in bootstrap redraws."""
        # A lone design has the same discrepancy as two of it, which can be redrawn.
        points = self.points(one_hot).repeat(2 if len(one_hot) == 1 else 1, 0)
        return mmd_bootstrap(points, self.test_points, bandwidth=self._bandwidth, seed=seed)
