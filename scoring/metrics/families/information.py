"""Entropy and divergence, from nearest-neighbour estimates of density."""

from math import lgamma, log, pi

import numpy as np

from ....schemas.errors import BikeforgeError
from ..declarations import ANY_SIGN, NON_NEGATIVE, metric
from ..inputs import Floats, Numbers, as_rows, as_sets, require_positive
from ..neighbours import nearest


@metric("similarity", "set", "lower", NON_NEGATIVE)
def kl_divergence(generated: Numbers, data: Numbers, *, neighbours: int = 5) -> float:
    """Kullback-Leibler divergence of the generated designs from the data, in nats.

    This is the nearest-neighbour estimate of KL(generated || data) (Wang et al., 2009), raised to
    zero if negative. It is biased in many dimensions, where it only ranks sets of equal size.
    """
    generated, data = as_sets(generated=generated, data=data, at_least=2)
    own = _log_density(generated, None, neighbours)
    return max(float((own - _log_density(generated, data, neighbours)).mean()), 0.0)


@metric("diversity", "set", "higher", ANY_SIGN)
def entropy(generated: Numbers, *, neighbours: int = 5, discrete: bool = False) -> float:
    """Differential entropy in nats, by the Kozachenko-Leonenko estimator.

    With `discrete`, it is the Shannon entropy of the frequencies of the distinct rows.

    >>> round(entropy([[0], [0], [1], [1]], discrete=True), 4)  # ln 2
    0.6931
    """
    generated = as_rows(generated, "generated", at_least=2)
    if discrete:
        shares = distinct_rows(generated)[1] / len(generated)
        return float(shares @ np.log(1 / shares))
    return float(-_log_density(generated, None, neighbours).mean())


def log_ball_volume(radius: Numbers, dimensions: int) -> Floats:
    return dimensions * (np.log(radius) + log(pi) / 2) - lgamma(dimensions / 2 + 1)


def distinct_rows(rows: Floats) -> tuple[Floats, np.ndarray]:
    """The distinct rows and how often each occurs; many times quicker than `np.unique(axis=0)`."""
    packed = np.ascontiguousarray(rows + 0.0).view(f"V{rows[0].nbytes}")  # adding 0 clears -0
    _, first, counts = np.unique(packed, return_index=True, return_counts=True)
    return rows[first], counts


def _log_density(generated: Floats, data: Floats | None, neighbours: int) -> Floats:
    """At each generated row, the log density of the data or, given none, of the other rows.

    Copies count as weight on one point, and a ball reaches the `neighbours`-th point that is not
    at its centre. No radius is then zero, so duplicates leave the estimate finite.
    """
    from scipy.special import digamma

    require_positive(neighbours=neighbours)
    name, rows, itself = ("generated", generated, 1) if data is None else ("data", data, 0)
    points, copies = distinct_rows(rows)
    if len(points) <= neighbours:
        raise BikeforgeError(
            f"{name} needs more than {neighbours} distinct rows, but has {len(points)}"
        )
    distances, indices = nearest(generated, points, neighbours + 1)
    last = np.where(distances[:, 0] > 0, neighbours - 1, neighbours)[:, None]
    inside = np.take_along_axis(copies[indices].cumsum(1), last, 1)[:, 0] - itself
    radius = np.take_along_axis(distances, last, 1)[:, 0]
    share = digamma(inside) - digamma(len(rows) + 1 - itself)
    return share - log_ball_volume(radius, rows.shape[1])
