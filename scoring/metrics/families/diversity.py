"""How far the generated designs lie from one another, and how much room they take."""

import sys
from math import log

import numpy as np

from ....schemas.errors import BikeforgeError
from ..declarations import NON_NEGATIVE, metric
from ..inputs import Floats, Numbers, as_rows, canonical_order, require_positive
from ..neighbours import distance_sums, nearest
from .information import log_ball_volume

LEAST_EIGENVALUE = 1e-7
LIFT_HEIGHT = 300.0  # in radii of the set
# The most rows of which a hull is taken, by columns: its facets grow as rows ** (columns / 2).
HULL_ROWS = {5: 50_000, 6: 5000, 7: 750, 8: 200}
HULL_COLUMNS = max(HULL_ROWS)


@metric("diversity", "point", "higher", NON_NEGATIVE)
def inter_sample_distance(generated: Numbers) -> Floats:
    """Distance to the closest other generated design.

    >>> inter_sample_distance([[0], [1], [5]])
    array([1., 1., 4.])
    """
    generated = as_rows(generated, "generated", at_least=2)
    return nearest(generated, generated, 2)[0][:, 1]


@metric("diversity", "point", "higher", NON_NEGATIVE)
def mean_inter_sample_distance(generated: Numbers) -> Floats:
    """Mean distance to the other generated designs."""
    generated = as_rows(generated, "generated", at_least=2)
    return distance_sums(generated) / (len(generated) - 1)


@metric("diversity", "point", "higher", NON_NEGATIVE)
def distance_to_centroid(generated: Numbers) -> Floats:
    """Distance to the mean of the generated designs."""
    generated = as_rows(generated, "generated", at_least=2)
    return np.linalg.norm(generated - generated.mean(0), axis=1)


@metric("diversity", "set", "lower", (0.0, -log(LEAST_EIGENVALUE)))
def dpp_score(
    generated: Numbers,
    *,
    bandwidth: float = 1.0,
    subset_size: int = 10,
    subsets: int = 1000,
    seed: int = 0,
) -> float:
    """Mean of -ln(eigenvalue) of the Gaussian kernel matrix, over random subsets of designs.

    The kernel is exp(-d² / 2 bandwidth²), and eigenvalues are raised to 1e-7. Designs far apart
    score 0; each copy in a subset adds about 16.1 / `subset_size`. A set no larger than
    `subset_size` is scored whole.
    """
    from scipy.spatial.distance import cdist

    rows = canonical_order(as_rows(generated, "generated", at_least=2))
    require_positive(bandwidth=bandwidth, subset_size=subset_size, subsets=subsets)
    random = np.random.default_rng(seed)

    def score(subset: Floats) -> float:
        kernel = np.exp(cdist(subset, subset, "sqeuclidean") / (-2 * bandwidth**2))
        return max(0.0, -float(np.log(np.linalg.eigvalsh(kernel).clip(LEAST_EIGENVALUE)).mean()))

    if len(rows) <= subset_size:
        return float(score(rows))
    draws = (random.choice(rows, subset_size, replace=False) for _ in range(subsets))
    return float(sum(map(score, draws)) / subsets)


@metric("diversity", "set", "higher", NON_NEGATIVE)
def enclosing_radius(generated: Numbers) -> float:
    """Radius of the smallest ball that holds the designs.

    Its square is the greatest variance that weights w can give the rows, w·|x|² - |w·x|². With the
    rows lifted to the height H - |x|² / 2H, the mean under those weights is the shortest, but for a
    term that vanishes as H grows. Non-negative least squares finds it, to a relative 1e-7.

    >>> round(enclosing_radius([[0, 0], [6, 8], [3, 3]]), 6)
    5.0
    """
    from scipy.optimize import nnls

    rows = as_rows(generated, "generated", at_least=2)
    rows = rows - (rows.min(0) + rows.max(0)) / 2
    scale = np.linalg.norm(rows, axis=1).max() or 1.0
    rows /= scale
    lengths = np.einsum("ij,ij->i", rows, rows)
    lifted = np.vstack([rows.T, LIFT_HEIGHT - lengths / (2 * LIFT_HEIGHT), np.ones(len(rows))])
    weights = nnls(lifted, np.append(np.zeros(len(lifted) - 1), 1), maxiter=100 * len(lifted))[0]
    support = weights > 0
    offsets = rows[support] - np.average(rows, 0, weights)
    return float(scale * np.sqrt(np.average((offsets**2).sum(1), weights=weights[support])))


@metric("diversity", "set", "higher", NON_NEGATIVE)
def smallest_enclosing_hypersphere(generated: Numbers) -> float:
    """Volume of the smallest ball that holds the designs."""
    generated = as_rows(generated, "generated", at_least=2)
    radius = enclosing_radius(generated)
    if radius == 0:
        return 0.0
    log_volume = log_ball_volume(radius, generated.shape[1])
    if abs(log_volume) > -log(sys.float_info.min):
        raise BikeforgeError(
            f"A volume of 1e{log_volume / log(10):.0f} does not fit a float: use enclosing_radius"
        )
    return float(np.exp(log_volume))


@metric("diversity", "set", "higher", NON_NEGATIVE)
def convex_hull_volume(generated: Numbers) -> float:
    """Volume of the convex hull of the designs; zero if they lie in a flat.

    It takes at most 8 columns, and in 5 to 8 columns at most 50,000, 5,000, 750 and 200 rows.
    """
    from scipy.spatial import ConvexHull, QhullError

    rows = as_rows(generated, "generated", at_least=2)
    count, columns = rows.shape
    if columns > HULL_COLUMNS:
        raise BikeforgeError(
            f"A convex hull takes at most {HULL_COLUMNS} dimensions, not {columns}: "
            "use enclosing_radius, or fewer columns"
        )
    if count > HULL_ROWS.get(columns, count):
        raise BikeforgeError(
            f"A convex hull in {columns} dimensions takes at most {HULL_ROWS[columns]:,} rows, "
            f"not {count:,}"
        )
    extents = np.ptp(rows, axis=0)
    if columns == 1 or not extents.all():
        return float(extents.prod())
    rows = (rows - rows[0]) / extents  # Qhull's tolerances are the same along every axis
    if np.linalg.matrix_rank(rows, rtol=1e-10) < columns:
        return 0.0
    try:
        return float(ConvexHull(rows).volume * extents.prod())
    except QhullError as error:
        raise BikeforgeError(f"Qhull found no hull: {str(error).splitlines()[0]}") from error
