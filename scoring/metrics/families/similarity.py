"""How realistic the generated designs are, and how well they cover the data."""

from math import inf
from typing import Any

from ..declarations import NON_NEGATIVE, metric
from ..inputs import Floats, Numbers, as_sets, require_same_length
from ..neighbours import distance_sums, nearest_distance, neighbour_mean


@metric("similarity", "point", "lower", NON_NEGATIVE)
def nearest_datapoint(generated: Numbers, data: Numbers) -> Floats:
    """Distance to the closest row of the data: realistic if low, novel if high.

    >>> nearest_datapoint([[0, 0], [3, 5]], data=[[0, 1], [-9, 9]])
    array([1., 5.])
    """
    return nearest_distance(*as_sets(generated=generated, data=data))


@metric("similarity", "point", "lower", NON_NEGATIVE)
def mean_distance_to_data(generated: Numbers, data: Numbers) -> Floats:
    """Mean distance to the rows of the data."""
    generated, data = as_sets(generated=generated, data=data)
    return distance_sums(generated, data) / len(data)


@metric("similarity", "set", "lower", NON_NEGATIVE)
def nearest_generated_sample(generated: Numbers, data: Numbers) -> float:
    """Mean distance from a row of the data to its closest generated design."""
    generated, data = as_sets(generated=generated, data=data)
    return float(nearest_distance(data, generated).mean())


@metric("similarity", "set", "lower", NON_NEGATIVE)
def rediscovery(generated: Numbers, holdout: Numbers) -> float:
    """Mean distance from a design that the model never saw to its closest generated design."""
    return nearest_generated_sample(*as_sets(generated=generated, holdout=holdout))


@metric("similarity", "set", "higher", (-inf, 1.0))
def ml_efficacy(
    generated: Numbers,
    objectives: Numbers,
    data: Numbers,
    data_objectives: Numbers,
    *,
    neighbours: int = 5,
    regressor: Any = None,
) -> float:
    """R² on the data of a regressor fitted to the generated designs, averaged over objectives.

    The regressor averages the nearest `neighbours`. Given a scikit-learn `regressor`, a copy of
    that is fitted instead.
    """
    from sklearn.base import clone
    from sklearn.metrics import r2_score

    generated, data = as_sets(generated=generated, data=data, at_least=2)
    objectives, truth = as_sets(objectives=objectives, data_objectives=data_objectives)
    require_same_length(generated=generated, objectives=objectives)
    require_same_length(data=data, data_objectives=truth)
    if regressor is None:
        return float(r2_score(truth, neighbour_mean(data, generated, objectives, neighbours)))
    model: Any = clone(regressor)
    return float(r2_score(truth, model.fit(generated, objectives.squeeze()).predict(data)))
