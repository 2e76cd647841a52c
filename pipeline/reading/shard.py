"""One parquet file of a table, with every page checked as it is read."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from numpy.typing import NDArray

from .pages import CheckedFile, RemoteFile

# A local file with so few columns has large pages, for which checking them ourselves pays.
_FEW_COLUMNS = 8


class Shard:
    def __init__(self, stream: Any, is_local: bool) -> None:
        self._remote = None if is_local else RemoteFile(stream)
        source = stream if is_local else pa.PythonFile(self._remote, "r")
        self.file = pq.ParquetFile(source, pre_buffer=False, page_checksum_verification=True)
        self._is_checked = is_local and self.file.metadata.num_columns <= _FEW_COLUMNS
        if self._is_checked:
            source = pa.PythonFile(CheckedFile(stream), "r")
            self.file = pq.ParquetFile(source, metadata=self.file.metadata, pre_buffer=False)

    def batches(self, size: int, columns: list[str]) -> Iterator[pa.RecordBatch]:
        if self._is_checked and len(columns) > 2:
            return self._batches_by_column(size, columns)
        self._expect(columns)
        is_native = not (self._remote or self._is_checked)
        return self.file.iter_batches(size, None, self._projection(columns), is_native)

    def read(self, columns: list[str], rows: NDArray[np.int64] | None) -> pa.Table:
        """All rows, or the ascending `rows`, decoding only the row groups that hold them."""
        groups = range(self.file.num_row_groups)
        self._expect(columns)
        if rows is None or len(rows) == self.file.metadata.num_rows:
            return self.file.read(self._projection(columns), use_threads=False)
        starts = np.cumsum([0, *(self.file.metadata.row_group(group).num_rows for group in groups)])
        return pa.concat_tables(
            _taken(self.file.read_row_group(group, columns, False), found - starts[group])
            for group, found in enumerate(np.split(rows, rows.searchsorted(starts[1:-1])))
            if len(found)
        )

    def row_size(self, columns: list[str]) -> tuple[float, int]:
        """About how many bytes a row of `columns` takes, and how many rows a row group has."""
        rows, chunks = self.file.metadata.row_group(0).num_rows, self._chunks(columns, 0)
        return sum(max(c.total_uncompressed_size, 4 * c.num_values) for c in chunks) / rows, rows

    def _batches_by_column(self, size: int, columns: list[str]) -> Iterator[pa.RecordBatch]:
        stored = self.file.schema_arrow
        schema = pa.schema(map(stored.field, columns), stored.metadata)
        streams = [self.file.iter_batches(size, None, [name], False) for name in columns]
        with ThreadPoolExecutor(pa.cpu_count()) as pool:
            while (pieces := list(pool.map(_next_column, streams)))[0] is not None:
                yield pa.record_batch(pieces, schema=schema)

    def _expect(self, columns: list[str]) -> None:
        if self._remote:
            for group in range(self.file.num_row_groups):
                for chunk in self._chunks(columns, group)[1:]:  # so a request spans one group
                    start = chunk.dictionary_page_offset or chunk.data_page_offset
                    self._remote.expected[start] = start + chunk.total_compressed_size

    def _chunks(self, columns: list[str], index: int) -> list[Any]:
        group, paths = self.file.metadata.row_group(index), tuple(f"{name}." for name in columns)
        chunks = map(group.column, range(group.num_columns))
        return [chunk for chunk in chunks if f"{chunk.path_in_schema}.".startswith(paths)]

    def _projection(self, columns: list[str]) -> list[str] | None:
        return None if len(columns) == self.file.metadata.num_columns else columns


def _next_column(stream: Iterator[pa.RecordBatch]) -> pa.Array | None:
    return next((batch[0] for batch in stream), None)


def _taken(table: pa.Table, ascending: NDArray[np.int64]) -> pa.Table:
    return table if len(ascending) == len(table) else table.take(ascending)
