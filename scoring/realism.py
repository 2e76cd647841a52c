"""How real a generator's designs look, beside those of a baseline that takes seconds to fit."""

from typing import Any

import numpy as np
import pyarrow as pa
from sklearn.ensemble import ExtraTreesClassifier
from sklearn.mixture import GaussianMixture
from sklearn.model_selection import cross_val_score
from sklearn.preprocessing import StandardScaler

from ..schemas.design_files import Matrix
from ..schemas.encoding import decode, to_one_hot
from .corrected.similarity import SimilaritySpace

MOST_DESIGNS = 2_000
COMPONENTS = 10
FOLDS = 5


def realism(
    generated: pa.Table, real_train: pa.Table, real_test: pa.Table, seed: int = 0
) -> dict[str, dict[str, float]]:
    """The scores of the first 2,000 designs ("generator"), and of as many from a Gaussian mixture
    of `real_train` ("gaussian_mixture"). Each table needs at least 10 rows.

    `mmd` is the benchmark's squared MMD to `real_test`. `accuracy` is how often cross-validated
    extra trees tell a design from one of `real_test`: 0.5 is chance, and 1 is always.
    """
    made, test = to_one_hot(generated[:MOST_DESIGNS]), to_one_hot(real_test)
    sets = {"generator": made, "gaussian_mixture": _mixture_designs(real_train, len(made), seed)}
    space = SimilaritySpace(real_test)
    return {
        name: {"mmd": space.mmd(designs)[0], "accuracy": _told_apart(designs, test, seed)}
        for name, designs in sets.items()
    }


def _mixture_designs(real: pa.Table, count: int, seed: int) -> Matrix:
    scaler: Any = StandardScaler()
    mixture = GaussianMixture(COMPONENTS, reg_covar=1e-3, tol=0.1, random_state=seed)
    mixture.fit(scaler.fit_transform(to_one_hot(real)))
    return decode(scaler.inverse_transform(mixture.sample(count)[0]))


def _told_apart(made: Matrix, real: Matrix, seed: int) -> float:
    random, count = np.random.default_rng(seed), min(len(made), len(real), MOST_DESIGNS)
    rows = np.vstack([random.choice(designs, count, replace=False) for designs in (made, real)])
    trees = ExtraTreesClassifier(50, random_state=seed)
    return float(cross_val_score(trees, rows, np.repeat([0, 1], count), cv=FOLDS).mean())
