"""CTGAN's generator network, run in fixed point.

Every product and sum below is exact in float64. So the result does not depend on the order in
which a matrix library adds, and hence not on its threads or on the processor.
"""

from dataclasses import dataclass

import numpy as np

from .coordinates import Matrix

# Products are multiples of 2**-36, so sums are exact up to 2**17: far above any activation.
WEIGHT_STEP, ACTIVATION_STEP = 2.0**-20, 2.0**-16


def to_grid(values: Matrix, step: float) -> Matrix:
    return np.rint(values / step) * step


@dataclass(frozen=True)
class Network:
    """Residual layers, then an output layer. Each is (inputs + 1, outputs), the bias last."""

    layers: tuple[Matrix, ...]
    family_shares: Matrix

    def __call__(self, rng: np.random.Generator, count: int) -> Matrix:
        """Raw outputs for `count` fresh draws of noise and family."""
        families = len(self.family_shares)
        noise = rng.standard_normal((count, len(self.layers[0]) - 1 - families))
        family = rng.choice(families, count, p=self.family_shares)
        hidden = np.hstack(
            [to_grid(noise, ACTIVATION_STEP), np.eye(families)[family], np.ones((count, 1))]
        )
        for layer in self.layers[:-1]:
            hidden = np.hstack([to_grid(np.maximum(hidden @ layer, 0), ACTIVATION_STEP), hidden])
        return hidden @ self.layers[-1]
