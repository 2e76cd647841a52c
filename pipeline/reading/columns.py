"""Stored columns of several tables, read side by side."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from .snapshot import Snapshot

type Rows = NDArray[np.int64]  # positions in a table, which for designs are their ids
type Sources = Mapping[str, tuple[str, str]]  # each column's table, and its name there

PART_BYTES = 64 << 20  # of chosen rows, read at once
# Their columns keep their names when a user's table has the same.
_OWN_TABLES = ("designs", "cad", "images", "embeddings", "criteria", "labels")


def sources_in(snapshot: Snapshot, tables: Iterable[str]) -> Sources:
    """Every column of `tables`. A name that is taken becomes `table.name`."""
    pairs = [(table, name) for table in tables for name in snapshot.column_names(table)]
    by_rank = sorted(pairs, key=lambda pair: pair[0] not in _OWN_TABLES)
    owners = {name: table for table, name in reversed(by_rank)}
    return {
        name if name == "id" or owners[name] == table else f"{table}.{name}": (table, name)
        for table, name in pairs
    }


@dataclass(frozen=True)
class Columns:
    snapshot: Snapshot
    sources: Sources
    schema: pa.Schema
    row_bytes: float  # about what a row takes in memory
    block_rows: int  # how many neighbouring rows cost no more to read than one

    @classmethod
    def of(cls, snapshot: Snapshot, sources: Sources, shard: int = 0) -> Self:
        """Opens only the footers of `shard`."""
        if "id" in sources:  # every table has it, so open none for it alone
            tables = (table for table, name in sources.values() if name != "id")
            sources = {**sources, "id": (next(tables, sources["id"][0]), "id")}
        schemas, sizes = {}, []
        for table, names in _by_table(sources).items():
            with snapshot.open(table, shard) as file:
                schemas[table] = file.file.schema_arrow
                sizes.append(file.row_size(names))
        fields = [schemas[table].field(own).with_name(n) for n, (table, own) in sources.items()]
        metadata = {key: text for s in schemas.values() for key, text in (s.metadata or {}).items()}
        row_bytes = sum(size for size, _ in sizes)
        return cls(snapshot, sources, pa.schema(fields, metadata), row_bytes, max(sizes)[1])

    @cached_property
    def tables(self) -> dict[str, list[str]]:
        return _by_table(self.sources)

    @cached_property
    def starts(self) -> Rows:
        return self.snapshot.row_starts(next(iter(self.tables)))

    @property
    def part_rows(self) -> int:
        return max(1, int(PART_BYTES / self.row_bytes))

    def by_shard(self, ascending: Rows) -> Iterator[tuple[int, Rows]]:
        """Each shard that holds some of the rows, with their positions in it."""
        groups = np.split(ascending, ascending.searchsorted(self.starts[1:-1]))
        return ((n, group - self.starts[n]) for n, group in enumerate(groups) if len(group))

    def stream(self, shard: int, batch_size: int) -> Iterator[pa.RecordBatch]:
        with ExitStack() as stack:
            streams = [
                stack.enter_context(self.snapshot.open(table, shard)).batches(batch_size, names)
                for table, names in self.tables.items()
            ]
            for pieces in zip(*streams, strict=True):
                if pieces[0].schema.equals(self.schema):  # spares wrapping 71 columns anew
                    yield pieces[0]
                else:
                    yield pa.record_batch(self._side_by_side(pieces), schema=self.schema)

    def read(self, shard: int, rows: Rows | None = None) -> pa.Table:
        pieces = []
        for table, names in self.tables.items():
            with self.snapshot.open(table, shard) as file:
                pieces.append(file.read(names, rows))
        return pa.table(self._side_by_side(pieces), schema=self.schema)

    def take(self, rows: Rows) -> pa.Table:
        if not len(rows):
            return self.schema.empty_table()
        distinct, order = np.unique(rows, return_inverse=True)
        table = pa.concat_tables(self.read(*found) for found in self.by_shard(distinct))
        return table if np.array_equal(distinct, rows) else table.take(order)

    def _side_by_side(self, pieces: Iterable[Any]) -> list[Any]:
        found = {
            (table, name): column
            for table, piece in zip(self.tables, pieces, strict=True)
            for name, column in zip(piece.schema.names, piece.columns, strict=True)
        }
        return [found[source] for source in self.sources.values()]


def _by_table(sources: Sources) -> dict[str, list[str]]:
    tables = defaultdict(list)
    for table, name in dict.fromkeys(sources.values()):
        tables[table].append(name)
    return dict(tables)
