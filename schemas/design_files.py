"""Turns a user's table of designs, mixed or one-hot, into checked designs."""

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any, NoReturn

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray

from .encoding import COUNT_COLUMNS, FLAG_COLUMNS, ONE_HOT_GROUPS, from_one_hot, to_one_hot
from .errors import BikeforgeError
from .manifest import MANIFEST, is_dataset
from .parameters import CATEGORICALS, NAMES, NUMERIC_NAMES, ONE_HOT_NAMES, Parameter
from .tables.reading import read_chunks
from .tables.writing import check_table_output, write_table
from .units import check_units

LARGEST_VALUE = 1e6  # a kilometre; far beyond it, squares overflow float32
LARGEST_RELAXED_FLAG = 10.0
_LIMITS = np.full(len(ONE_HOT_NAMES), LARGEST_VALUE)
_LIMITS[FLAG_COLUMNS] = LARGEST_RELAXED_FLAG
_LATER_FORMAT = (
    "This is Bike-Bench's later 64-parameter format (83 one-hot columns, with 'htd', 'std' and "
    "'Down tube type'). bikeforge uses the paper's 70 parameters, and the later format lacks "
    "some of them."
)
_FLAG_WORDS = {"true": 1.0, "false": 0.0, "yes": 1.0, "no": 0.0}
_WORDS = {ONE_HOT_NAMES[index]: _FLAG_WORDS for index in FLAG_COLUMNS}
_WORDS["BELTorCHAIN"] = _FLAG_WORDS | {"chain": 1.0, "belt": 0.0}

type Matrix = NDArray[np.float64]
type Piece = tuple[pd.DataFrame, Matrix]


def read_designs(path: Path | str) -> pa.Table:
    """The designs of a file, as a table of `DESIGN_SCHEMA`. One-hot rows are decoded."""
    return pa.concat_tables(from_one_hot(matrix) for _, matrix in read_design_chunks(path))


def read_design_chunks(path: Path | str) -> Iterator[Piece]:
    """Each piece of a table, a folder of shards or a dataset, with its `design_matrix`."""
    path, rows_before = Path(path), 0
    for chunk in read_chunks(path / "designs" if is_dataset(path) else path, _other_names):
        try:
            matrix = design_matrix(chunk, rows_before)
            if not rows_before:
                check_units(matrix)
        except BikeforgeError as error:
            raise BikeforgeError(f"{path}: {error}") from error
        yield chunk, matrix
        rows_before += len(chunk)
    if is_dataset(path) and rows_before < (published := _published_rows(path)):
        raise BikeforgeError(
            f"{path} should hold {published:,} designs, and has {rows_before:,}. Run verify on it."
        )


def other_columns(piece: pd.DataFrame) -> pa.Table:
    """The columns that are not parameters, with one schema for all the pieces of a file.

    An index comes first, as `id`, or as `index` if there is an id already.
    """
    columns = {name: piece[name] for name in _other_names(tuple(piece.columns))}
    if not isinstance(piece.index, pd.RangeIndex):
        columns = {"index" if "id" in map(column_key, columns) else "id": piece.index} | columns
    return pa.table({name: pa.array(column.array) for name, column in columns.items()})


def design_ids(piece: pd.DataFrame) -> pd.Index:
    """The `id` column, or else the index, which is a `RangeIndex` if the file has neither."""
    ids = (column for name, column in piece.items() if column_key(name) == "id")
    return pd.Index(next(ids, piece.index))


def write_designs(designs: pa.Table, path: Path | str) -> None:
    """Like `write_table`, except that a `.npy` file gets the 90 one-hot columns."""
    check_table_output(Path(path), exact=True)
    one_hot = Path(path).suffix.lower() == ".npy"
    write_table(pd.DataFrame(to_one_hot(designs)) if one_hot else designs, path)


def design_matrix(designs: Any, rows_before: int = 0) -> Matrix:
    """The (n, 90) matrix of a DataFrame, Arrow table, array, or one design's dict.

    A mixed table must hold true flags, whole counts and known categories. A one-hot table may be
    a continuous model's output, so its values are kept as they are, for the caller to decode.
    """
    if _is_sound_one_hot(designs):
        return designs.astype(np.float64, copy=False)
    names, columns = _split(designs)
    if not names:
        raise BikeforgeError("The table of designs has no columns.")
    positions, unnamed = _find_columns(names), bool(_numbered(names))
    matrix = np.empty((len(columns[0]), len(ONE_HOT_NAMES)), order="F")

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
            refuse(ONE_HOT_NAMES[indices[column]], ~good[:, column], expected)

    for index, name in enumerate(ONE_HOT_NAMES):
        if name in positions:
            matrix[:, index] = _numbers(columns[positions[name]], _WORDS.get(name, {}))
    named_categories = [parameter for parameter in CATEGORICALS if parameter.name in positions]
    for parameter in named_categories:
        levels = _level_indices(columns[positions[parameter.name]], parameter, unnamed)
        if (levels < 0).any():
            refuse(parameter.name, levels < 0, f"one of {', '.join(map(str, parameter.levels))}")
        matrix[:, ONE_HOT_GROUPS[parameter.name]] = levels[:, None] == range(len(parameter.levels))

    if not -LARGEST_VALUE <= matrix.min(initial=0) <= matrix.max(initial=0) <= LARGEST_VALUE:
        every, finite = range(len(ONE_HOT_NAMES)), np.isfinite(matrix)
        words = _WORDS.get(ONE_HOT_NAMES[finite.argmin() % len(every)])
        number = "a finite number, with no unit or thousands mark"
        check(every, finite, f"one of {', '.join(words)}, 1 or 0" if words else number)
        check(every, abs(matrix) <= LARGEST_VALUE, f"a size of at most {LARGEST_VALUE:,.0f}")
    flags, counts = matrix[:, FLAG_COLUMNS], matrix[:, COUNT_COLUMNS]
    if len(named_categories) == len(CATEGORICALS):
        check(FLAG_COLUMNS, (flags == 0) | (flags == 1), "true, false, 1 or 0")
        check(COUNT_COLUMNS, counts == counts.round(), "a whole number")
    else:
        check(FLAG_COLUMNS, abs(flags) <= LARGEST_RELAXED_FLAG, "a value near 0 or 1")
    return matrix


