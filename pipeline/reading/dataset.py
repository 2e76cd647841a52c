"""Reads a dataset: chosen tables, columns and ids, whole or streamed."""

import os
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import dataclass
from difflib import get_close_matches
from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from ...schemas.errors import BikeforgeError
from .snapshot import Snapshot

if TYPE_CHECKING:
    import pandas as pd

_ROWS_PER_BATCH = 1_000


@dataclass(frozen=True)
class Dataset:
    """A lazy selection. Nothing is read until a method asks for rows."""

    snapshot: Snapshot
    columns: dict[str, list[str]]  # by table; only one has `id`
    schema: pa.Schema
    ids: NDArray[np.int64] | None

    def __len__(self) -> int:
        return int(self._starts[-1]) if self.ids is None else len(self.ids)

    def __repr__(self) -> str:
        tables = ", ".join(self.columns)
        return f"<{tables} of {self.snapshot.store.url}: {len(self):,} x {len(self.schema)}>"

    def to_arrow(self) -> pa.Table:
        # Pictures go part by part: reordering them all at once could pass Arrow's 2 GiB arrays.
        if self.ids is not None and not {"xml", "svg", "image"} & set(self.schema.names):
            return self._take(self.ids)
        with ThreadPoolExecutor(pa.cpu_count()) as pool:
            return pa.concat_tables(pool.map(self._read_part, range(self.parts)))

    def to_pandas(self) -> pd.DataFrame:
        return self.to_arrow().to_pandas()

    def to_dask(self) -> Any:
        """A lazy Dask DataFrame with a partition per shard."""
        import dask.config
        import dask.dataframe

        meta = self.schema.empty_table().to_pandas()
        with dask.config.set({"dataframe.convert-string": False}):  # or vectors would become text
            return dask.dataframe.from_map(self._read_partition, range(self.parts), meta=meta)

    def to_torch(self, batch_size: int = 256) -> Any:
        """An IterableDataset of dicts, for `DataLoader(..., batch_size=None)`. Imports torch."""
        from .torch_data import Batches

        return Batches(self, batch_size)

    def batches(
        self, batch_size: int = _ROWS_PER_BATCH, parts: Iterable[int] | None = None
    ) -> Iterator[pa.RecordBatch]:
        """Record batches of at most `batch_size` rows, in order and in bounded memory."""
        if batch_size < 1:
            raise BikeforgeError(f"batch_size must be at least 1, not {batch_size}.")
        for part in range(self.parts) if parts is None else parts:
            if self.ids is not None:
                yield from self._read_part(part).to_batches(batch_size)
                continue
            with ExitStack() as stack:
                streams = [
                    stack.enter_context(self.snapshot.open(table, part)).batches(batch_size, names)
                    for table, names in self.columns.items()
                ]
                for pieces in zip(*streams, strict=True):
                    if pieces[0].schema.equals(self.schema):  # spares wrapping 71 columns anew
                        yield pieces[0]
                    else:
                        yield pa.record_batch(self._columns_of(pieces), schema=self.schema)

    @property
    def parts(self) -> int:
        """How many pieces the rows come in: shards, or runs of the chosen ids."""
        if self.ids is None:
            return len(self._starts) - 1
        return max(1, -(-len(self.ids) // _ROWS_PER_BATCH))

    @property
    def _starts(self) -> NDArray[np.int64]:
        return self.snapshot.row_starts(next(iter(self.columns)))

    def _read_partition(self, part: int) -> pd.DataFrame:
        return self._read_part(part).to_pandas()

    def _read_part(self, part: int) -> pa.Table:
        if self.ids is None:
            return self._read_shard(part, None)
        return self._take(self.ids[part * _ROWS_PER_BATCH : (part + 1) * _ROWS_PER_BATCH])

    def _take(self, ids: NDArray[np.int64]) -> pa.Table:
        if not len(ids):
            return self.schema.empty_table()
        distinct, order = np.unique(ids, return_inverse=True)
        starts = self._starts
        groups = enumerate(np.split(distinct, distinct.searchsorted(starts[1:-1])))
        rows = pa.concat_tables(self._read_shard(n, g - starts[n]) for n, g in groups if len(g))
        if np.array_equal(distinct, ids):
            return rows
        return rows.take(order)

    def _read_shard(self, shard: int, rows: NDArray[np.int64] | None) -> pa.Table:
        pieces = []
        for table, names in self.columns.items():
            with self.snapshot.open(table, shard) as file:
                pieces.append(file.read(names, rows))
        return pa.table(self._columns_of(pieces), schema=self.schema)

    def _columns_of(self, pieces: Sequence[Any]) -> list[Any]:
        found = {
            n: c for piece in pieces for n, c in zip(piece.schema.names, piece.columns, strict=True)
        }
        return [found[name] for name in self.schema.names]


def load(
    out: str | os.PathLike[str],
    tables: str | Sequence[str] | None = None,
    columns: str | Sequence[str] | None = None,
    ids: Any = None,
) -> Dataset:
    """Select from the dataset in `out`, a folder or a URL such as s3://bucket/bikes.

    Tables are joined on `id`, which always comes first. Without `tables`, they are those that hold
    `columns`, or else `designs`. Rows come in the order of `ids`.
    """
    return select(Snapshot.of(out), tables, columns, ids)


def select(
    snapshot: Snapshot,
    tables: str | Sequence[str] | None = None,
    columns: str | Sequence[str] | None = None,
    ids: Any = None,
) -> Dataset:
    wanted = None if columns is None else _names(columns)
    if tables is not None:
        candidates = _names(tables)
    elif wanted is None:
        candidates = ["designs"]
    else:
        candidates = snapshot.shard_tables
    if not candidates:
        raise BikeforgeError(
            f"Choose a table of {snapshot.store.url}: {', '.join(snapshot.files)}."
        )
    schemas = {table: snapshot.schema(table) for table in candidates}
    if not schemas.keys() <= set(snapshot.shard_tables) and (len(schemas) > 1 or ids is not None):
        raise BikeforgeError("A source table has ids of its own, so load it alone and whole.")

    owners = {name: table for table, schema in reversed(schemas.items()) for name in schema.names}
    every_name = (name for schema in schemas.values() for name in schema.names)
    names = list(dict.fromkeys(["id", *(every_name if wanted is None else wanted)]))
    if unknown := [name for name in names if name not in owners]:
        close = get_close_matches(unknown[0], owners, 1)
        hint = f" Did you mean {close[0]!r}?" if close else ""
        raise BikeforgeError(f"No column {unknown[0]!r} in {', '.join(candidates)}.{hint}")
    owners["id"] = owners[names[-1]]  # every table has it, so open none for it alone
    chosen = {owners[n]: [name for name in names if owners[name] == owners[n]] for n in names}
    fields = [schemas[owners[name]].field(name) for name in names]
    metadata = {key: value for t in chosen for key, value in (schemas[t].metadata or {}).items()}
    rows = int(snapshot.row_starts(candidates[0])[-1])
    return Dataset(snapshot, chosen, pa.schema(fields, metadata), _checked_ids(ids, rows))


def _names(names: str | Sequence[str]) -> list[str]:
    return [names] if isinstance(names, str) else list(names)


def _checked_ids(ids: Any, rows: int) -> NDArray[np.int64] | None:
    if ids is None:
        return None
    array = np.atleast_1d(list(ids) if isinstance(ids, Iterator | set) else ids)
    if array.size and (array.ndim != 1 or array.dtype.kind not in "iu"):
        raise BikeforgeError(f"ids must be whole numbers from 0 to {rows - 1}.")
    if (absent := array[(array < 0) | (array >= rows)]).size:
        raise BikeforgeError(f"There is no design {absent[0]}: ids run from 0 to {rows - 1}.")
    return array.astype(np.int64)
