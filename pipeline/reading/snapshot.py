"""One consistent state of a dataset's tables, and reading of its files."""

import os
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from ...schemas.dataset import shard_path
from ...schemas.errors import BikeforgeError
from ...schemas.manifest import MANIFEST, RECIPE, DamagedError
from ..stage_jobs import complete_files
from ..store.files import FileInfo
from ..store.records import Record, Store
from .shard import Shard


@dataclass(frozen=True)
class Snapshot:
    """The published tables or, before any publication, those that are complete and current."""

    store: Store
    files: dict[str, list[tuple[str, int]]]  # by table: each file's name and rows
    witness: tuple[str, FileInfo | None]  # a file that changes before any of the others do
    described: dict[str, list[str]] = field(default_factory=dict)  # the manifest's column names

    @classmethod
    def of(cls, out: str | os.PathLike[str]) -> Self:
        store = Store(out)
        witness = (MANIFEST, store.info(MANIFEST))
        if manifest := store.document(MANIFEST):
            names = {table: list(about["columns"]) for table, about in manifest["tables"].items()}
            return cls(store, _by_table(manifest["files"].items()), witness, names)
        witness = (RECIPE, store.info(RECIPE))
        return cls(store, _by_table(complete_files(store)), witness)

    @classmethod
    def of_records(cls, store: Store, records: Iterable[Record]) -> Self:
        """What a build that holds the lock is about to publish."""
        files = defaultdict(list)
        for record in records:
            for table, entries in _by_table(record.files.items()).items():
                files[table] += [(record.location(name), rows) for name, rows in entries]
        return cls(store, dict(files), (RECIPE, store.info(RECIPE)))

    @property
    def shard_tables(self) -> list[str]:
        """The tables that have a row for each design, unlike the source tables."""
        return [
            table
            for table, files in self.files.items()
            if files[0][0].endswith(shard_path(table, 0))
        ]

    @property
    def lacks_labels(self) -> str:
        """A sentence to add to a message, if that may be the cause."""
        hint = " This dataset has no labels yet: `bikeforge build` adds them."
        return "" if "labels" in self.files else hint

    def column_names(self, table: str) -> list[str]:
        return self.described.get(table) or self.schema(table).names

    def row_starts(self, table: str) -> NDArray[np.int64]:
        """The position of each file's first row, then the number of rows."""
        return np.cumsum([0, *(rows for _, rows in self._files_of(table))])

    def schema(self, table: str) -> pa.Schema:
        with self.open(table, 0) as shard:
            return shard.file.schema_arrow

    def _files_of(self, table: str) -> list[tuple[str, int]]:
        if table in self.files:
            return self.files[table]
        if self.witness[0] != MANIFEST:
            raise BikeforgeError(
                f"{self.store.url} is unfinished: it has no {table} table, or that is incomplete "
                "or stale. Run `bikeforge build` on it."
            )
        hint = self.lacks_labels if table == "labels" else ""
        raise BikeforgeError(f"No table {table!r}. The tables are {', '.join(self.files)}.{hint}")

    @contextmanager
    def open(self, table: str, index: int) -> Iterator[Shard]:
        name, store = self._files_of(table)[index][0], self.store
        try:
            with store.open(name) as stream:
                shard = Shard(stream, store.is_local)
                self._check_unchanged()
                yield shard
        except (OSError, pa.ArrowInvalid) as error:
            self._check_unchanged()
            raise DamagedError(
                f"{store.url}/{name} cannot be read ({error}). Run `bikeforge verify`, then build."
            ) from error

    def _check_unchanged(self) -> None:
        name, info = self.witness
        if self.store.info(name) != info:
            raise BikeforgeError(f"{self.store.url} was rebuilt while being read. Load it again.")


def _by_table(files: Iterable[tuple[str, dict[str, Any]]]) -> dict[str, list[tuple[str, int]]]:
    tables = defaultdict(list)
    for name, file in files:
        if "rows" in file:
            tables[name.partition("/")[0]].append((name, file["rows"]))
    return dict(tables)
