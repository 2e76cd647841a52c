"""Finds the designs in a model's untidy reply. It mends the form, and never a value."""

import csv
import re
from collections.abc import Iterator

from ...schemas.design_files import Matrix, column_key, design_matrix
from ...schemas.errors import BikeforgeError
from ...schemas.parameters import NAMES, PARAMETERS, Parameter
from .endpoint import Reply
from .prompts import NUMBER_COLUMN

FEWEST_CELLS = 10  # with fewer values than this, a line or an object is prose and no design

type Cells = dict[str, str]  # by the model's own names for the columns

_BY_KEY = {column_key(parameter.name): parameter for parameter in PARAMETERS}
_NUMBER_KEYS = (NUMBER_COLUMN, "brief", "designnumber", "designid", "number", "id", "index", "")
_UNITS = {
    "mm": {"mm": 1.0, "cm": 10.0, "m": 1000.0, "in": 25.4, "inch": 25.4, "inches": 25.4},
    "deg": {"deg": 1.0, "degree": 1.0, "degrees": 1.0, "°": 1.0},
}
_THINKING = re.compile(r"<think(?:ing)?>.*?(?:</think(?:ing)?>|\Z)", re.DOTALL | re.IGNORECASE)
_OBJECT, _ARRAY = re.compile(r"\{[^{}]*\}"), re.compile(r"\[([^\[\]{}]*)\]")
_PAIR = re.compile(r"""["']?(\w[^"':,{}\n]{0,60})["']?\s*:\s*("[^"]*"|'[^']*'|[^,}\n]*)""")
_QUANTITY = re.compile(r"([-+]?(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?)\s*([a-z°]*)(?:\s*\(.*\))?")
_UNIT_IN_NAME = re.compile(r"(.*?)\s*(?:\((.*)\))?", re.DOTALL)
_DECORATION = " \t\"'`*"


def designs_in(reply: Reply, count: int) -> list[Matrix | None]:
    """The one-hot row for each of `count` briefs, or None where the reply has no usable one.

    Rows go by their numbers if they have them, and then a later row replaces a draft.
    """
    text = _THINKING.sub("", reply.text).replace("\N{MINUS SIGN}", "-").replace(r"\u00b0", "°")
    rows = list(_objects(text)) or list(_table_rows(text, reply.cut_off))
    numbers = [_number(row) for row in rows]
    if not any(number in range(count + 1) for number in numbers):
        numbers = list(range(len(rows)))
    first = 0 if 0 in numbers else 1
    numbered = dict(zip(numbers, rows, strict=True))
    return [_design(numbered.get(first + index, {})) for index in range(count)]


def _objects(text: str) -> Iterator[Cells]:
    """JSON objects, however they are wrapped, and with quotes, commas or brackets amiss."""
    previous_end = 0
    for found in _OBJECT.finditer(text):
        cells = dict(_PAIR.findall(found[0]))
        if len(cells) >= FEWEST_CELLS:
            # An outer object may hold the number: {"design": 3, "parameters": {...}}.
            _, opened, outer = text[previous_end : found.start()].rpartition("{")
            pairs = _PAIR.findall(outer) if opened else []
            yield {name: v for name, v in pairs if column_key(name) in _NUMBER_KEYS} | cells
            previous_end = found.end()


def _table_rows(text: str, cut_off: bool) -> Iterator[Cells]:
    """The rows of CSV, TSV or Markdown tables, or of JSON arrays, with a header or without."""

    def on_own_line(array: re.Match[str]) -> str:
        is_row = array[1].count(",") >= FEWEST_CELLS
        return f"\n{' '.join(array[1].split())}\n" if is_row else f"({array[1]})"

    lines = _ARRAY.sub(on_own_line, text).split("\n")
    header: list[str] = []
    for line in lines[:-1] if cut_off else lines:  # the last number may have lost digits
        cells = _split(line)
        if sum(_column(cell)[0] is not None for cell in cells) >= FEWEST_CELLS:
            header = cells
        elif sum(bool(_QUANTITY.fullmatch(cell.lower())) for cell in cells) >= FEWEST_CELLS:
            yield _named(cells, header or list(NAMES))


def _split(line: str) -> list[str]:
    separator = next((mark for mark in "|\t;" if line.count(mark) >= FEWEST_CELLS), ",")
    line = line.strip().strip("|").rstrip(",;")
    line = re.sub(r"^(?:design )?(\d+)[.):] ", rf"\1{separator}", line, flags=re.IGNORECASE)
    try:
        cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])
    except csv.Error:
        return []
    cells = [cell.strip(_DECORATION) for cell in cells]
    return [cell.replace(",", ".") for cell in cells] if separator == ";" else cells


def _named(cells: list[str], header: list[str]) -> Cells:
    """A row of the wrong width keeps only its number: its values may be in the wrong columns."""
    if len(cells) == len(header):
        return dict(zip(header, cells, strict=True))
    is_numbered = cells[0].isdecimal() and len(cells[0]) <= 2
    if is_numbered and len(cells) == len(header) + 1 and _column(header[0])[0]:
        return dict(zip([NUMBER_COLUMN, *header], cells, strict=True))
    return {NUMBER_COLUMN: cells[0]} if is_numbered else {}


def _number(cells: Cells) -> int | None:
    labels = (value for name, value in cells.items() if column_key(name) in _NUMBER_KEYS)
    found = re.search(r"\d{1,6}", next(labels, ""))
    return int(found[0]) if found else None


def _column(name: str) -> tuple[Parameter | None, str]:
    """The parameter that a name such as "stack (cm)" stands for, and the unit in it."""
    found = _UNIT_IN_NAME.fullmatch(name.strip().replace("[", "(").replace("]", ")"))
    assert found
    return _BY_KEY.get(column_key(found[1])), (found[2] or "").strip().lower()


def _design(cells: Cells) -> Matrix | None:
    design = {}
    for name, cell in cells.items():
        parameter, unit = _column(name)
        if parameter:
            design[parameter.name] = _value(parameter, cell.strip(_DECORATION), unit)
    try:
        return design_matrix(design)[0]
    except BikeforgeError:
        return None


def _value(parameter: Parameter, cell: str, column_unit: str) -> float | str:
    """A number in the parameter's own unit, or else the text, for `design_matrix` to judge."""
    found = _QUANTITY.fullmatch(cell.lower())
    if not found:
        return cell
    factors = _UNITS.get(parameter.unit, {})
    unit = found[2] or (column_unit if factors else "")
    if unit and unit not in factors:
        return cell
    return float(found[1]) * factors.get(unit, 1.0)
