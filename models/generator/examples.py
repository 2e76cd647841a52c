"""What CTGAN is fitted on: buildable designs, rebalanced, as scores and presets."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ...geometry.buildable import WALL_DIAMETERS
from ...schemas.errors import BikeforgeError
from .coordinates import CHOICES, GROUPS, Batch, Matrix, as_rows, to_coordinates
from .quality import usual_values
from .screening import ACCEPTED, commonest_reasons, rejection_reasons

MIN_DESIGNS = 50
EXAMPLES = 10_000  # rows in an epoch, whatever the size of the table
MAX_WEIGHT = 5.0
BALANCING_ROUNDS = 20
PRESET_VALUE_SHARE = 0.02  # a size is part of a preset if this share of designs has it
PRESET_SHARE = 0.004  # rarer combinations leave all their sizes free
MIN_PRESET_DESIGNS = 5  # so that no preset quotes one design


@dataclass(frozen=True)
class Examples:
    designs: int  # distinct designs behind the rows
    ranges: Matrix  # (70, 2): each parameter's least and greatest value among them
    coordinates: Batch
    presets: tuple[Matrix, ...]
    chosen: list[NDArray[np.intp]]  # each group's preset in each row


def prepare_examples(designs: Batch, rng: np.random.Generator) -> Examples:
    repaired = _with_hollow_tubes(designs)
    reasons = rejection_reasons(repaired)
    buildable = np.flatnonzero(reasons == ACCEPTED)
    if len(buildable) < MIN_DESIGNS:
        raise BikeforgeError(
            f"Fitting the generator needs at least {MIN_DESIGNS} buildable designs, and only "
            f"{len(buildable)} of these {len(reasons):,} are ({commonest_reasons(reasons)})."
        )
    kept = as_rows(designs)[buildable]
    distinct = len(np.unique(kept, axis=0))
    if distinct < MIN_DESIGNS:
        raise BikeforgeError(
            f"Fitting the generator needs at least {MIN_DESIGNS} different designs, and the "
            f"{len(kept):,} buildable rows of this table hold only {distinct}."
        )
    weights = _balancing_weights(designs, buildable)
    # Evenly spaced draws give each design its weight's worth of rows, without sampling noise.
    rows = np.searchsorted(weights.cumsum(), (np.arange(EXAMPLES) + rng.random()) / EXAMPLES)
    point = to_coordinates({name: values[buildable] for name, values in repaired.items()})
    presets, chosen = zip(*(_find_presets(point, group, rows) for group in GROUPS), strict=True)
    coordinates = {name: values[rows] for name, values in point.items()}
    ranges = np.column_stack([kept.min(0), kept.max(0)])
    return Examples(min(distinct, len(np.unique(rows))), ranges, coordinates, presets, list(chosen))


def _with_hollow_tubes(designs: Batch) -> Batch:
    """Mirror each wall that exceeds its tube's radius to as far inside, on a log scale.

    Bike-Bench's walls are randomised, so a fifth of its designs would be lost to them alone.
    """
    hollow = dict(designs)
    for wall, tube in WALL_DIAMETERS.items():
        wall_mm, radius_mm = designs[wall], designs[tube] / 2
        solid = (wall_mm > radius_mm) & (radius_mm > 0)
        hollow[wall] = np.divide(radius_mm**2, wall_mm, out=wall_mm.copy(), where=solid)
    return hollow


def _balancing_weights(designs: Batch, kept: NDArray[np.intp]) -> Matrix:
    """Weights that give the kept designs the whole table's shares of usual values (raking)."""
    has_value = [designs[name] == value for name, value in usual_values(designs)]
    targets = [(has[kept], has.mean()) for has in has_value if 0 < has[kept].mean() < 1]
    weights = np.ones(len(kept))
    for _ in range(BALANCING_ROUNDS):
        for has, target in targets:
            share = np.average(has, weights=weights)
            weights *= np.where(has, target / share, (1 - target) / (1 - share))
        weights = np.clip(weights / weights.mean(), 1 / MAX_WEIGHT, MAX_WEIGHT)
    return weights / weights.sum()


def _find_presets(
    point: Batch, group: tuple[str, ...], rows: NDArray[np.intp]
) -> tuple[Matrix, NDArray[np.intp]]:
    """A group's usual combinations, with NaN for a free size, and the one in each of `rows`."""
    free = np.inf  # unlike NaN, it equals itself
    values = np.column_stack([point[name] for name in group])
    is_size = np.array([name not in CHOICES for name in group])
    for member in np.flatnonzero(is_size):
        values[_is_rare(values[:, member], PRESET_VALUE_SHARE), member] = free
    values[np.ix_(_is_rare(values, PRESET_SHARE), is_size)] = free
    presets, chosen = np.unique(values[rows], axis=0, return_inverse=True)
    return np.where(presets == free, np.nan, presets), chosen.ravel()


def _is_rare(values: Matrix, share: float) -> NDArray[np.bool_]:
    _, kind, counts = np.unique(values, axis=0, return_inverse=True, return_counts=True)
    return counts[kind.ravel()] < max(share * len(values), MIN_PRESET_DESIGNS)
