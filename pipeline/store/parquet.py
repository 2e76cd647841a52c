"""How the dataset's parquet files are written and read back."""

from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

# PNG bytes and embeddings do not compress, and text or vectors are not worth a dictionary.
_INCOMPRESSIBLE = {"image", "embedding"}
_BULKY = _INCOMPRESSIBLE | {"xml", "svg"}


def write_parquet(path: Path, row_groups: Iterable[pa.Table]) -> None:
    """Write each table as one row group, holding only one in memory."""
    row_groups = iter(row_groups)
    first = next(row_groups)
    names = first.column_names
    light = [name for name in names if name not in _BULKY]
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_suffix(".partial")  # whatever is called *.parquet is whole
    by_column: dict[str, Any] = {
        "compression": {name: "zstd" for name in names if name not in _INCOMPRESSIBLE},
        "use_dictionary": light,
        "write_statistics": light,
    }
    with pq.ParquetWriter(
        partial, first.schema, write_page_index=True, write_page_checksum=True, **by_column
    ) as writer:
        for table in chain([first], row_groups):
            writer.write_table(table)
    partial.rename(path)


def read_batches(path: Path, rows: int, columns: list[str] | None = None) -> Iterator[pa.Table]:
    with pq.ParquetFile(path, pre_buffer=False) as file:
        for batch in file.iter_batches(rows, columns=columns, use_threads=False):
            yield pa.Table.from_batches([batch])
