"""Finds the parameters among a table's columns, mixed or one-hot, and checks their cells."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any, NoReturn

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray

from .errors import BikeforgeError
from .parameters import Kind, Parameter

CONDITION_COLUMN = "condition"
LARGEST_VALUE = 1e6  # a kilometre; far beyond it, squares overflow float32
LARGEST_RELAXED_FLAG = 10.0
_FLAG_WORDS = {"true": 1.0, "false": 0.0, "yes": 1.0, "no": 0.0}
_OTHER_WORDS = {"BELTorCHAIN": {"chain": 1.0, "belt": 0.0}}

type Matrix = NDArray[np.float64]


@dataclass(frozen=True, eq=False)
class ParameterSet:
    """The parameters of a design under one set of rules."""

    rules: str
    parameters: tuple[Parameter, ...]
    one_hot_names: tuple[str, ...]
    checks_flags: bool  # and counts; the leaderboard takes any number for either

    def __str__(self) -> str:
        return f"the {len(self.parameters)} parameters of the {self.rules} rules"

    @property
    def by_width(self) -> dict[int, tuple[str, ...]]:
        """The names that columns with none are taken to have."""
        mixed = tuple(parameter.name for parameter in self.parameters)
        return {len(names): names for names in (mixed, self.one_hot_names)}

    def indices(self, kind: Kind) -> list[int]:
        return [self.one_hot_names.index(p.name) for p in self.parameters if p.kind == kind]

    def is_checked(self, designs: Any) -> bool:
        """A short cut for optimisers, which evaluate small arrays many times."""
        is_matrix = isinstance(designs, np.ndarray) and designs.shape[1:] == self._limits.shape
        return (
            is_matrix and designs.dtype.kind == "f" and bool((abs(designs) <= self._limits).all())
        )

    @cached_property
    def _limits(self) -> Matrix:
        limits = np.full(len(self.one_hot_names), LARGEST_VALUE)
        limits[self.indices("boolean") if self.checks_flags else []] = LARGEST_RELAXED_FLAG
        return limits


def column_key(name: object) -> str:
    """What is left of a column's name without case, spaces and punctuation."""
    return re.sub(r"[\W_]|ohclass", "", str(name).casefold())


def condition_labels(table: Any) -> NDArray[Any] | None:
    """The `condition` column of a DataFrame or Arrow table, if it has one."""
    names = getattr(table, "column_names", getattr(table, "columns", ()))
    found = (np.asarray(table[name]) for name in names if column_key(name) == CONDITION_COLUMN)
    return next(found, None)


def split_columns(designs: Any) -> tuple[tuple[str, ...], Sequence[NDArray[Any]]]:
    """The names and the columns of a DataFrame, Arrow table, array, tensor or one design's dict."""
    if isinstance(designs, Mapping | pd.Series):
        names = tuple(map(str, designs.keys()))
        return names, [np.atleast_1d(values) for _, values in designs.items()]
    if isinstance(designs, pa.Table | pa.RecordBatch):
        return tuple(designs.column_names), [np.asarray(column) for column in designs.columns]
    if isinstance(designs, pd.DataFrame):
        # Taking 70 columns one by one costs more than a few designs do to evaluate.
        columns = designs.to_numpy().T if len(designs) < 100 else [c for _, c in designs.items()]
        return tuple(map(str, designs.columns.tolist())), [np.asarray(c) for c in columns]
    is_tensor = hasattr(designs, "requires_grad")
    array = np.atleast_2d(designs.cpu().double().numpy(force=True) if is_tensor else designs)
    if array.ndim != 2:
        raise BikeforgeError(f"Designs are rows by columns, and this has shape {array.shape}.")
    return tuple(map(str, range(array.shape[1]))), list(array.T)


