"""How near each design comes to a target, a front or a local optimum."""

from collections.abc import Callable

import numpy as np

from ....geometry.arrays import Array, at_least, namespace
from ....schemas.errors import BikeforgeError
from ..declarations import ANY_SIGN, NON_NEGATIVE, SHARE, metric
from ..inputs import Floats, Numbers, as_numbers, as_rows, as_sets, one_each, require_positive
from ..neighbours import nearest_distance
from .constraints import weighted_share
from .fronts import Maximise, signs

type Objective = Callable[[Floats], Numbers]  # (n, columns) designs to n values, lower being better

LEAST_OBJECTIVE = 1e-7


@metric("performance", "point", "lower", NON_NEGATIVE)
def generational_distance(objectives: Numbers, front: Numbers) -> Floats:
    """Distance in objective space to the closest point of a reference front."""
    return nearest_distance(*as_sets(objectives=objectives, front=front))


@metric("performance", "point", "higher", SHARE)
def target_achievement(
    objectives: Numbers, target: Numbers, *, maximise: Maximise = False
) -> Floats:
    """1 if the design beats the target in every objective, else 0. A tie is a miss."""
    return (_margins(objectives, target, maximise) > 0).all(1).astype(float)


@metric("performance", "point", "higher", SHARE)
def weighted_target_achievement_rate(
    objectives: Numbers, target: Numbers, *, maximise: Maximise = False, priority: Numbers = 1.0
) -> Floats:
    """Share of the targets that the design beats, weighted by priority."""
    return weighted_share(_margins(objectives, target, maximise) > 0, priority, "priority")


@metric("performance", "point", "higher", ANY_SIGN)
def signed_distance_to_target(
    objectives: Numbers,
    target: Numbers,
    *,
    maximise: Maximise = False,
    priority: Numbers = 1.0,
    log: bool = False,
) -> Floats:
    """Distance to the edge of the region that beats every target: positive inside it.

    Each objective is stretched by its priority. With `log`, ratios count instead of differences.

    >>> signed_distance_to_target([[4, 5], [0, -1]], target=[1, 1])
    array([-5.,  1.])
    """
    require_positive(priority=priority)
    if log:
        require_positive(objectives=objectives, target=target)
        objectives = np.log(as_numbers(objectives, "objectives"))
        target = np.log(as_numbers(target, "target"))
    margins = _margins(objectives, target, maximise)
    margins *= one_each(priority, margins.shape[1], "priority")
    return margins.min(1).clip(0) - np.linalg.norm(margins.clip(max=0), axis=1)


def _margins(objectives: Numbers, target: Numbers, maximise: Maximise) -> Floats:
    rows = as_rows(objectives, "objectives")
    return (rows - one_each(target, rows.shape[1], "target")) * signs(maximise, rows.shape[1])


@metric("performance", "point", "higher", SHARE)
def dtai(
    objectives: Numbers,
    target: Numbers,
    *,
    maximise: Maximise = False,
    priority: Numbers = 1.0,
    decay: Numbers = 4.0,
) -> Array:
    """Design target achievement index: a linear loss short of a target, a fading gain past it.

    With r the ratio of objective to target (inverted when minimising), an objective scores
    priority (r - 1) up to r = 1, then priority / decay (1 - exp(decay (1 - r))). The sum is scaled
    to [0, 1). Targets must be positive, and objectives are raised to 1e-7. A torch tensor gives a
    tensor, through which gradients flow.

    >>> dtai([[2.0], [4.0]], target=2, decay=1)
    array([0.5 , 0.25])
    """
    rows = as_rows(objectives, "objectives")
    require_positive(target=target, priority=priority, decay=decay)
    count, xp = rows.shape[1], namespace(objectives)
    given = {"target": target, "priority": priority, "decay": decay}
    settings = [signs(maximise, count), *(one_each(it, count, name) for name, it in given.items())]
    if xp is not np:
        rows = objectives.reshape(rows.shape).to(xp.promote_types(objectives.dtype, xp.float32))
        settings = [rows.new_tensor(values) for values in settings]
    sign, target, priority, decay = settings
    excess = (at_least(rows, LEAST_OBJECTIVE) / target) ** sign - 1
    # The floor keeps the branch that is not taken from overflowing into the gradient.
    gains = xp.where(excess <= 0, excess, -xp.expm1(-decay * at_least(excess, 0)) / decay)
    return (priority * (gains + 1)).sum(1) / (priority / decay + priority).sum()


