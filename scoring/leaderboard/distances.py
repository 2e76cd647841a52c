"""The three scores that compare designs, valid or not, with each other and the test designs."""

import numpy as np
from scipy.spatial.distance import cdist

from ...schemas.design_files import Matrix
from ..metrics import median_bandwidth, mmd, nearest_datapoint
from ..metrics.families.diversity import LEAST_EIGENVALUE


class DistanceScores:
    """The 83 columns as submitted, standardised by the test designs."""

    def __init__(self, test: Matrix) -> None:
        self._mean, self._deviation = test.mean(0), np.where(np.ptp(test, 0) > 0, test.std(0), 1)
        self.test_points = self.points(test)
        self._bandwidth = median_bandwidth(self.test_points)

    def points(self, matrix: Matrix) -> Matrix:
        return (matrix - self._mean) / self._deviation

    def __call__(self, matrix: Matrix) -> dict[str, float]:
        points = self.points(matrix)
        # `mmd` needs two rows, and a repeat does not change it.
        at_least_two = points if len(points) > 1 else points.repeat(2, 0)
        return {
            "similarity": mmd(at_least_two, self.test_points, bandwidth=self._bandwidth),
            "novelty": float(nearest_datapoint(points, self.test_points).mean()),
            "diversity": _diversity(np.unique(points, axis=0)),
        }


def _diversity(distinct: Matrix) -> float:
    if len(distinct) == 1:
        return 0.0
    squares = cdist(distinct, distinct, "sqeuclidean") / distinct.shape[1] ** 2
    kernel = np.exp(-0.5 * squares**2) + 1e-12 * np.eye(len(distinct))
    return float(-np.log(np.linalg.eigvalsh(kernel).clip(LEAST_EIGENVALUE)).mean())