def column_key(name: object) -> str:
    """What is left of a column's name without case, spaces and punctuation."""
    return re.sub(r"[\W_]|ohclass", "", str(name).casefold())


def _published_rows(dataset: Path) -> int:
    try:
        return json.loads((dataset / MANIFEST).read_bytes())["tables"]["designs"]["rows"]
    except OSError, ValueError, KeyError:
        return 0  # it is still being built


def _is_sound_one_hot(designs: Any) -> bool:
    """A short cut for optimisers, which evaluate small arrays many times."""
    is_matrix = isinstance(designs, np.ndarray) and designs.shape[1:] == _LIMITS.shape
    return is_matrix and designs.dtype.kind == "f" and bool((abs(designs) <= _LIMITS).all())


def _split(designs: Any) -> tuple[tuple[str, ...], Sequence[NDArray[Any]]]:
    if isinstance(designs, Mapping | pd.Series):
        names = tuple(map(str, designs.keys()))
        return names, [np.atleast_1d(values) for _, values in designs.items()]
    if isinstance(designs, pa.Table | pa.RecordBatch):
        return tuple(designs.column_names), [np.asarray(column) for column in designs.columns]
    if isinstance(designs, pd.DataFrame):
        # Taking 70 columns one by one costs more than a few designs do to evaluate.
        columns = designs.to_numpy().T if len(designs) < 100 else [c for _, c in designs.items()]
        return tuple(map(str, designs.columns.tolist())), [np.asarray(c) for c in columns]
    array = np.atleast_2d(designs)
    if array.ndim != 2:
        raise BikeforgeError(f"Designs are rows by columns, and this has shape {array.shape}.")
    return tuple(map(str, range(array.shape[1]))), list(array.T)


@lru_cache(maxsize=16)
def _find_columns(names: tuple[str, ...]) -> dict[str, int]:
    """The position of each parameter, or of each of its one-hot levels."""
    if numbered := _numbered(names):
        by_number = dict(zip(numbered, _names_by_position(len(numbered)), strict=True))
        names = tuple(by_number.get(name, name) for name in names)
    keys = [column_key(name) for name in names]
    wanted = list(NUMERIC_NAMES)
    for parameter in CATEGORICALS:
        one_hot = any(column_key(name) in keys for name in parameter.one_hot_names)
        if one_hot and column_key(parameter.name) in keys:
            raise BikeforgeError(f"{parameter.name!r} is given both by name and one-hot. Drop one.")
        wanted += parameter.one_hot_names if one_hot else [parameter.name]

    missing = [name for name in wanted if column_key(name) not in keys]
    if missing and {"htd", "std"} <= set(keys):
        raise BikeforgeError(_LATER_FORMAT)
    if len(missing) == len(wanted):
        raise BikeforgeError(
            f"No column is a design parameter such as {NAMES[0]!r}. The header begins "
            f"{', '.join(repr(name[:40]) for name in names[:3])}, and has {len(names)} columns "
            "when split at commas, semicolons or tabs."
        )
    if missing:
        more = f" and {len(missing) - 8} more" if len(missing) > 8 else ""
        raise BikeforgeError(f"Missing column: {', '.join(map(repr, missing[:8]))}{more}.")
    if repeated := [name for name in wanted if keys.count(column_key(name)) > 1]:
        raise BikeforgeError(f"The column {repeated[0]!r} is there more than once.")
    return {name: keys.index(column_key(name)) for name in wanted}


def _numbered(names: tuple[str, ...]) -> list[str]:
    """The columns of an array, in order, if the table is one with at most a few columns added."""
    numbered = sorted(filter(str.isdecimal, names), key=int)
    return numbered if len(numbered) > len(names) / 2 else []


def _other_names(names: tuple[str, ...]) -> list[str]:
    try:
        taken = set(_find_columns(names).values())
    except BikeforgeError:
        return []  # `design_matrix` will say why
    return [name for position, name in enumerate(names) if position not in taken]


def _names_by_position(width: int) -> tuple[str, ...]:
    for names in (NAMES, ONE_HOT_NAMES):
        if width == len(names):
            return names
    if width in (64, 83):
        raise BikeforgeError(_LATER_FORMAT)
    raise BikeforgeError(
        f"Designs with no column names need {len(ONE_HOT_NAMES)} one-hot or {len(NAMES)} mixed "
        f"columns, in Bike-Bench's order, and these have {width}."
    )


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
