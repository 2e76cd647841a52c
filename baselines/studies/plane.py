"""The paper's problems in two dimensions: six modes, rings, KNO1 and the condition function."""

from collections.abc import Callable
from dataclasses import replace
from math import pi
from typing import Any

import numpy as np
import pandas as pd

from ...geometry.arrays import Array, namespace
from ...scoring import metrics
from ...scoring.metrics.inputs import Floats
from .problem import DESIGNS, Guide, Problem

DATA_ROWS, HOLDOUT_ROWS = 10_000, 500
COORDINATES, OBJECTIVES = ["x1", "x2"], ["y1", "y2"]
MODES, MODE_RADIUS, MODE_SPREAD = 6, 1.3, 0.22
DISC_RADIUS, RING_RADII = 0.25, (0.5, 0.75)
KNO1_BEST_SUM = 4 * 0.4705  # x1 + x2 on the line of optimal designs
KNO1_BOUND = 2.0
KNO1_GOAL = {"target": (0.5, 0.5), "maximise": True, "priority": 1.0, "decay": 1.0}
CONDITION = 0.3
BANDWIDTH = 1.0  # the paper's, in standard deviations of the data


def six_modes(count: int, random: np.random.Generator) -> Floats:
    """Six peaked blobs on a circle."""
    centres = MODE_RADIUS * _direction(2 * pi * random.integers(MODES, size=count) / MODES)
    offsets = random.normal(0, MODE_SPREAD, (count, 1))
    return centres + offsets * _direction(random.uniform(0, 2 * pi, count))


def ring_constraints(points: Floats) -> Floats:
    """How far each point is into the gap between disc and ring, and beyond the ring."""
    radius = np.linalg.norm(points, axis=1)
    inner, outer = RING_RADII
    return np.column_stack([np.minimum(radius - DISC_RADIUS, inner - radius), radius - outer])


def rings(count: int, random: np.random.Generator, *, valid: bool = True) -> Floats:
    """Points spread evenly over the disc and ring, or over the rest of the square [-1, 1]²."""
    kept = np.empty((0, 2))
    while len(kept) < count:
        points = random.uniform(-1, 1, (count, 2))
        kept = np.vstack([kept, points[(ring_constraints(points) <= 0).all(1) == valid]])
    return kept[:count]


def kno1(points: Array) -> Array:
    """The two objectives of Knowles's test problem, both maximised. Takes arrays or tensors."""
    xp = namespace(points)
    a, b = 3 * (points.T / 4 + 0.5)
    w = a + b
    radius = (9 - 3 * xp.sin(2.5 * w**2) - 3 * xp.sin(4 * w) - 5 * xp.sin(2 * w + 2)) / 20
    return radius[:, None] * _direction(pi / 12 * (a - b + 3))


def kno1_front(count: int = 1000) -> Floats:
    """The objectives of the optimal designs."""
    first = np.linspace(KNO1_BEST_SUM - KNO1_BOUND, KNO1_BOUND, count)
    return kno1(np.column_stack([first, KNO1_BEST_SUM - first]))


def condition(points: Floats) -> Floats:
    """The label of the conditional problem: low along the axes, and rising steeply off them."""
    off_axes = points.prod(1) ** 4
    return 1 + 0.15 * (points**2).sum(1) - 0.1 * (off_axes + 1) / (off_axes + 0.1)


def modes_problem() -> Problem:
    """Six modes, with KNO1 as the objectives."""
    holdout = six_modes(HOLDOUT_ROWS, _stream("holdout"))
    options = {"objectives": OBJECTIVES, "holdout": holdout, "front": kno1_front(), **KNO1_GOAL}
    guide = Guide(
        merits=kno1, achievement=lambda it: metrics.dtai(kno1(it), **KNO1_GOAL), dpp_weight=2.0
    )
    return replace(_problem("modes", six_modes, kno1, OBJECTIVES, options), guide=guide)


def rings_problem() -> Problem:
    """A disc inside a ring. The models never see the invalid points."""
    names = ["in_gap", "beyond_ring"]
    options = {"constraints": names, "invalid": rings(DATA_ROWS, _stream("invalid"), valid=False)}
    return _problem("rings", rings, ring_constraints, names, options)


def conditional_problem() -> Problem:
    """Six modes, each point labelled with its condition."""

    def unseen(seed: int) -> Floats:
        points = six_modes(DATA_ROWS, _stream("unseen", seed))
        return points[metrics.conditional_rows(condition(points), CONDITION)]

    options = {"conditions": ["condition"], "condition": CONDITION}
    problem = _problem("conditional", six_modes, condition, ["condition"], options)
    return replace(problem, unseen=unseen)


def _problem(
    name: str,
    draw: Callable[[int, np.random.Generator], Floats],
    label: Callable[[Floats], Floats],
    label_names: list[str],
    options: dict[str, Any],
) -> Problem:
    columns = pd.Index([*COORDINATES, *label_names])
    return Problem(
        name=name,
        designs=draw(DATA_ROWS, _stream("data")),
        unseen=lambda seed: draw(DESIGNS, _stream("unseen", seed)),
        describe=lambda it: pd.DataFrame(np.column_stack([it, label(it)]), columns=columns),
        options=options | {"standardise": True, "bandwidth": BANDWIDTH},
    )


def _stream(purpose: str, seed: int = 0) -> np.random.Generator:
    """Random numbers that no other purpose or seed shares."""
    return np.random.default_rng([*purpose.encode(), seed])


def _direction(angle_rad: Array) -> Array:
    xp = namespace(angle_rad)
    return xp.stack([xp.cos(angle_rad), xp.sin(angle_rad)], 1)
