"""Whether the designs are valid, and by what margin."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from ....schemas.errors import BikeforgeError
from ..declarations import ANY_SIGN, NON_NEGATIVE, SHARE, metric
from ..inputs import Floats, Numbers, as_rows, as_sets, one_each, require_positive
from ..neighbours import nearest_distance, neighbour_mean

BOUNDARY_STARTS = 4


@metric("constraints", "point", "higher", SHARE)
def constraint_satisfaction(constraints: Numbers) -> Floats:
    """1 if the design meets every constraint, else 0.

    `constraints` has a column for each: numbers, met at zero or less, or booleans, met when true.

    >>> constraint_satisfaction([[-1.5, 0.0], [-1.5, 0.2]])
    array([1., 0.])
    """
    return _met(constraints).all(1).astype(float)


@metric("constraints", "point", "higher", SHARE)
def constraint_satisfaction_rate(constraints: Numbers, *, weights: Numbers = 1.0) -> Floats:
    """Weighted share of the constraints that the design meets."""
    return weighted_share(_met(constraints), weights, "weights")


def weighted_share(met: NDArray[np.bool_], weights: Numbers, name: str) -> Floats:
    weights = one_each(weights, met.shape[1], name)
    require_positive(**{name: weights})
    return np.average(met, axis=1, weights=weights)


def _met(constraints: Numbers) -> NDArray[np.bool_]:
    values = as_rows(constraints, "constraints")
    table = constraints if hasattr(constraints, "dtype") else np.asarray(constraints)
    if "bool" in str(table.dtype):
        return values > 0
    if table.dtype == object or (values.any() and np.isin(values, (0, 1)).all()):
        raise BikeforgeError(
            "constraints holds flags as numbers, so 1 could mean met or broken: "
            "pass only booleans, true where a constraint is met"
        )
    return values <= 0


@metric("constraints", "point", "higher", ANY_SIGN)
def signed_distance_to_boundary(
    generated: Numbers, constraint_function: Callable[[Floats], Numbers], *, seed: int = 0
) -> Floats:
    """Distance to the edge of the valid region: positive inside it, negative outside.

    `constraint_function` maps (n, columns) designs to (n, constraints) smooth values, met at zero
    or less. Their scale does not matter: the closest point of the edge is searched for by SLSQP.
    The search is local, so on a winding edge it can overstate the distance.

    >>> disc = lambda x: (x**2).sum(1) - 4
    >>> signed_distance_to_boundary([[1, 0], [3, 4]], disc).round(6)
    array([ 1., -3.])
    """
    generated = as_rows(generated, "generated")
    random = np.random.default_rng(seed)

    def values(design: Floats) -> Floats:
        return np.asarray(constraint_function(design[None].copy()), float).ravel()

    def signed_distance(index: int, design: Floats) -> float:
        here = as_rows(values(design), f"constraint_function(generated[{index}])")
        if here.max() > 0:
            distance = -_distance_to_region(design, values, random)
        else:
            broken = [lambda z, k=k: -values(z)[k : k + 1] for k in range(len(here))]
            distance = min(_distance_to_region(design, region, random) for region in broken)
        if np.isinf(distance):
            raise BikeforgeError(f"No edge of the valid region was found from generated[{index}]")
        return distance

    return np.array([signed_distance(index, design) for index, design in enumerate(generated)])


def _distance_to_region(
    design: Floats, values: Callable[[Floats], Floats], random: np.random.Generator
) -> float:
    """Distance to where all `values` are at most zero; infinite if no such place is found."""
    from scipy.optimize import approx_fprime, minimize

    size = np.abs(design).max() or 1.0
    for attempt in range(BOUNDARY_STARTS):  # later starts get off flat spots, like a disc's centre
        start = random.normal(size=len(design)) * 0.1 * attempt
        gradients = approx_fprime(start, lambda step: values(design + size * step))
        slopes = np.linalg.norm(np.asarray(gradients).reshape(-1, len(design)), axis=1)
        slopes[slopes == 0] = 1

        def slack(step: Floats, slopes: Floats = slopes) -> Floats:
            return -values(design + size * step) / slopes

        found = minimize(
            lambda step: (step @ step / 2, step),
            start,
            jac=True,
            method="SLSQP",
            constraints={"type": "ineq", "fun": slack},
            options={"ftol": 1e-14},
        )
        if slack(found.x).min() > -1e-7 and found.status in (0, 8):  # 8: no digits left to gain
            return float(size * np.linalg.norm(found.x))
    return np.inf


@metric("constraints", "point", "higher", SHARE)
def predicted_constraint_satisfaction(
    generated: Numbers, data: Numbers, invalid: Numbers, *, neighbours: int = 5
) -> Floats:
    """Share of valid designs among the 5 closest of the data (all valid) and the invalid ones."""
    generated, data, invalid = as_sets(generated=generated, data=data, invalid=invalid)
    validity = np.repeat([1.0, 0.0], [len(data), len(invalid)])
    return neighbour_mean(generated, np.vstack([data, invalid]), validity, neighbours)


@metric("constraints", "point", "higher", NON_NEGATIVE)
def nearest_invalid_datapoint(generated: Numbers, invalid: Numbers) -> Floats:
    """Distance to the closest known invalid design."""
    return nearest_distance(*as_sets(generated=generated, invalid=invalid))
