"""Finds the header, the index and the decimal mark among the first rows of text or a sheet."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise

INDEX = ""  # the name of a column of row labels that the file does not name
NUMBER = {mark: rf"^[+-]?(\d+[{mark}]?\d*|[{mark}]\d+)([eE][+-]?\d+)?$" for mark in ".,"}
_MAYBE_THOUSANDS = r"[+-]?[1-9]\d{0,2},\d{3}$"
_WRITTEN_INDEX = r"Unnamed: \d+(\.\d+)?$|__index_level_\d+__$|__null_dask_index__$"
_VALUE_WORDS = ("true", "false", "nan", "inf", "-inf")

type Rows = Sequence[Sequence[str]]


def index_columns(names: Sequence[str]) -> list[int]:
    """Each trip through pandas adds an index in front, so the last is the rows' own."""
    return [n for n, name in enumerate(names) if name == INDEX or re.match(_WRITTEN_INDEX, name)]


class Layout:
    def __init__(self, sample: Rows, commas_are_decimal: bool) -> None:
        rows = [[cell.strip() for cell in row] for row in sample]
        used = sorted({column for row in rows for column, cell in enumerate(row) if cell})
        if not used:
            raise ValueError("it holds no rows.")
        self.decimal_mark = _decimal_mark(rows, commas_are_decimal)
        # A title fills few cells. A header may leave only the index column's name empty.
        sizes = [sum(map(bool, row[used[0] + 1 :])) + 1 if any(row) else 0 for row in rows]
        top = next(number for number, size in enumerate(sizes) if size >= 0.75 * max(sizes))
        below = [row for row in rows[top + 1 :] if any(row)]
        if self._is_header([cell for cell in rows[top] if cell], below):
            self.names = {column: name for column, name in enumerate(rows[top]) if name}
            self.first_row = top + 1
            if repeated := [name for name, n in Counter(self.names.values()).items() if n > 1]:
                raise ValueError(f"the header has the column {repeated[0]!r} more than once.")
            for column in set(range(len(rows[top]))) - set(self.names):
                if all(any(row[column : column + 1]) for row in below):
                    self.names = {column: INDEX} | self.names
                    break
        elif any(row and row[0][:1] not in ("", "#") for row in rows[:top]):
            raise ValueError(
                f"row {top + 1} has {sizes[top]} values, but no header above it is that wide. "
                "If commas are decimal marks, separate the columns with semicolons."
            )
        else:
            self.names = {column: str(number) for number, column in enumerate(used)}
            # A row of NaN may be written as nothing but separators.
            gaps = (n + 1 for n in range(top) if len(rows[n]) < len(used) or any(rows[n]))
            self.first_row = max(gaps, default=0)

    def _is_header(self, names: list[str], below: Rows) -> bool:
        number = NUMBER[self.decimal_mark]
        values = [it for it in names if re.match(number, it) or it.lower() in _VALUE_WORDS]
        if len(values) <= len(names) / 2 or values == list(map(str, range(len(values)))):
            return True
        rising = all(map(str.isdecimal, values)) and all(
            int(left) < int(right) for left, right in pairwise(values)
        )
        whole = (all(re.match(r"[+-]?\d*$", cell) for cell in row) for row in below)
        if len(values) < 2 or len(below) < 3 or not rising or any(whole):
            return False
        if len(values) > 2 and values == list(map(str, range(1, len(values) + 1))):
            return True
        raise ValueError(
            f"its first row ({', '.join(names[:3])}) could be column names or values. Give the "
            "table a header of words."
        )


def _decimal_mark(rows: Rows, commas_are_decimal: bool) -> str:
    cells = [cell for row in rows for cell in row]
    commas = [cell for cell in cells if "," in cell and re.match(NUMBER[","], cell)]
    if not commas_are_decimal:
        commas = [cell for cell in commas if not re.match(_MAYBE_THOUSANDS, cell)]
    points = (cell for cell in cells if "." in cell and re.match(NUMBER["."], cell))
    return "," if commas and len(commas) > sum(1 for _ in points) else "."
