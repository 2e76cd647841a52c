"""Writes a table in the format that its path names. Users' text never becomes a formula."""

from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from ..errors import BikeforgeError
from ..outputs import draft_of

CSV_FORMULA_START = r"[=+\-@]"
EXCEL_ROWS = 1_048_575


def write_table(table: pa.Table | pd.DataFrame, path: Path | str) -> None:
    """Write CSV, TSV, parquet, `.xlsx` or `.npy`. A DataFrame's index is left out."""
    write_chunks([table], path)


def write_chunks(chunks: Iterable[pa.Table | pd.DataFrame], path: Path | str) -> None:
    """Write a table piece by piece. On any error, a file already at `path` is left as it was."""
    path = Path(path)
    writer = _WRITERS.get(path.suffix.lower())
    if writer is None:
        raise BikeforgeError(f"Cannot write {path}: use one of {', '.join(_WRITERS)}.")
    tables = (
        pa.Table.from_pandas(chunk, preserve_index=False)
        if isinstance(chunk, pd.DataFrame)
        else chunk
        for chunk in chunks
    )
    first = next(tables)
    with draft_of(path) as draft:
        writer(first.schema, chain([first], tables), draft)


def _write_parquet(schema: pa.Schema, tables: Iterator[pa.Table], path: Path) -> None:
    with pq.ParquetWriter(path, schema, compression="zstd") as writer:
        for table in tables:
            writer.write_table(table.cast(schema))


def _write_text(schema: pa.Schema, tables: Iterator[pa.Table], path: Path) -> None:
    separator = "\t" if path.suffix == ".tsv" else ","
    formula = f"^({CSV_FORMULA_START})"
    header = pd.Index(schema.names).str.replace(formula, r"'\1", regex=True).tolist()
    with path.open("w", encoding="utf-8", newline="") as file:
        for number, table in enumerate(tables):
            rows = table.to_pandas().replace(formula, r"'\1", regex=True)
            rows.to_csv(file, sep=separator, index=False, header=False if number else header)


def _write_sheet(schema: pa.Schema, tables: Iterator[pa.Table], path: Path) -> None:
    from openpyxl import Workbook  # slow to import, and few tables are sheets
    from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE, WriteOnlyCell

    kept: list[pa.Table] = []
    for table in tables:
        kept.append(table)
        if sum(part.num_rows for part in kept) > EXCEL_ROWS:
            raise BikeforgeError(f"Excel holds at most {EXCEL_ROWS:,} rows. Write parquet or CSV.")
    book = Workbook(write_only=True)
    sheet = book.create_sheet()

    def cell(value: Any) -> Any:
        if not isinstance(value, str):
            return value
        text = WriteOnlyCell(sheet, ILLEGAL_CHARACTERS_RE.sub("\ufffd", value))
        text.data_type = "s"
        return text

    sheet.append([cell(name) for name in schema.names])
    for batch in (batch for table in kept for batch in table.to_batches(1000)):
        for row in batch.to_pylist():
            sheet.append([cell(value) for value in row.values()])
    book.save(path)


def _write_npy(schema: pa.Schema, tables: Iterator[pa.Table], path: Path) -> None:
    for field in schema:
        if not pa.types.is_primitive(field.type):
            raise BikeforgeError(
                f"A .npy file holds only numbers, and {field.name!r} is not. Write parquet or CSV."
            )
    np.save(path, np.concatenate([table.to_pandas().to_numpy(float) for table in tables]))


_WRITERS = {
    ".csv": _write_text,
    ".tsv": _write_text,
    ".parquet": _write_parquet,
    ".xlsx": _write_sheet,
    ".npy": _write_npy,
}
