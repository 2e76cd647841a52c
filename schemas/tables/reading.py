"""Reads users' tables: CSV, TSV, parquet, Excel and `.npy`."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import python_calamine

from ..errors import BikeforgeError
from .writing import CSV_FORMULA_START

CHUNK_ROWS = 20_000
SAMPLE_ROWS = 200  # the layout of a file is decided from its first rows

_NUMBER = {
    mark: re.compile(rf"[+-]?(\d+[{mark}]?\d*|[{mark}]\d+)(e[+-]?\d+)?", re.IGNORECASE)
    for mark in ".,"
}
_MAYBE_THOUSANDS = re.compile(r"[+-]?[1-9]\d{0,2},\d{3}")
_WORDS = {"true": True, "false": False, "": np.nan, "nan": np.nan}
_ESCAPED_FORMULA = re.compile(f"^'(?={CSV_FORMULA_START})")


def read_table(path: Path | str) -> pd.DataFrame:
    """A table with its numbers and flags typed, whatever its separator, decimal mark and title.

    A column with no name becomes the index. Columns of a file with no header are named
    "0", "1" and so on. A cell that is no number stays text, and an empty one is NaN.
    """
    return pd.concat(read_chunks(path))


def read_chunks(path: Path | str) -> Iterator[pd.DataFrame]:
    """The table of `read_table` in pieces, so that memory does not grow with the file."""
    path = Path(path)
    if not path.exists():
        raise BikeforgeError(f"{path} does not exist.")
    reader = _parquet_chunks if path.is_dir() else _READERS.get(path.suffix.lower())
    if reader is None:
        raise BikeforgeError(f"{path} is not a table: use one of {', '.join(TABLE_SUFFIXES)}.")
    rows = 0
    try:
        for chunk in reader(path):
            if isinstance(chunk.index, pd.RangeIndex):
                chunk.index = pd.RangeIndex(rows, rows + len(chunk))
            rows += len(chunk)
            if len(chunk):
                yield chunk
    except UnicodeDecodeError as error:
        raise BikeforgeError(f"{path} is not UTF-8 text. Save it as 'CSV UTF-8'.") from error
    except (ValueError, EOFError, csv.Error, python_calamine.CalamineError) as error:
        raise BikeforgeError(f"Cannot read {path}: {str(error).strip()}") from error
    if not rows:
        raise BikeforgeError(f"{path} holds no rows.")


def _parquet_chunks(path: Path) -> Iterator[pd.DataFrame]:
    for file in sorted(path.glob("*.parquet")) if path.is_dir() else [path]:
        with pq.ParquetFile(file) as parquet:
            for batch in parquet.iter_batches(CHUNK_ROWS):
                yield pa.Table.from_batches([batch]).to_pandas().rename(columns=str)


def _npy_chunks(path: Path) -> Iterator[pd.DataFrame]:
    array = np.lib.format.open_memmap(path, mode="r")
    if array.ndim not in (1, 2):
        raise ValueError(f"its shape is {array.shape}; reshape it to rows by columns.")
    for start in range(0, len(array), CHUNK_ROWS):
        rows = array[start : start + CHUNK_ROWS]
        yield pd.DataFrame(np.array(rows, rows.dtype.newbyteorder("="))).rename(columns=str)


def _text_chunks(path: Path) -> Iterator[pd.DataFrame]:
    with path.open(encoding="utf-8-sig") as file:
        lines = list(islice(file, SAMPLE_ROWS))
        splits = {
            mark: list(csv.reader(lines, delimiter=mark, skipinitialspace=True)) for mark in "\t;,"
        }
        separator = max(splits, key=lambda mark: _full_rows(splits[mark]))
        sample = splits[separator]
        if not any(map(_filled, sample)):
            return
        layout = _Layout(sample, commas_are_decimal=separator == ";")
        file.seek(0)
        for _ in islice(csv.reader(file, delimiter=separator), layout.first_row):
            pass
        # One spare column catches rows that are too long, which pandas would cut without a word.
        columns = range(max(map(len, sample)) + 1)
        yield from map(
            layout.typed,
            pd.read_csv(
                file,
                sep=separator,
                decimal=layout.decimal_mark,
                names=columns,
                skipinitialspace=True,
                keep_default_na=False,
                na_values=[""],
                float_precision="round_trip",
                low_memory=False,
                chunksize=CHUNK_ROWS,
            ),
        )


def _sheet_chunks(path: Path) -> Iterator[pd.DataFrame]:
    with python_calamine.CalamineWorkbook.from_path(path) as book:
        sheets = [
            book.get_sheet_by_name(name, load_merged_cells=False) for name in book.sheet_names
        ]
    widest = max(sheet.width for sheet in sheets)
    tables = [sheet for sheet in sheets if sheet.width == widest and sheet.height]
    if len(tables) > 1:
        names = ", ".join(repr(sheet.name) for sheet in tables)
        raise ValueError(f"the sheets {names} could each be the table. Keep only one.")
    for sheet in tables:
        rows = sheet.to_python()
        sample = [[_as_text(cell) for cell in row] for row in rows[:SAMPLE_ROWS]]
        layout = _Layout(sample, commas_are_decimal=False)
        yield layout.typed(pd.DataFrame(rows[layout.first_row :], columns=range(widest)))


_READERS = {
    **dict.fromkeys((".csv", ".tsv", ".txt"), _text_chunks),
    **dict.fromkeys((".xlsx", ".xlsm", ".xls", ".ods"), _sheet_chunks),
    ".parquet": _parquet_chunks,
    ".npy": _npy_chunks,
}
TABLE_SUFFIXES = tuple(_READERS)


def _as_text(cell: object) -> str:
    return str(int(cell) if isinstance(cell, float) and cell.is_integer() else cell)


def _filled(row: Iterable[str]) -> int:
    return sum(bool(cell.strip()) for cell in row)


def _full_rows(rows: Sequence[Sequence[str]]) -> int:
    """How many rows a separator splits to the commonest width, if it splits them at all."""
    return max(Counter(len(row) for row in rows if len(row) > 1).values(), default=0)


class _Layout:
    """Where the header and the data of a text file or sheet are, and how numbers are written."""

    def __init__(self, sample: Sequence[Sequence[str]], commas_are_decimal: bool) -> None:
        rows = [[cell.strip() for cell in row] for row in sample]
        cells = [cell for row in rows for cell in row]
        commas = sum(
            "," in cell
            and bool(_NUMBER[","].fullmatch(cell))
            and (commas_are_decimal or not _MAYBE_THOUSANDS.fullmatch(cell))
            for cell in cells
        )
        points = sum("." in cell and bool(_NUMBER["."].fullmatch(cell)) for cell in cells)
        self.decimal_mark = "," if commas > points else "."

        used = sorted({column for row in rows for column, cell in enumerate(row) if cell})
        if not used:
            raise ValueError("it holds no rows.")
        # A title fills few cells. A header may leave only the index column's name empty.
        sizes = [_filled(row[used[0] + 1 :]) + 1 if any(row) else 0 for row in rows]
        top = next(number for number, size in enumerate(sizes) if size >= 0.75 * max(sizes))
        self.names = {column: name for column, name in enumerate(rows[top]) if name}
        self.first_row = top + 1

        names = list(self.names.values())
        numbered = names == [str(number) for number in range(len(names))]
        values = sum(not isinstance(self._value(name), str) for name in names)
        if values > len(names) / 2 and not numbered:
            if any(row and row[0][:1] not in ("", "#") for row in rows[:top]):
                raise ValueError(
                    f"row {top + 1} has {sizes[top]} values, but no header above it is that wide. "
                    "If commas are decimal marks, separate the columns with semicolons."
                )
            self.names = {column: str(number) for number, column in enumerate(used)}
            self.first_row = top
        if repeated := [name for name, count in Counter(self.names.values()).items() if count > 1]:
            raise ValueError(f"the header has the column {repeated[0]!r} more than once.")
        self.names = {column: name for column, name in self.names.items() if name != "Unnamed: 0"}
        data = [row for row in rows[self.first_row :] if any(row)]
        always_filled = (
            column
            for column in range(len(rows[top]))
            if column not in self.names and all(any(row[column : column + 1]) for row in data)
        )
        self.index_column = next(always_filled, None)

    def typed(self, cells: pd.DataFrame) -> pd.DataFrame:
        for column in cells.select_dtypes(["object", "string"]):
            cells[column] = cells[column].map(self._value)
        cells = cells.dropna(how="all").reset_index(drop=True).infer_objects()
        if self.index_column is not None:
            cells = cells.set_index(self.index_column).rename_axis(None)
        for column, values in cells.items():
            if column not in self.names and (stray := values.dropna().tolist()):
                raise ValueError(
                    f"the value {stray[0]!r} is in column {int(str(column)) + 1}, which has no "
                    "name. Name the column, or look for a stray separator in that row."
                )
        return cells[list(self.names)].set_axis(list(self.names.values()), axis=1)

    def _value(self, cell: Any) -> Any:
        if not isinstance(cell, str):
            return cell
        text = cell.strip()
        if _NUMBER[self.decimal_mark].fullmatch(text):
            return int(text) if text.isdecimal() else float(text.replace(",", "."))
        if _NUMBER["."].fullmatch(text):
            raise ValueError(
                f"it has decimal commas, so {text!r} is ambiguous. Use one decimal mark, and no "
                "thousands marks."
            )
        return _WORDS.get(text.lower(), _ESCAPED_FORMULA.sub("", text))