@metric("performance", "point", "lower", NON_NEGATIVE)
def instantaneous_optimality_gap(
    generated: Numbers,
    objective_function: Objective,
    *,
    gradient: Objective | None = None,
    step_size: float = 0.01,
    bounds: Numbers = None,
) -> Floats:
    """Distance that one step of gradient descent moves the design.

    `objective_function` maps (n, columns) designs to n values, lower being better. `gradient` maps
    them to (n, columns); without it central differences serve. `bounds` is (lowest, highest), each
    one number or one for each column, and the step stops there.
    """
    generated = as_rows(generated, "generated")
    require_positive(step_size=step_size)
    moved = generated - step_size * _slopes(generated, objective_function, gradient)
    return np.linalg.norm(moved.clip(*_limits(bounds, generated)) - generated, axis=1)


@metric("performance", "point", "lower", NON_NEGATIVE)
def cumulative_optimality_gap(
    generated: Numbers,
    objective_function: Objective,
    *,
    gradient: Objective | None = None,
    bounds: Numbers = None,
) -> Floats:
    """Distance to the local optimum that a gradient optimiser reaches from the design.

    The optimiser is L-BFGS-B. The arguments are those of `instantaneous_optimality_gap`.

    >>> cumulative_optimality_gap([[3, 4]], lambda x: (x**2).sum(1)).round(6)
    array([5.])
    """
    from scipy.optimize import minimize

    generated = as_rows(generated, "generated")
    limits = np.column_stack(_limits(bounds, generated))
    steepness = np.linalg.norm(_slopes(generated, objective_function, gradient), axis=1)

    def gap(index: int, design: Floats) -> float:
        # In these units the first step is short, and the objective's own scale does not matter.
        unit = 0.01 * (np.abs(design).max() or 1.0)
        scale = unit * steepness[index] or 1.0
        lost = BikeforgeError(f"No optimum was reached from generated[{index}]: give bounds")

        def value_and_slope(step: Floats) -> tuple[float, Floats]:
            if np.abs(step).max() > 1e12:
                raise lost
            here = (design + unit * step)[None]
            slope = _slopes(here, objective_function, gradient)[0]
            return _values(here, objective_function)[0] / scale, slope * unit / scale

        found = minimize(
            value_and_slope,
            np.zeros_like(design),
            jac=True,
            method="L-BFGS-B",
            bounds=(limits - design[:, None]) / unit,
            options={"ftol": 1e-15, "gtol": 1e-10, "maxfun": 2000},
        )
        if found.status == 1:
            raise lost
        return float(unit * np.linalg.norm(found.x))

    return np.array([gap(index, design) for index, design in enumerate(generated)])


def _limits(bounds: Numbers, designs: Floats) -> list[Floats]:
    sides = (-np.inf, np.inf) if bounds is None else bounds
    columns = designs.shape[1]
    if len(sides) != 2 or any(np.size(side) not in (1, columns) for side in sides):
        raise BikeforgeError(f"bounds must be (lowest, highest), each of 1 or {columns} numbers")
    return [np.broadcast_to(np.asarray(side, float), columns) for side in sides]


def _values(designs: Floats, objective_function: Objective) -> Floats:
    values = as_numbers(objective_function(designs), "objective_function(...)").ravel()
    if len(values) != len(designs):
        raise BikeforgeError("objective_function must give one value for each design")
    return values


def _slopes(designs: Floats, objective_function: Objective, gradient: Objective | None) -> Floats:
    if gradient is not None:
        return as_sets(generated=designs, gradient=gradient(designs.copy()))[1]
    steps = 1e-5 * np.abs(designs).clip(1)
    rises = [
        _values(designs + steps * axis, objective_function)
        - _values(designs - steps * axis, objective_function)
        for axis in np.eye(designs.shape[1])
    ]
    return np.column_stack(rises) / (2 * steps)
