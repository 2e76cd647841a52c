"""How well a conditional model does what it was asked."""

from collections.abc import Callable
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from ....schemas.errors import BikeforgeError
from ..declarations import NON_NEGATIVE, metric
from ..inputs import Floats, Numbers, as_numbers, as_rows, as_sets, require_same_length
from ..neighbours import nearest, neighbour_mean

BAND = 0.1


@metric("conditioning", "point", "lower", NON_NEGATIVE)
def conditioning_adherence(conditions: Numbers, condition: Numbers) -> Floats:
    """Squared error between the design's actual condition and the one asked for.

    `condition` is one for all designs or one for each. A vector's errors are averaged.

    >>> conditioning_adherence([1.0, 4.0], condition=2)
    array([1., 4.])
    """
    conditions = as_rows(conditions, "conditions")
    return ((conditions - _requested(condition, *conditions.shape)) ** 2).mean(1)


@metric("conditioning", "point", "lower", NON_NEGATIVE)
def conditioning_reconstruction(
    generated: Numbers,
    data: Numbers,
    data_conditions: Numbers,
    condition: Numbers,
    *,
    neighbours: int = 5,
) -> Floats:
    """Adherence, with the design's condition estimated from the 5 closest rows of the data."""
    generated, data = as_sets(generated=generated, data=data)
    known = as_rows(data_conditions, "data_conditions")
    require_same_length(data=data, data_conditions=known)
    return conditioning_adherence(neighbour_mean(generated, data, known, neighbours), condition)


def conditional_rows(
    data_conditions: Numbers, condition: Numbers, *, band: float = BAND
) -> NDArray[np.intp]:
    """Indices of the rows of the data that stand for a condition.

    For a number, these fill a window of quantiles `band` wide about the condition's rank, slid to
    fit within the data. For a vector, they are the closest share `band` of the rows. Where at least
    that share has exactly the condition, as with classes, or `band` is 0, they are those rows.
    """
    known = as_rows(data_conditions, "data_conditions")
    wanted = _requested(condition, 1, known.shape[1])
    if not 0 <= band <= 1:
        raise BikeforgeError(f"band is a share of the data, from 0 to 1, not {band}")
    chosen = (known == wanted).all(1)
    if chosen.mean() < band and known.shape[1] > 1:
        return np.sort(nearest(wanted, known, int(np.ceil(band * len(known))))[1][0])
    if chosen.mean() < band:
        start = np.clip((known < wanted).mean() - band / 2, 0, 1 - band)
        low, high = np.quantile(known, [start, min(start + band, 1)])
        chosen = ((low <= known) & (known <= high))[:, 0]
    if not chosen.any():
        raise BikeforgeError(
            f"No row of the data is near the condition {condition}: widen the band"
        )
    return np.flatnonzero(chosen)


def conditional(
    two_set_metric: Callable[..., Any],
    generated: Numbers,
    data: Numbers,
    data_conditions: Numbers,
    condition: Numbers,
    *,
    reference: Literal["conditional", "marginal"] = "conditional",
    band: float = BAND,
    **options: Any,
) -> Floats | float:
    """Any metric of `(generated, data)`, taken for each condition that was asked for.

    The conditional reference is the `conditional_rows` of the data, and the marginal one is all of
    them. A point metric gives a value for each design; a set metric gives its mean over the
    distinct conditions. `options` go to the metric.
    """
    if reference not in ("conditional", "marginal"):
        raise BikeforgeError(f"reference is 'conditional' or 'marginal', not {reference!r}")
    generated, data = as_sets(generated=generated, data=data)
    known = as_rows(data_conditions, "data_conditions")
    require_same_length(data=data, data_conditions=known)
    requested = _requested(condition, len(generated), known.shape[1])
    distinct, groups = np.unique(requested, axis=0, return_inverse=True)
    results = []
    for group, wanted in enumerate(distinct):
        rows = data if reference == "marginal" else data[conditional_rows(known, wanted, band=band)]
        results.append(two_set_metric(generated[groups == group], rows, **options))
    if np.ndim(results[0]) == 0:
        return float(np.mean(results))
    values = np.empty(len(generated))
    values[np.argsort(groups, kind="stable")] = np.concatenate(results)
    return values


def _requested(condition: Numbers, count: int, width: int) -> Floats:
    """The condition of each of `count` designs, from one for all or one for each."""
    values = as_numbers(condition, "condition")
    if values.size not in (width, count * width) or (values.ndim > 1 and values.shape[1] != width):
        raise BikeforgeError(
            f"condition has shape {values.shape}, but needs ({width},) or ({count}, {width})"
        )
    return np.broadcast_to(values.reshape(-1, width), (count, width))
