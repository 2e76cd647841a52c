"""Picks the designs that, as a set, most resemble the training designs."""

import math

import numpy as np
import pyarrow as pa
from sklearn.kernel_approximation import RBFSampler

from ...schemas.design_files import Matrix
from ...scoring.corrected.similarity import SimilaritySpace
from ...scoring.metrics import median_bandwidth

FEATURES = 1_024
ROUNDS = 50


def most_alike(candidates: Matrix, count: int, training: pa.Table, seed: int) -> Matrix:
    """At most `count` candidates, in their order, chosen for a low MMD to the training designs.

    Each round discards those that lie where the set is most over-represented. Random Fourier
    features stand in for the kernel, so a round is linear in the candidates.
    """
    if len(candidates) <= count:
        return candidates
    space = SimilaritySpace(training)
    real = space.test_points  # its name for the designs that it was given
    gamma = 0.5 / median_bandwidth(real) ** 2
    kernel = RBFSampler(gamma=gamma, n_components=FEATURES, random_state=seed % 2**32)  # pyright: ignore
    wanted = kernel.fit_transform(real.astype(np.float32)).mean(0)
    features = kernel.transform(space.points(candidates).astype(np.float32))

    kept = np.ones(len(candidates), bool)
    per_round = math.ceil((len(candidates) - count) / ROUNDS)
    while (surplus := kept.sum() - count) > 0:
        crowding = features @ (kept @ features / np.float32(kept.sum()) - wanted)
        kept[np.argsort(np.where(kept, -crowding, np.inf))[: min(per_round, surplus)]] = False
    return candidates[kept]
