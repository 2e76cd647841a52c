"""Exact Euclidean neighbours and distances, in memory that does not grow with the pairs."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from ...schemas.errors import BikeforgeError
from .inputs import Floats, middle

TREE_COLUMNS = 6  # above this, matrix products beat a k-d tree
BLOCK_PAIRS = 2**20
LEAST_BLOCK_ROWS = 128


def nearest(queries: Floats, rows: Floats, count: int = 1) -> tuple[Floats, NDArray[np.intp]]:
    """Distances and indices, each (queries, count), of the closest rows, closest first."""
    if not 1 <= count <= len(rows):
        raise BikeforgeError(f"Cannot take {count} neighbours among {len(rows)} rows")
    if rows.shape[1] <= TREE_COLUMNS:
        from scipy.spatial import KDTree

        found = KDTree(rows).query(queries, count)
        return np.reshape(found[0], (-1, count)), np.reshape(found[1], (-1, count))
    distances = np.empty((len(queries), count))
    indices = np.empty((len(queries), count), np.intp)
    for block, squares in _squared_distances(queries, rows):
        for rank in range(count):  # for a few neighbours, far quicker than a partition
            closest = indices[block, rank] = squares.argmin(1)
            squares[np.arange(len(closest)), closest] = np.inf
            # Measured again by subtraction, so that a copy is at exactly zero.
            distances[block, rank] = np.linalg.norm(queries[block] - rows[closest], axis=1)
    return distances, indices


def nearest_distance(queries: Floats, rows: Floats) -> Floats:
    return nearest(queries, rows)[0][:, 0]


def neighbour_mean(queries: Floats, rows: Floats, values: Floats, count: int) -> Floats:
    """The k-nearest-neighbour estimate of `values`, which has an entry for each of `rows`."""
    return values[nearest(queries, rows, count)[1]].mean(1)


def distance_sums(queries: Floats, rows: Floats) -> Floats:
    """Each query's total distance to all the rows."""
    sums = np.empty(len(queries))
    for block, squares in _squared_distances(queries, rows):
        sums[block] = np.sqrt(squares.clip(0, np.inf, out=squares), out=squares).sum(1)
    return sums


def _squared_distances(queries: Floats, rows: Floats) -> Iterator[tuple[slice, Floats]]:
    """Blocks of the matrix of squared distances. Each overwrites the one before."""
    origin = middle(rows)
    right = -2 * lifted(rows - origin, [1, 0]).T
    step = min(len(queries), max(LEAST_BLOCK_ROWS, BLOCK_PAIRS // len(rows)))
    buffer = np.empty((step, len(rows)))
    for start in range(0, len(queries), step):
        block = slice(start, start + step)
        left = lifted(queries[block] - origin, [0, 1])
        yield block, np.matmul(left, right, out=buffer[: len(left)])


def lifted(rows: Floats, order: list[int]) -> Floats:
    """Adds the columns -|x|²/2 and 1. In opposite orders, two rows' product is then -d²/2."""
    extra = np.column_stack([-0.5 * np.einsum("ij,ij->i", rows, rows), np.ones(len(rows))])
    return np.hstack([rows, extra[:, order]])
