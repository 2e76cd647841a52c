"""Reads a dataset: chosen columns and rows, whole or streamed."""

import json
import os
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, Self

import numpy as np
import pyarrow as pa

from ...schemas.dataset import IMAGES
from ...schemas.errors import BikeforgeError
from .columns import Columns, Rows, sources_in
from .derived import DERIVED, with_derived
from .filters import Filter, drawn, in_split, kept, meeting
from .snapshot import Snapshot
from .where import suggestion

if TYPE_CHECKING:
    import pandas as pd

    from .torch_data import Batches

_REORDERED_BYTES = 1 << 30  # well below Arrow's limit for one array


@dataclass(frozen=True)
class Dataset:
    """A lazy selection. Nothing is read until a method asks for rows."""

    stored: Columns
    schema: pa.Schema
    chosen: Rows | None
    filters: tuple[Filter, ...] = ()

    def __len__(self) -> int:
        return int(self.stored.starts[-1]) if self._is_whole else len(self.ids)

    def __repr__(self) -> str:
        tables = ", ".join(self.stored.tables)
        return f"<{tables} of {self.snapshot.store.url}: {len(self):,} x {len(self.schema)}>"

    @property
    def snapshot(self) -> Snapshot:
        return self.stored.snapshot

    @cached_property
    def ids(self) -> Rows:
        rows = np.arange(self.stored.starts[-1]) if self.chosen is None else self.chosen
        return kept(rows, self.filters, self.stored) if self.filters else rows

    def with_ids(self, ids: Rows) -> Self:
        return replace(self, chosen=ids, filters=())

    def with_pictures(self) -> Self:
        """Without the designs that could not be drawn, if any column needs their picture."""
        return replace(self, filters=(*self.filters, *drawn(self.stored)))

    def to_arrow(self) -> pa.Table:
        if self.chosen is not None and len(self) * self.stored.row_bytes < _REORDERED_BYTES:
            return self._finished(self.stored.take(self.ids))
        with ThreadPoolExecutor(pa.cpu_count()) as pool:
            return pa.concat_tables(map(self._finished, pool.map(self._part, range(self.parts))))

    def to_pandas(self) -> pd.DataFrame:
        return self.to_arrow().to_pandas()

    def to_dask(self) -> Any:
        """A lazy Dask DataFrame with a partition per part."""
        import dask.config
        import dask.dataframe

        meta = self.schema.empty_table().to_pandas()
        with dask.config.set({"dataframe.convert-string": False}):  # or vectors would become text
            return dask.dataframe.from_map(self._partition, range(self.parts), meta=meta)

    def to_torch(
        self,
        batch_size: int = 256,
        *,
        image_size: int | None = None,
        shuffle: bool = False,
        seed: int = 0,
        across_ranks: bool = True,
    ) -> Batches:
        """An IterableDataset of dicts, for `DataLoader(..., batch_size=None)`. Imports torch."""
        from .torch_data import Batches

        _check_size("batch_size", batch_size)
        if image_size is not None:
            _check_size("image_size", image_size)
        ids = self.with_pictures().ids  # found once, not by every worker
        options = batch_size, image_size, seed if shuffle else None, across_ranks
        return Batches(self.stored, self.schema, ids, *options)

    def batches(
        self, batch_size: int = 1_000, parts: Iterable[int] | None = None
    ) -> Iterator[pa.RecordBatch]:
        """Record batches of at most `batch_size` rows, in order and in bounded memory."""
        _check_size("batch_size", batch_size)
        for part in range(self.parts) if parts is None else parts:
            if self._is_whole:
                yield from map(self._finished, self.stored.stream(part, batch_size))
            else:
                yield from map(self._finished, self._part(part).to_batches(batch_size))

    @property
    def parts(self) -> int:
        """How many pieces the rows come in: shards, or runs of the chosen ids."""
        if self._is_whole:
            return len(self.stored.starts) - 1
        return max(1, -(-len(self) // self.stored.part_rows))

    def _finished(self, rows: Any) -> Any:
        return rows if self.schema is self.stored.schema else with_derived(rows, self.schema)

    @property
    def _is_whole(self) -> bool:
        return self.chosen is None and not self.filters

    def _part(self, part: int) -> pa.Table:
        if self._is_whole:
            return self.stored.read(part)
        size = self.stored.part_rows
        return self.stored.take(self.ids[part * size : (part + 1) * size])

    def _partition(self, part: int) -> Any:  # Dask evaluates this annotation
        return self._finished(self._part(part)).to_pandas()


def load(
    out: str | os.PathLike[str],
    tables: str | Sequence[str] | None = None,
    columns: str | Sequence[str] | None = None,
    ids: Any = None,
    *,
    where: str | None = None,
    split: str | None = None,
) -> Dataset:
    """Select from the dataset in `out`: a folder, or a URL such as s3://bucket/bikes.

    Tables are joined on `id`, which always comes first. Without `tables`, they are those that hold
    `columns`, or else `designs`. Rows come in the order of `ids`. `where` is an SQL condition on
    any stored columns, and `split` is train, validation or test.
    """
    return select(Snapshot.of(out), tables, columns, ids, where=where, split=split)


def select(
    snapshot: Snapshot,
    tables: str | Sequence[str] | None = None,
    columns: str | Sequence[str] | None = None,
    ids: Any = None,
    *,
    where: str | None = None,
    split: str | None = None,
) -> Dataset:
    default = ["designs"] if columns is None else snapshot.shard_tables
    candidates = default if tables is None else list(dict.fromkeys(_names(tables)))
    if not candidates:
        raise BikeforgeError(
            f"Choose a table of {snapshot.store.url}: {', '.join(snapshot.files)}."
        )
    known = sources_in(snapshot, candidates)
    is_source = not set(candidates) <= set(snapshot.shard_tables)
    if is_source and (len(candidates) > 1 or ids is not None):
        raise BikeforgeError("A source table has ids of its own, so load it alone and whole.")
    offered = [*known, *(() if is_source else DERIVED)]
    names = list(dict.fromkeys(["id", *(known if columns is None else _names(columns))]))
    if unknown := [name for name in names if name not in offered]:
        hint = suggestion(unknown[0], offered) or snapshot.lacks_labels
        raise BikeforgeError(f"No column {unknown[0]!r} in {', '.join(candidates)}.{hint}")

    sources = {}
    for name in names:
        sources |= {name: known[name]} if name in known else DERIVED[name].inputs
    starts = snapshot.row_starts(candidates[0])
    chosen = _checked_ids(ids, int(starts[-1]))
    shard = 0 if chosen is None else int(starts[1:].searchsorted(chosen[:1].sum(), "right"))
    stored = Columns.of(snapshot, sources, shard)

    filters = []
    if split is not None:
        filters.append(in_split(split, snapshot, candidates[0] if is_source else "labels", shard))
    if where is not None:
        everything = known if is_source else sources_in(snapshot, snapshot.shard_tables)
        filters.append(meeting(where, snapshot, everything, shard))
    fields = [stored.schema.field(n) if n in known else DERIVED[n].field for n in names]
    return Dataset(stored, _schema(fields, stored), chosen, tuple(filters))


def _schema(fields: list[pa.Field], stored: Columns) -> pa.Schema:
    """If it has derived columns, it tells Hugging Face's `datasets` anew which are pictures."""
    if all(field.name in stored.sources for field in fields):
        return stored.schema
    pictures = {f.name: {"_type": "Image"} for f in fields if f.type == IMAGES.field("image").type}
    return pa.schema(fields, {"huggingface": json.dumps({"info": {"features": pictures}})})


def _names(names: str | Sequence[str]) -> list[str]:
    return [names] if isinstance(names, str) else list(names)


def _check_size(name: str, size: int) -> None:
    if not isinstance(size, int | np.integer) or size < 1:
        raise BikeforgeError(f"{name} must be at least 1 and a whole number, not {size!r}.")


def _checked_ids(ids: Any, rows: int) -> Rows | None:
    if ids is None:
        return None
    array = np.atleast_1d(list(ids) if isinstance(ids, Iterator | set) else ids)
    if array.size and (array.ndim != 1 or array.dtype.kind not in "iu"):
        raise BikeforgeError(f"ids must be whole numbers from 0 to {rows - 1}.")
    if (absent := array[(array < 0) | (array >= rows)]).size:
        raise BikeforgeError(f"There is no design {absent[0]}: ids run from 0 to {rows - 1}.")
    return array.astype(np.int64)
