"""Reads users' tables, of any format and length."""

import csv
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain, islice
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

import pandas as pd
import pyarrow as pa
from python_calamine import CalamineError

from ..errors import BikeforgeError
from ..folders import SHARD_SUFFIXES
from .binary import common_type, npy_tables, npz_tables, parquet_tables, tensor_tables
from .cells import cast, sheet_cells, text_cells, typed
from .layout import INDEX, index_columns

CHUNK_ROWS = 20_000
_READERS = {
    **dict.fromkeys((".csv", ".tsv", ".txt", ".gz", ".bz2", ".zst"), text_cells),
    **dict.fromkeys((".xlsx", ".xlsm", ".xls", ".ods"), sheet_cells),
    **dict.fromkeys(SHARD_SUFFIXES, parquet_tables),
    ".npy": npy_tables,
    ".npz": npz_tables,
    **dict.fromkeys((".pt", ".pth"), tensor_tables),
}
TABLE_SUFFIXES = tuple(_READERS)
_FAULTS = (ValueError, OSError, EOFError, csv.Error, BadZipFile, CalamineError, pa.ArrowException)

type Chooser = Callable[[tuple[str, ...]], Sequence[str]]


def read_table(path: Path | str) -> pd.DataFrame:
    """A table with its numbers and flags typed, whatever its separator, decimal mark and title.

    A column with no name becomes the index. Columns of a file with no header are named
    "0", "1" and so on. A column with a cell that is no number stays text.
    """
    return pd.concat(read_chunks(path))


def read_chunks(path: Path | str, carried: Chooser = lambda names: ()) -> Iterator[pd.DataFrame]:
    """The table of `read_table` in pieces, so that memory does not grow with the file.

    `carried` picks, from the columns' names, those that are only passed on. They and the index
    get a `pd.ArrowDtype` that is the same in every piece, and codes such as 007 stay text.
    """
    path = Path(path)
    if not path.exists():
        raise BikeforgeError(f"{path} does not exist.")
    reader = parquet_tables if path.is_dir() else _READERS.get(path.suffix.lower())
    if reader is None:
        raise BikeforgeError(f"{path} is not a table: use one of {', '.join(TABLE_SUFFIXES)}.")
    try:
        yield from _frames(path, reader, carried)
    except UnicodeDecodeError as error:
        raise BikeforgeError(f"{path} is not UTF-8 text. Save it as 'CSV UTF-8'.") from error
    except _FAULTS as error:
        raise BikeforgeError(f"Cannot read {path}: {str(error).strip()}") from error


def regrouped(tables: Iterable[pa.Table]) -> Iterator[pa.Table]:
    """In pieces of `CHUNK_ROWS`, since each piece has a fixed cost."""
    held, rows = [], 0
    for table in tables:
        held.append(table)
        rows += len(table)
        while rows >= CHUNK_ROWS:
            whole = pa.concat_tables(held)
            yield whole[:CHUNK_ROWS]
            held, rows = [whole[CHUNK_ROWS:]], rows - CHUNK_ROWS
    if rows:
        yield pa.concat_tables(held)


def _frames(
    path: Path, reader: Callable[[Path], Iterator[pa.Table]], carried: Chooser
) -> Iterator[pd.DataFrame]:
    pieces = map(_with_one_index, regrouped(reader(path)))
    if (first := next(pieces, None)) is None:
        raise ValueError("it holds no rows.")
    names = tuple(name for name in first.column_names if name != INDEX)
    kept = {*carried(names), INDEX} & {*first.column_names}
    is_text = reader in (text_cells, sheet_cells)
    kinds: dict[str, set[pa.DataType]] = {name: set() for name in kept if is_text}
    if kinds:  # the last row may be the first that is no number, so it takes a pass of its own
        more = map(_with_one_index, regrouped(reader(path))) if len(first) == CHUNK_ROWS else ()
        for piece in chain([first], islice(more, 1, None)):
            for name, found in kinds.items():
                found.add(typed(name, piece[name], keep_codes=True).type)

    def series(name: str, column: pa.ChunkedArray) -> Any:
        if name in kinds:
            column = cast(column, common_type(kinds[name] - {pa.null()} or {pa.string()}))
        if name in kept:
            return pd.arrays.ArrowExtensionArray(column)
        return (typed(name, column, keep_codes=False) if is_text else column).to_numpy()

    start = 0
    for piece in chain([first], pieces):
        columns = {name: series(name, piece[name]) for name in piece.column_names}
        index = columns.pop(INDEX, range(start, start + len(piece)))
        yield pd.DataFrame(columns, pd.Index(index), copy=False)
        start += len(piece)


def _with_one_index(table: pa.Table) -> pa.Table:
    indices = index_columns(table.column_names)
    others = table.select([n for n in range(table.num_columns) if n not in indices])
    return others.append_column(INDEX, table.column(indices[-1])) if indices else others
