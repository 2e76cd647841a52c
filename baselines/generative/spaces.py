"""Designs and conditions as the rows of unit scale that a network works on."""

import numpy as np
import torch
from scipy.linalg import block_diag
from torch import Tensor

from ...geometry.rider import USE_CASES
from ...schemas.parameters import BY_NAME, ONE_HOT_NAMES
from ...scoring.conditions import RIDER_COLUMNS

_IS_SIZE = [
    name in BY_NAME and BY_NAME[name].kind in ("continuous", "integer") for name in ONE_HOT_NAMES
]
FLAG_DEVIATION = 0.25  # typical; a rare category's own would turn it into an outlier
LOOK_COMPONENTS = 16
TINY = 1e-6


class DesignSpace:
    """The 90 one-hot columns, centred and scaled. Sizes go through asinh first.

    A few real designs lie very far out, and would otherwise squeeze the rest into a sliver of a
    standard deviation. No row decodes to a value outside the range of the training designs.
    """

    def __init__(self, one_hot: Tensor) -> None:
        self._is_size = torch.tensor(_IS_SIZE, device=one_hot.device)
        self._low, self._high = one_hot.amin(0), one_hot.amax(0)
        self._median = one_hot.median(0).values
        self._spread = (one_hot - self._median).abs().mean(0).clamp(min=TINY)
        squeezed = self._squeezed(one_hot)
        self._mean = squeezed.mean(0)
        self._deviation = squeezed.std(0).clamp(min=TINY).where(self._is_size, FLAG_DEVIATION)
        self._ends = self._squeezed(self._low), self._squeezed(self._high)

    def encode(self, one_hot: Tensor) -> Tensor:
        return ((self._squeezed(one_hot) - self._mean) / self._deviation).float()

    def decode(self, rows: Tensor) -> Tensor:
        """One-hot designs, with gradients. Flags, counts and categories are not yet rounded."""
        squeezed = (rows * self._deviation + self._mean).clamp(*self._ends)
        one_hot = (squeezed.sinh() * self._spread + self._median).where(self._is_size, squeezed)
        return one_hot.clamp(self._low, self._high)  # rounding must not turn a zero negative

    def _squeezed(self, one_hot: Tensor) -> Tensor:
        return ((one_hot - self._median) / self._spread).asinh().where(self._is_size, one_hot)


class ConditionSpace:
    """The rider, the use case and the target's first principal components, each standardised.

    It takes rows of `Conditions.to_matrix`. What never varies in training is left out, so an
    unconditional case has no columns.
    """

    def __init__(self, training: np.ndarray) -> None:
        self._mean = training.mean(0, dtype=float)
        centred = training - self._mean
        plain = len(RIDER_COLUMNS) + len(USE_CASES)
        looks = np.linalg.eigh(centred[:, plain:].T @ centred[:, plain:]).eigenvectors
        axes = np.asarray(block_diag(np.eye(plain), looks[:, -LOOK_COMPONENTS:]))
        deviations = (centred @ axes).std(0)
        self._axes = axes[:, deviations > TINY] / deviations[deviations > TINY]

    def encode(self, matrix: np.ndarray) -> Tensor:
        return torch.from_numpy((matrix - self._mean) @ self._axes).float()
