"""Finds the rows that a selection keeps, reading only the columns that decide it."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from ...schemas.errors import BikeforgeError
from .columns import Columns, Rows, Sources
from .snapshot import Snapshot
from .where import Condition, named_columns

type Filter = Callable[[int, Rows], NDArray[np.bool_]]  # of a shard, and positions in it
SPLITS = ("train", "validation", "test")


def kept(rows: Rows, filters: Sequence[Filter], columns: Columns) -> Rows:
    """Those of `rows` that pass every filter, in their order."""
    passes = np.zeros(columns.starts[-1], bool)

    def judge(found: tuple[int, Rows]) -> None:
        shard, positions = found
        for verdicts in filters:
            positions = positions[verdicts(shard, positions)] if len(positions) else positions
        passes[columns.starts[shard] + positions] = True

    with ThreadPoolExecutor(pa.cpu_count()) as pool:
        list(pool.map(judge, columns.by_shard(np.unique(rows))))
    return rows[passes[rows]]


def meeting(where: str, snapshot: Snapshot, sources: Sources, shard: int) -> Filter:
    try:
        named = {name: sources[name] for name in named_columns(where, list(sources))}
    except BikeforgeError as error:
        raise BikeforgeError(f"{error}{snapshot.lacks_labels}") from error
    columns = Columns.of(snapshot, named, shard)
    return partial(_meets, Condition(where, columns.schema), columns)


def in_split(split: str, snapshot: Snapshot, table: str, shard: int) -> Filter:
    if split not in SPLITS:
        raise BikeforgeError(f"The split must be one of {', '.join(SPLITS)}, not {split!r}.")
    columns = Columns.of(snapshot, {"split": (table, "split")}, shard)
    return partial(_has_value, split, columns)


def drawn(columns: Columns) -> list[Filter]:
    """Passes the designs that have a picture, if any of the columns needs one."""
    if "images" in columns.tables:  # a null picture has a null path too, which is quicker to read
        return [partial(_is_present, columns.snapshot, "images", "image.path")]
    if "embeddings" in columns.tables:
        return [partial(_is_present, columns.snapshot, "embeddings", "embedding")]
    return []


def _meets(condition: Condition, columns: Columns, shard: int, rows: Rows) -> NDArray[np.bool_]:
    return condition.mask(columns.read(shard, rows))


def _has_value(value: str, columns: Columns, shard: int, rows: Rows) -> NDArray[np.bool_]:
    return columns.read(shard, rows).column(0).to_numpy() == value


def _is_present(
    snapshot: Snapshot, table: str, name: str, shard: int, rows: Rows
) -> NDArray[np.bool_]:
    with snapshot.open(table, shard) as file:
        return file.read([name], rows).column(0).is_valid().to_numpy()
