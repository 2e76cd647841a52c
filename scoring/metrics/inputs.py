"""Turns what callers pass into finite float64 arrays, or says what is wrong with it."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...geometry.arrays import namespace
from ...schemas.errors import BikeforgeError

type Floats = NDArray[np.float64]
type Numbers = Any  # anything NumPy reads as an array of numbers, or a torch tensor

LARGEST = 1e30  # a volume in ten dimensions still fits a float


def as_numbers(values: Numbers, name: str) -> Floats:
    """A finite array of any shape. It may share memory with `values`, so never write to it."""
    if namespace(values) is not np:
        values = values.detach().cpu().double()
    try:
        array = np.asarray(values, dtype=np.float64)
    except (TypeError, ValueError) as error:
        raise BikeforgeError(f"{name} must be an array of numbers: {error}") from error
    if array.size == 0:
        raise BikeforgeError(f"{name} is empty")
    if not -LARGEST < array.min() <= array.max() < LARGEST:
        place = np.argwhere(~(np.abs(np.atleast_1d(array)) < LARGEST))[0]
        value = np.atleast_1d(array)[tuple(place)]
        shown = "NaN" if np.isnan(value) else value
        raise BikeforgeError(f"{name}{place.tolist()} is {shown}, not a number within ±{LARGEST}")
    return array


def as_rows(values: Numbers, name: str, *, at_least: int = 1) -> Floats:
    """A matrix with one row a design. A flat array is one column."""
    array = as_numbers(values, name)
    if array.ndim not in (1, 2):
        raise BikeforgeError(f"{name} must have one row a design, but its shape is {array.shape}")
    if len(array) < at_least:
        raise BikeforgeError(f"{name} needs at least {at_least} rows, but has {len(array)}")
    return array.reshape(len(array), -1)


def as_sets(*, at_least: int = 1, **sets: Numbers) -> list[Floats]:
    """Matrices in one space, in the order given."""
    matrices = {name: as_rows(values, name, at_least=at_least) for name, values in sets.items()}
    _require_equal("columns", {name: rows.shape[1] for name, rows in matrices.items()})
    labels = {tuple(it.columns) for it in sets.values() if hasattr(it, "iloc") and it.ndim == 2}
    if len(labels) > len({frozenset(names) for names in labels}):
        raise BikeforgeError(f"{' and '.join(sets)} have the same columns in different orders")
    return list(matrices.values())


def require_same_length(**arrays: Floats) -> None:
    _require_equal("rows", {name: len(array) for name, array in arrays.items()})


def _require_equal(what: str, counts: dict[str, int]) -> None:
    if len(set(counts.values())) > 1:
        found = ", ".join(f"{name} has {count}" for name, count in counts.items())
        raise BikeforgeError(f"The numbers of {what} must match, but {found}")


def one_each(values: Numbers, count: int, name: str) -> Floats:
    """`count` values, from that many or from one for all."""
    array = as_numbers(values, name).ravel()
    if len(array) not in (1, count):
        raise BikeforgeError(f"{name} has {len(array)} values, but needs 1 or {count}")
    return np.broadcast_to(array, count).copy()


def require_positive(**settings: Numbers) -> None:
    for name, values in settings.items():
        if (least := as_numbers(values, name).min()) <= 0:
            raise BikeforgeError(f"{name} must be positive, but holds {least:g}")


def canonical_order(rows: Floats) -> Floats:
    """The rows in an order of their own, so that seeded draws do not depend on the one given."""
    direction = np.random.default_rng(0).normal(size=rows.shape[1])
    return rows[np.argsort(rows @ direction)]


def subsample(rows: Floats, size: int, seed: int) -> Floats:
    """At most `size` rows, drawn without replacement."""
    if len(rows) <= size:
        return rows
    return np.random.default_rng(seed).choice(canonical_order(rows), size, replace=False)


def middle(rows: Floats) -> Floats:
    """A point among the rows that outliers do not move: squares about it keep their digits."""
    return np.median(rows[:: len(rows) // 256 + 1], axis=0)
