"""Precision and recall for distributions (Sajjadi et al., 2018)."""

import warnings
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ....schemas.errors import BikeforgeError
from ..declarations import SHARE, metric
from ..inputs import Floats, Numbers, as_sets, canonical_order, middle, require_positive

CLUSTERS = 20
RUNS = 5
STARTS = 10
START_ROWS = 2000
SLOPES = np.tan(np.linspace(1e-10, np.pi / 2 - 1e-10, 1001))


@dataclass(frozen=True)
class PrecisionRecall:
    """The curve of two sets, averaged over clusterings. Shares are (clusterings, clusters)."""

    generated_shares: Floats
    data_shares: Floats

    @cached_property
    def precisions(self) -> Floats:
        overlaps = np.minimum(SLOPES[:, None, None] * self.data_shares, self.generated_shares)
        return overlaps.sum(2).mean(1).clip(0, 1)

    @cached_property
    def recalls(self) -> Floats:
        return (self.precisions / SLOPES).clip(0, 1)

    def f_score(self, beta: float) -> float:
        """The best F-beta along the curve. A small beta weighs precision, a large one recall."""
        product, weighted = self.precisions * self.recalls, beta**2 * self.precisions + self.recalls
        return float(((1 + beta**2) * product / (weighted + 1e-10)).max())

    @cached_property
    def scores(self) -> dict[str, float]:
        """The four summaries, under their metrics' names."""
        return {
            "precision": self.f_score(0.1),
            "recall": self.f_score(10),
            "prd_f1": self.f_score(1),
            "prd_auc": float(np.trapezoid(self.recalls, self.precisions)),
        }


def precision_recall_curve(
    generated: Numbers, data: Numbers, *, clusters: int = CLUSTERS, runs: int = RUNS, seed: int = 0
) -> PrecisionRecall:
    """Compares the two sets' shares of k-means clusters, over `runs` clusterings of their union.

    Each clustering is the best of 10 starts. Above 2,000 rows the starts compete on a sample of
    that size, and the winner is then fitted to every row.

    >>> curve = precision_recall_curve([[0], [0]], data=[[0], [9]], clusters=2)
    >>> round(curve.scores["precision"], 2), round(curve.scores["recall"], 2)
    (0.99, 0.5)
    """
    generated, data = as_sets(generated=generated, data=data, at_least=2)
    require_positive(clusters=clusters, runs=runs)
    union = np.vstack([canonical_order(generated), canonical_order(data)])
    if len(union) < clusters:
        raise BikeforgeError(f"{clusters} clusters need as many rows, but there are {len(union)}")
    union -= middle(union)
    points = (union / (np.abs(union).max() or 1)).astype(np.float32)
    random = np.random.default_rng(seed)
    labels = np.array([_cluster(points, clusters, random) for _ in range(runs)])
    shares = [
        np.array([np.bincount(run, minlength=clusters) / len(run) for run in part])
        for part in np.hsplit(labels, [len(generated)])
    ]
    return PrecisionRecall(*shares)


def _cluster(points: np.ndarray, clusters: int, random: np.random.Generator) -> np.ndarray:
    from sklearn.cluster import KMeans
    from sklearn.exceptions import ConvergenceWarning

    sample = random.choice(points, min(len(points), START_ROWS), replace=False)
    starts = KMeans(clusters, n_init=STARTS, random_state=random.integers(2**31))  # type: ignore
    # With fewer distinct rows than clusters some stay empty, which does the shares no harm.
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        centres = starts.fit(sample).cluster_centers_
        return KMeans(clusters, init=centres, max_iter=30).fit_predict(points)  # type: ignore


@metric("similarity", "set", "higher", SHARE)
def precision(
    generated: Numbers, data: Numbers, *, clusters: int = CLUSTERS, seed: int = 0
) -> float:
    """How much of the generated set lies where the data do: F(0.1) of the curve."""
    return precision_recall_curve(generated, data, clusters=clusters, seed=seed).scores["precision"]


@metric("similarity", "set", "higher", SHARE)
def recall(generated: Numbers, data: Numbers, *, clusters: int = CLUSTERS, seed: int = 0) -> float:
    """How much of the data the generated set covers: F(10) of the curve."""
    return precision_recall_curve(generated, data, clusters=clusters, seed=seed).scores["recall"]


@metric("similarity", "set", "higher", SHARE)
def prd_f1(generated: Numbers, data: Numbers, *, clusters: int = CLUSTERS, seed: int = 0) -> float:
    """The best harmonic mean of precision and recall along the curve."""
    return precision_recall_curve(generated, data, clusters=clusters, seed=seed).scores["prd_f1"]


@metric("similarity", "set", "higher", SHARE)
def prd_auc(generated: Numbers, data: Numbers, *, clusters: int = CLUSTERS, seed: int = 0) -> float:
    """Area under the precision-recall curve."""
    return precision_recall_curve(generated, data, clusters=clusters, seed=seed).scores["prd_auc"]
