"""Tables for a paper, in Markdown or LaTeX: numbers are rounded, and users' text stays text."""

import math
import re
from collections.abc import Callable

import pyarrow as pa

from ..markdown import markdown_table, markdown_text

DIGITS = 4
_LATEX = {
    **{sign: f"\\{sign}" for sign in "&%$#_{}"},
    **{sign: f"{{{sign}}}" for sign in "[*"},  # either would extend the \\ before it
    **{"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"},
    **{"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}"},
    **{"↑": r"$\uparrow$", "↓": r"$\downarrow$", "±": r"$\pm$"},
}


def as_markdown(table: pa.Table) -> str:
    header, *rows = _cells(table, markdown_text)
    return markdown_table(header, rows, _text_columns(table)) + "\n"


def as_latex(table: pa.Table) -> str:
    """A `tabular` that needs no package."""
    header, *rows = (" & ".join(row) + r" \\" for row in _cells(table, _latex_text))
    alignment = ("l" * _text_columns(table)).ljust(table.num_columns, "r")
    lines = [rf"\begin{{tabular}}{{{alignment}}}", r"\hline", header, r"\hline", *rows, r"\hline"]
    return "\n".join([*lines, r"\end{tabular}", ""])


def _cells(table: pa.Table, escaped: Callable[[str], str]) -> list[list[str]]:
    rows = zip(*(column.to_pylist() for column in table.columns), strict=True)
    return [[escaped(_shown(cell)) for cell in row] for row in (table.column_names, *rows)]


def _shown(cell: object) -> str:
    if not isinstance(cell, float):
        return "" if cell is None else str(cell)
    if math.isnan(cell):
        return ""
    return f"{cell:.0f}" if not cell or abs(cell) >= 999.95 else f"{cell:#.{DIGITS}g}"


def _text_columns(table: pa.Table) -> int:
    """How many columns come before the first that holds numbers."""
    numeric = [pa.types.is_integer(it) or pa.types.is_floating(it) for it in table.schema.types]
    return [*numeric, True].index(True)


def _latex_text(text: str) -> str:
    return re.sub(".", lambda found: _LATEX.get(found[0], found[0]), " ".join(text.split()))
