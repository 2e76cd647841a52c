"""Exact Euclidean neighbours and distances, in memory that does not grow with the pairs."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from ...schemas.errors import BikeforgeError
from .inputs import Floats, middle

TREE_COLUMNS = 6  # above this, matrix products beat a k-d tree
BLOCK_ROWS = 512  # a block of pairs fits the cache


def nearest(queries: Floats, rows: Floats, count: int = 1) -> tuple[Floats, NDArray[np.intp]]:
    """Distances and indices, each (queries, count), of the closest rows, closest first."""
    if not 1 <= count <= len(rows):
        raise BikeforgeError(f"Cannot take {count} neighbours among {len(rows)} rows")
    if rows.shape[1] <= TREE_COLUMNS:
        from scipy.spatial import KDTree

        found = KDTree(rows).query(queries, count)
        return np.reshape(found[0], (-1, count)), np.reshape(found[1], (-1, count))
    from sklearn.neighbors import NearestNeighbors

    origin = middle(rows)
    search = NearestNeighbors(n_neighbors=count, algorithm="brute").fit(rows - origin)
    indices = np.asarray(search.kneighbors(queries - origin, return_distance=False))
    # Measured again by subtraction, so that a copy is at exactly zero.
    distances = [np.linalg.norm(queries - rows[closest], axis=1) for closest in indices.T]
    return np.column_stack(distances), indices


def nearest_distance(queries: Floats, rows: Floats) -> Floats:
    return nearest(queries, rows)[0][:, 0]


def neighbour_mean(queries: Floats, rows: Floats, values: Floats, count: int) -> Floats:
    """The k-nearest-neighbour estimate of `values`, which has an entry for each of `rows`."""
    return values[nearest(queries, rows, count)[1]].mean(1)


def distance_sums(rows: Floats, others: Floats | None = None) -> Floats:
    return pair_sums(lambda it: np.sqrt(it.clip(0, np.inf, out=it), out=it), 1, rows, others)


def pair_sums(
    function: Callable[[Floats], Floats], scale: float, rows: Floats, others: Floats | None = None
) -> Floats:
    """Each row's sum of `function(scale d²)` over `others`, or over `rows` at half the cost."""
    symmetric, others = others is None, rows if others is None else others
    origin, sums = middle(others), np.zeros(len(rows))
    left, right = _lifted(rows - origin, [0, 1]), -2 * scale * _lifted(others - origin, [1, 0])
    for top in range(0, len(left), BLOCK_ROWS):
        for start in range(top if symmetric else 0, len(right), BLOCK_ROWS):
            down, along = slice(top, top + BLOCK_ROWS), slice(start, start + BLOCK_ROWS)
            squares = left[down] @ right[along].T
            if symmetric and start == top:
                np.fill_diagonal(squares, 0)
            values = function(squares)
            sums[down] += values.sum(1)
            if symmetric and start != top:
                sums[along] += values.sum(0)
    return sums


def _lifted(rows: Floats, order: list[int]) -> Floats:
    """Adds the columns -|x|²/2 and 1. In opposite orders, two rows' product is then -d²/2."""
    extra = np.column_stack([-0.5 * np.einsum("ij,ij->i", rows, rows), np.ones(len(rows))])
    return np.hstack([rows, extra[:, order]])
