"""Writes a table in the format that its path names. Users' text never becomes a formula."""

from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path
from typing import Any, TextIO

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute
import pyarrow.parquet as pq

from ..errors import BikeforgeError
from ..outputs import Input, check_output, draft_of
from .typeset import as_latex, as_markdown

CSV_FORMULA_START = r"[=+\-@]"
EXCEL_ROWS = 1_048_575
EXCEL_DIGITS = 15

pc: Any = pyarrow.compute  # its functions are made on import, so they have no declared types

type Chunk = pa.Table | pd.DataFrame


def check_table_output(path: Path, inputs: Iterable[Input] = (), *, exact: bool = False) -> None:
    """Like `check_output`, and the name must be that of a format: if `exact`, one that does not
    round, as data that will be read again needs."""
    suffixes = WRITTEN_SUFFIXES if exact else tuple(_WRITERS)
    if path.suffix.lower() not in suffixes:
        raise BikeforgeError(f"Cannot write {path}: use one of {', '.join(suffixes)}.")
    check_output(path, inputs)


def write_table(table: Chunk, path: Path | str) -> None:
    """Write CSV, TSV, parquet, `.xlsx`, `.npy`, `.md` or `.tex`, without a DataFrame's index."""
    write_chunks([table], path)


def write_chunks(chunks: Iterable[Chunk], path: Path | str) -> None:
    """Write a table piece by piece. On any error, a file already at `path` is left as it was."""
    check_table_output(path := Path(path))
    tables = map(_arrow, chunks)
    first = next(tables)
    with draft_of(path) as draft:
        _WRITERS[draft.suffix](first.schema, chain([first], tables), draft)


def print_chunks(
    chunks: Iterable[Chunk], file: TextIO, separator: str = ",", float_format: str | None = None
) -> None:
    """As CSV. `float_format` leaves the first column whole, since it may hold ids."""

    def guarded(cells: Any) -> Any:
        if cells.type not in (pa.string(), pa.large_string(), pa.string_view()):
            return cells
        return pc.replace_substring_regex(
            cells.cast(pa.string()), f"^({CSV_FORMULA_START})", r"'\1"
        )

    for number, table in enumerate(_plain(_arrow(chunk)) for chunk in chunks):
        names = guarded(pa.array(table.column_names)).to_pylist()
        rows = pa.table([*map(guarded, table.columns)], names).to_pandas(integer_object_nulls=True)
        rows = rows.astype({names[0]: object}) if float_format else rows
        rows.to_csv(file, sep=separator, index=False, header=not number, float_format=float_format)


def _arrow(chunk: Chunk) -> pa.Table:
    if isinstance(chunk, pd.DataFrame):
        return pa.Table.from_pandas(chunk, preserve_index=False).replace_schema_metadata()
    return chunk


def _plain(table: pa.Table) -> pa.Table:
    """With text in place of what no cell can hold, such as a list or a time zone."""
    for position, field in enumerate(table.schema):
        kind = field.type
        if pa.types.is_nested(kind) or pa.types.is_binary(kind) or getattr(kind, "tz", None):
            cells = [None if it is None else str(it) for it in table[position].to_pylist()]
            table = table.set_column(position, field.name, pa.array(cells, pa.string()))
    return table


def _write_parquet(schema: pa.Schema, tables: Iterator[pa.Table], path: Path) -> None:
    with pq.ParquetWriter(path, schema, compression="zstd") as writer:
        for table in tables:
            writer.write_table(table.cast(schema))


def _write_text(schema: pa.Schema, tables: Iterator[pa.Table], path: Path) -> None:
    with path.open("w", encoding="utf-8", newline="") as file:
        print_chunks(tables, file, "\t" if path.suffix == ".tsv" else ",")


def _write_sheet(schema: pa.Schema, tables: Iterator[pa.Table], path: Path) -> None:
    from openpyxl import Workbook  # slow to import, and few tables are sheets
    from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE, WriteOnlyCell

    kept: list[pa.Table] = []
    for table in tables:
        kept.append(_plain(table))
        if sum(part.num_rows for part in kept) > EXCEL_ROWS:
            raise BikeforgeError(f"Excel holds at most {EXCEL_ROWS:,} rows. Write parquet or CSV.")
    book = Workbook(write_only=True)
    sheet = book.create_sheet()

    def cell(value: Any) -> Any:
        if isinstance(value, int) and abs(value) >= 10**EXCEL_DIGITS:
            value = str(value)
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


def _write_typeset(schema: pa.Schema, tables: Iterator[pa.Table], path: Path) -> None:
    typeset = as_markdown if path.suffix == ".md" else as_latex
    path.write_text(typeset(pa.concat_tables(it.cast(schema) for it in tables)), "utf-8")


_EXACT_WRITERS = {
    ".csv": _write_text,
    ".tsv": _write_text,
    ".parquet": _write_parquet,
    ".xlsx": _write_sheet,
    ".npy": _write_npy,
}
_WRITERS = _EXACT_WRITERS | {".md": _write_typeset, ".tex": _write_typeset}
WRITTEN_SUFFIXES = tuple(_EXACT_WRITERS)
