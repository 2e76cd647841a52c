"""Reads text files and sheets as named columns of text, and gives each column its type."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from functools import reduce
from itertools import batched, islice, zip_longest
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.csv
import python_calamine as calamine

from .layout import NUMBER, Layout, Rows, index_columns
from .writing import CSV_FORMULA_START, pc

SAMPLE_ROWS = 200  # the layout of a file is decided from its first rows
BLOCK_ROWS, BLOCK_BYTES = 2000, 2**21
_IDENTIFIER = r"(?i:(^|[\W_])(id|sku|code|name|version|part|ref|serial))$|[a-z]I[dD]$"
_WHOLE = r"^(0|-?[1-9]\d{0,17})(\.0)?$"
_SPACED_NUMBERS = r"[-+.\deEnaif]+( +[-+.\deEnaif]+)+"
_NOT_A_QUANTITY = r"^(-?0[\dxX]|\+\d+$|\d{19,}$)"  # 007, a telephone number, a long serial


def text_cells(path: Path) -> Iterator[pa.Table]:
    with io.TextIOWrapper(pa.input_stream(path), "utf-8-sig", newline="") as file:
        lines = list(islice(file, SAMPLE_ROWS))
    splits = {mark: list(_split(lines, mark)) for mark in "\t;,"}
    separator = max(splits, key=lambda mark: _full_rows(splits[mark]))
    last = "".join(lines).rstrip().rpartition("\n")[2].strip()
    if _full_rows(splits[separator]) < 2 and re.fullmatch(_SPACED_NUMBERS, last):
        separator = " "
    sample = list(_split(lines, separator))
    if separator == " ":  # as NumPy writes a header
        sample = [r[1:] if r[:1] == ["#"] and len(r) == len(sample[-1]) + 1 else r for r in sample]
    layout = Layout(sample, commas_are_decimal=separator == ";")
    rows = _split(lines, separator)
    list(islice(rows, layout.first_row))
    title_lines, width = rows.line_num, len(next(filter(None, rows), ()))

    def blocks() -> Iterator[pa.Table]:
        done, names = 0, list(map(str, range(width)))
        # Arrow is many times quicker, but stops at a ragged row and keeps a quote after a space.
        if width and f'{separator} "' not in "".join(lines):
            with suppress(pa.ArrowInvalid):
                for batch in pyarrow.csv.open_csv(
                    path,
                    pyarrow.csv.ReadOptions(
                        skip_rows=title_lines, column_names=names, block_size=BLOCK_BYTES
                    ),
                    pyarrow.csv.ParseOptions(delimiter=separator, newlines_in_values=True),
                    pyarrow.csv.ConvertOptions(
                        column_types=dict.fromkeys(names, pa.string()),
                        null_values=[""],
                        strings_can_be_null=True,
                    ),
                ):
                    yield pa.table(batch)
                    done += len(batch)
                return
        with io.TextIOWrapper(pa.input_stream(path), "utf-8-sig", newline="") as file:
            rest = islice(
                filter(None, _split(islice(file, title_lines, None), separator)), done, None
            )
            yield from _blocks(row for row in rest if len(row) > 1 or row[0].strip())

    return _named(blocks(), layout)


def sheet_cells(path: Path) -> Iterator[pa.Table]:
    with calamine.CalamineWorkbook.from_path(path) as book:
        sheets = [
            book.get_sheet_by_name(sheet.name, load_merged_cells=False)
            for sheet in book.sheets_metadata
            if sheet.visible == calamine.SheetVisibleEnum.Visible
        ]
    widest = max((sheet.width for sheet in sheets), default=0)
    tables = [sheet for sheet in sheets if sheet.width == widest and sheet.height]
    if len(tables) > 1:
        names = ", ".join(repr(sheet.name) for sheet in tables)
        raise ValueError(f"the sheets {names} could each be the table. Keep only one.")
    rows = [list(map(_as_text, row)) for sheet in tables for row in sheet.to_python()]
    layout = Layout(rows[:SAMPLE_ROWS], commas_are_decimal=False)
    return _named(_blocks(rows[layout.first_row :]), layout)


def typed(name: str, cells: pa.ChunkedArray, keep_codes: bool) -> pa.ChunkedArray:
    """The column as whole numbers, numbers or flags if all its cells are, and else as it was."""
    if cells.null_count == len(cells):
        return pa.chunked_array([pa.nulls(len(cells))])
    if _is_identifier(name):
        is_whole = pc.all(pc.match_substring_regex(cells, _WHOLE)).as_py()
        return cast(cells, pa.int64()) if is_whole else cells
    if not (keep_codes and pc.any(pc.match_substring_regex(cells, _NOT_A_QUANTITY)).as_py()):
        for kind in (pa.int64(), pa.float64(), pa.bool_()):
            with suppress(pa.ArrowInvalid):
                cells[:8].cast(kind)  # a cast that fails is slow
                return cells.cast(kind)
    return cells


def cast(cells: pa.ChunkedArray, kind: pa.DataType) -> pa.ChunkedArray:
    """A spreadsheet, or a gap in the column, turns the id 7 into 7.0."""
    return (pc.replace_substring_regex(cells, r"\.0$", "") if kind == pa.int64() else cells).cast(
        kind
    )


def _named(blocks: Iterable[pa.Table], layout: Layout) -> Iterator[pa.Table]:
    """An empty row is a gap if the others have labels or none follows. Else it was a row of NaN."""
    names = [re.sub(f"^'({CSV_FORMULA_START})", r"\1", name) for name in layout.names.values()]
    labelled = any(_is_identifier(name) or name.lower() == "condition" for name in names)
    rows, first_gap = 0, None
    for block in blocks:
        columns = dict(enumerate(map(_tidy, block.columns)))
        for position in columns.keys() - layout.names.keys():
            if stray := columns[position].drop_null():
                raise ValueError(
                    f"the value {stray[0].as_py()!r} is in column {position + 1}, which has no "
                    "name. Name the column, or look for a stray separator in that row."
                )
        kept = [columns.get(n, pa.nulls(len(block), pa.string())) for n in layout.names]
        if layout.decimal_mark == ",":
            kept = [
                c if _is_identifier(n) else _points(c) for n, c in zip(names, kept, strict=True)
            ]
        table = pa.table(kept, names)
        if all(column.null_count for column in kept):
            filled = reduce(pc.or_, (c.is_valid() for c in kept))
            table = table.filter(filled)
            if first_gap is None and not labelled and len(table) < len(block):
                first_gap = rows + filled.to_pylist().index(False)
        rows += len(table)
        if first_gap is not None and rows > first_gap:
            raise ValueError(
                f"row {first_gap + 1} (the first below any header is row 1) is empty or NaN. "
                "Fill it in, or delete it if it is only a gap."
            )
        yield table


def _tidy(cells: pa.ChunkedArray) -> pa.ChunkedArray:
    """Without spaces around values, or the apostrophe that guards a formula."""
    text = b"".join(chunk.buffers()[2] or b"" for chunk in cells.chunks)
    if text.isascii() and not any(mark in text for mark in b" \t'"):
        return cells
    cells = pc.replace_substring_regex(
        pc.utf8_trim_whitespace(cells), f"^'({CSV_FORMULA_START})", r"\1"
    )
    return pc.if_else(pc.equal(cells, ""), None, cells)


def _points(cells: pa.ChunkedArray) -> pa.ChunkedArray:
    if unclear := cells.filter(pc.match_substring_regex(cells, r"^[+-]?\d*\.\d+([eE][+-]?\d+)?$")):
        raise ValueError(
            f"it has decimal commas, so {unclear[0].as_py()!r} is ambiguous. Use one decimal "
            "mark, and no thousands marks."
        )
    return pc.if_else(
        pc.match_substring_regex(cells, NUMBER[","]),
        pc.replace_substring_regex(cells, ",", "."),
        cells,
    )


def _is_identifier(name: str) -> bool:
    return bool(index_columns([name]) or re.search(_IDENTIFIER, name))


def _blocks(rows: Iterable[Sequence[str]]) -> Iterator[pa.Table]:
    for block in batched(rows, BLOCK_ROWS, strict=False):
        columns = ([cell or None for cell in column] for column in zip_longest(*block))
        yield pa.table({str(n): pa.array(cells, pa.string()) for n, cells in enumerate(columns)})


def _split(lines: Iterable[str], separator: str) -> Any:
    return csv.reader(lines, delimiter=separator, skipinitialspace=True)


def _as_text(cell: object) -> str:
    return str(int(cell) if isinstance(cell, float) and cell.is_integer() else cell)


def _full_rows(rows: Rows) -> int:
    """How many rows a separator splits to the commonest width, if it splits them at all."""
    return max(Counter(len(row) for row in rows if len(row) > 1).values(), default=0)