def checked_matrix(
    names: tuple[str, ...], columns: Sequence[NDArray[Any]], of: ParameterSet, rows_before: int
) -> Matrix:
    """The one-hot matrix, or an error that names the first bad cell."""
    positions, unnamed = find_columns(names, of), bool(numbered(names))
    matrix = np.empty((len(columns[0]), len(of.one_hot_names)), order="F")
    flag_columns, count_columns = of.indices("boolean"), of.indices("integer")
    words = {i: _FLAG_WORDS | _OTHER_WORDS.get(of.one_hot_names[i], {}) for i in flag_columns}

    def refuse(name: str, bad_rows: NDArray[np.bool_], expected: str) -> NoReturn:
        row = int(bad_rows.argmax())
        value = columns[positions[name]][row : row + 1].tolist()[0]
        found = "is empty or NaN" if pd.isna(value) is True else f"holds {value!r}"
        others = f" Later rows have the same fault ({bad_rows.sum() - 1} or more)."
        raise BikeforgeError(
            f"Row {rows_before + row + 1} (the first design is row 1), column {name!r} {found}; "
            f"expected {expected}.{others if bad_rows.sum() > 1 else ''}"
        )

    def check(indices: Sequence[int], good: NDArray[np.bool_], expected: str) -> None:
        if not good.all():
            column = int(np.argwhere(~good)[0, 1])
            refuse(of.one_hot_names[indices[column]], ~good[:, column], expected)

    for index, name in enumerate(of.one_hot_names):
        if name in positions:
            matrix[:, index] = _numbers(columns[positions[name]], words.get(index, {}))
    for parameter in (p for p in of.parameters if p.levels and p.name in positions):
        levels = _level_indices(columns[positions[parameter.name]], parameter, unnamed)
        if (levels < 0).any():
            refuse(parameter.name, levels < 0, f"one of {', '.join(map(str, parameter.levels))}")
        group = [of.one_hot_names.index(name) for name in parameter.one_hot_names]
        matrix[:, group] = levels[:, None] == range(len(group))

    if not -LARGEST_VALUE <= matrix.min(initial=0) <= matrix.max(initial=0) <= LARGEST_VALUE:
        every, finite = range(matrix.shape[1]), np.isfinite(matrix)
        known = words.get(int(finite.argmin()) % len(every))
        number = "a finite number, with no unit or thousands mark"
        check(every, finite, f"one of {', '.join(known)}, 1 or 0" if known else number)
        check(every, abs(matrix) <= LARGEST_VALUE, f"a size of at most {LARGEST_VALUE:,.0f}")
    flags, counts = matrix[:, flag_columns], matrix[:, count_columns]
    if of.checks_flags and len(positions) == len(of.parameters):
        check(flag_columns, (flags == 0) | (flags == 1), "true, false, 1 or 0")
        check(count_columns, counts == counts.round(), "a whole number")
    elif of.checks_flags:
        check(flag_columns, abs(flags) <= LARGEST_RELAXED_FLAG, "a value near 0 or 1")
    return matrix


@lru_cache(maxsize=16)
def find_columns(names: tuple[str, ...], of: ParameterSet) -> dict[str, int]:
    """The position of each parameter, or of each of its one-hot levels."""
    if not names:
        raise BikeforgeError("The table of designs has no columns.")
    if numbers := numbered(names):
        if len(numbers) not in of.by_width:
            raise BikeforgeError(
                "Designs with no column names need 70 mixed or 90 one-hot columns in Bike-Bench's "
                f"order, or the leaderboard's 64 or 83, and these have {len(numbers)}."
            )
        by_number = dict(zip(numbers, of.by_width[len(numbers)], strict=True))
        names = tuple(by_number.get(name, name) for name in names)
    keys, wanted = [column_key(name) for name in names], []
    for parameter in of.parameters:
        one_hot = any(column_key(name) in keys for name in parameter.one_hot_names)
        if one_hot and column_key(parameter.name) in keys:
            raise BikeforgeError(f"{parameter.name!r} is given both by name and one-hot. Drop one.")
        wanted += parameter.one_hot_names if one_hot else [parameter.name]

    missing = [name for name in wanted if column_key(name) not in keys]
    if len(missing) == len(wanted):
        raise BikeforgeError(
            f"No column is a design parameter such as {wanted[0]!r}. The header begins "
            f"{', '.join(repr(name[:40]) for name in names[:3])}, and has {len(names)} columns "
            "when split at commas, semicolons or tabs."
        )
    if missing:
        more = f" and {len(missing) - 8} more" if len(missing) > 8 else ""
        raise BikeforgeError(f"Missing column: {', '.join(map(repr, missing[:8]))}{more}.")
    if repeated := [name for name in wanted if keys.count(column_key(name)) > 1]:
        raise BikeforgeError(f"The column {repeated[0]!r} is there more than once.")
    return {name: keys.index(column_key(name)) for name in wanted}


def numbered(names: tuple[str, ...]) -> list[str]:
    """The columns of an array, in order, if the table is one with at most a few columns added."""
    numbers = sorted(filter(str.isdecimal, names), key=int)
    return numbers if len(numbers) > len(names) / 2 else []


def _numbers(column: NDArray[Any], words: Mapping[str, float]) -> Any:
    """The column as numbers, with NaN wherever a cell is not one."""
    if column.dtype.kind in "biuf":
        return column
    return [_number(cell, words) for cell in column.tolist()]


def _number(cell: Any, words: Mapping[str, float]) -> float:
    if isinstance(cell, str):
        cell = words.get(cell.strip().lower(), cell)
    try:
        return float(cell)
    except TypeError, ValueError, OverflowError:
        return np.nan


def _level_indices(column: NDArray[Any], parameter: Parameter, by_index: bool) -> NDArray[np.intp]:
    """The index of each cell among the parameter's levels, or -1.

    An array cannot hold names, so `by_index` also takes the index itself.
    """
    known = {str(level): index for index, level in enumerate(parameter.levels)}
    if by_index:
        known |= {str(index): index for index in known.values()}
    if "ALUMINIUM" in known:
        known["ALUMINUM"] = known["ALUMINIUM"]
    rows, cells = pd.factorize(column, use_na_sentinel=False)
    keys = (str(cell).strip().upper().removesuffix(".0") for cell in cells.tolist())
    return np.array([known.get(key, -1) for key in keys], np.intp)[rows]
