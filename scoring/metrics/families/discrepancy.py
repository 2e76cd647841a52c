"""The maximum mean discrepancy, summed exactly in blocks that fit the cache."""

from functools import partial

import numpy as np

from ....schemas.errors import BikeforgeError
from ..declarations import NON_NEGATIVE, metric
from ..inputs import Floats, Numbers, as_rows, as_sets, require_positive, subsample
from ..neighbours import pair_sums

BANDWIDTH_ROWS = 2000
LEAST_EXPONENT = -700.0  # exp is many times slower where it underflows


@metric("similarity", "set", "lower", NON_NEGATIVE)
def mmd(
    generated: Numbers,
    data: Numbers,
    *,
    bandwidth: float | None = None,
    unbiased: bool = False,
    seed: int = 0,
) -> float:
    """Squared maximum mean discrepancy under a Gaussian kernel.

    The value is mean k(G, G) + mean k(D, D) - 2 mean k(G, D), with k = exp(-d² / 2 bandwidth²)
    (Gretton et al., 2012). `unbiased` leaves out each row's pair with itself, and can then fall
    below zero. The bandwidth defaults to `median_bandwidth(data, seed=seed)`. Nothing is rescaled.
    Every pair is summed in float64: time is quadratic in the rows, and memory linear.

    >>> round(mmd([[0], [0]], [[1], [1]], bandwidth=1), 4)  # 2 - 2 exp(-1/2)
    0.7869
    """
    return _value_and_witness(generated, data, bandwidth, unbiased, seed)[0]


def mmd_bootstrap(
    generated: Numbers,
    data: Numbers,
    *,
    bandwidth: float | None = None,
    resamples: int = 500,
    seed: int = 0,
) -> tuple[float, Floats]:
    """The biased `mmd`, and its value in each of `resamples` redraws of the generated rows.

    The data stay fixed. `np.quantile(draws, [0.025, 0.975])` is a 95% interval, and the draws of
    independent sets can be averaged. A redraw is taken to first order in the rows' weights, so it
    needs no new kernel sums, and the rows that it repeats do not bias it upwards.
    """
    value, witness = _value_and_witness(generated, data, bandwidth, False, seed)
    random = np.random.default_rng(seed)
    means = np.array([random.choice(witness, len(witness)).mean() for _ in range(resamples)])
    return value, np.maximum(value + 2 * (means - witness.mean()), 0)


def median_bandwidth(data: Numbers, *, seed: int = 0) -> float:
    """The root of the median squared distance over all pairs of rows, self-pairs included.

    Above 2,000 rows it is that of 2,000 drawn with `seed`. Where most pairs are equal rows, so that
    the median is zero, it is the median over the others.
    """
    from scipy.spatial.distance import pdist, squareform

    rows = subsample(as_rows(data, "data", at_least=2), BANDWIDTH_ROWS, seed)
    squares = pdist(rows, "sqeuclidean")
    if not squares.any():
        raise BikeforgeError("All rows of data are equal, so they set no scale: give a bandwidth")
    return float(np.sqrt(np.median(squareform(squares)) or np.median(squares[squares > 0])))


def _value_and_witness(
    generated: Numbers, data: Numbers, bandwidth: float | None, unbiased: bool, seed: int
) -> tuple[float, Floats]:
    """The MMD, and at each generated row the generated set's mean kernel less the data's."""
    generated, data = as_sets(generated=generated, data=data, at_least=2)
    if bandwidth is None:
        bandwidth = median_bandwidth(data, seed=seed)
    require_positive(bandwidth=bandwidth)
    kernel_sums = partial(pair_sums, _exp, -0.5 / bandwidth**2)

    def mean_within(rows: Floats) -> Floats:
        return (kernel_sums(rows) - unbiased) / (len(rows) - unbiased)

    within, across = mean_within(generated), kernel_sums(generated, data) / len(data)
    value = float(within.mean() + mean_within(data).mean() - 2 * across.mean())
    return value if unbiased else max(value, 0.0), within - across


def _exp(exponents: Floats) -> Floats:
    return np.exp(exponents.clip(LEAST_EXPONENT, 0, out=exponents), out=exponents)
