"""Users' tables of revised designs: recognising, checking and writing them."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray

from ..design_files import LARGEST_VALUE, Matrix, column_key
from ..errors import BikeforgeError
from ..parameters import Parameter
from ..tables.reading import read_table
from ..tables.writing import write_table
from .columns import CATEGORIES, COLUMNS, GROUPS, MIXED_COLUMNS, NUMERIC, decode_revised

CONDITION_COUNT, DESIGNS_PER_CONDITION = 100, 100
SUBMISSION_ROWS = CONDITION_COUNT * DESIGNS_PER_CONDITION

_SPELLINGS = {"TRUE": "1", "YES": "1", "FALSE": "0", "NO": "0", "ALUMINUM": "ALUMINIUM"}


def is_revised(designs: Any) -> bool:
    """Whether a table, an array or one design's dict has the revision's columns and not ours."""
    keys = set(map(column_key, _named(designs).columns))
    return bool(keys & {"htd", "std"}) and not keys >= {"headtubediameter", "seattubediameter"}


def read_revised(path: Path | str) -> Matrix:
    """The `revised_matrix` of a file."""
    table = read_table(path)
    try:
        return revised_matrix(table)
    except BikeforgeError as error:
        raise BikeforgeError(f"{path}: {error}") from error


def revised_matrix(designs: Any, rows_before: int = 0) -> Matrix:
    """The checked (n, 83) matrix of 64 or 83 columns. Fractional indicators stay as they are."""
    is_matrix = isinstance(designs, np.ndarray) and designs.shape[1:] == (len(COLUMNS),)
    if is_matrix and designs.dtype.kind == "f" and (abs(designs) <= LARGEST_VALUE).all():
        return designs.astype(np.float64, copy=False)
    table = _named(designs)
    keys = [column_key(name) for name in table.columns]

    def cells(name: str) -> pd.Series:
        if (count := keys.count(column_key(name))) != 1:
            raise BikeforgeError(
                f"The leaderboard's designs have {len(MIXED_COLUMNS)} parameters or {len(COLUMNS)} "
                f"columns, with one named {name!r}, and these {len(keys)} columns have {count}. "
                "`bikeforge convert` makes them from the 70 parameters."
            )
        return table.iloc[:, keys.index(column_key(name))]

    def require(name: str, good: NDArray[np.bool_], expected: str) -> None:
        if not good.all():
            value = cells(name).tolist()[good.argmin()]
            found = "is empty or NaN" if pd.isna(value) is True else f"holds {value!r}"
            raise BikeforgeError(
                f"Row {rows_before + good.argmin() + 1} (the first design is row 1), column "
                f"{name!r} {found}; expected {expected}."
            )

    def numbers(name: str) -> NDArray[np.float64]:
        given = cells(name).infer_objects()
        given = given if given.dtype.kind in "biuf" else _words(given)
        values = pd.Series(pd.to_numeric(given, errors="coerce")).to_numpy(float, na_value=np.nan)
        require(name, abs(values) <= LARGEST_VALUE, f"a number within ±{LARGEST_VALUE:,.0f}")
        return values

    def indicators(category: Parameter) -> Iterable[NDArray[Any]]:
        if column_key(category.name) not in keys:
            return map(numbers, category.one_hot_names)
        if column_key(category.one_hot_names[0]) in keys:
            raise BikeforgeError(f"{category.name!r} is given both by name and one-hot. Drop one.")
        levels = [str(level) for level in category.levels]
        chosen = _words(cells(category.name)).to_numpy(str) == np.array(levels)[:, None]
        require(category.name, chosen.any(0), f"one of {', '.join(levels)}")
        return chosen

    columns = [numbers(parameter.name) for parameter in NUMERIC]
    return np.stack(columns + [c for p in CATEGORIES for c in indicators(p)], 1, dtype=np.float64)


def revised_table(matrix: Matrix, mixed: bool = False) -> pd.DataFrame:
    """The 83 columns under their names, or with `mixed` the 64 parameters, decoded."""
    if not mixed:
        return pd.DataFrame(matrix, columns=pd.Index(COLUMNS))
    types = {"continuous": float, "integer": int, "boolean": bool}
    table = revised_table(decode_revised(matrix)).astype({p.name: types[p.kind] for p in NUMERIC})
    levels = {p.name: np.array(p.levels)[matrix[:, GROUPS[p.name]].argmax(1)] for p in CATEGORIES}
    return table.iloc[:, : len(NUMERIC)].assign(**levels)


def write_submission(designs: Any, path: Path | str) -> None:
    """Write what the leaderboard takes: 10,000 rows, and the 83 columns in order with no index."""
    matrix = revised_matrix(designs)
    order = np.argsort(condition_numbers(designs, len(matrix)), kind="stable")
    write_table(revised_table(matrix[order]), path)


def condition_numbers(designs: Any, rows: int, partial: bool = False) -> NDArray[np.int64]:
    """Each row's test condition: from a `condition` column, or else by blocks of 100 rows."""
    if not 0 < rows <= SUBMISSION_ROWS or (rows < SUBMISSION_ROWS and not partial):
        raise BikeforgeError(
            f"The leaderboard takes {DESIGNS_PER_CONDITION} designs for each of {CONDITION_COUNT} "
            f"conditions, and there are {rows:,} designs. `score --partial` scores fewer."
        )
    given = [c for name, c in _named(designs).items() if column_key(name) == "condition"]
    if not given:
        return np.arange(rows) // DESIGNS_PER_CONDITION
    known = given[0].isin(range(CONDITION_COUNT)).all()
    if not known or given[0].value_counts().max() > DESIGNS_PER_CONDITION:
        raise BikeforgeError(
            f"The column 'condition' must hold numbers from 0 to {CONDITION_COUNT - 1}, each at "
            f"most {DESIGNS_PER_CONDITION} times."
        )
    return given[0].to_numpy(np.int64)


def _named(designs: Any) -> pd.DataFrame:
    """The designs as a DataFrame. 64 or 83 columns with no names get the revision's."""
    if isinstance(designs, pa.Table | pa.RecordBatch):
        designs = designs.to_pandas()
    elif isinstance(designs, Mapping | pd.Series):
        designs = pd.DataFrame({name: np.atleast_1d(cells) for name, cells in designs.items()})
    elif not isinstance(designs, pd.DataFrame):
        is_tensor = hasattr(designs, "requires_grad")
        array = np.atleast_2d(designs.double().numpy(force=True) if is_tensor else designs)
        if array.ndim != 2:
            raise BikeforgeError(f"Designs are rows by columns, and this has shape {array.shape}.")
        designs = pd.DataFrame(array)
    names = {len(names): names for names in (COLUMNS, MIXED_COLUMNS)}.get(designs.shape[1])
    if not names or list(map(str, designs.columns)) != list(map(str, range(len(names)))):
        return designs
    # An array cannot hold a level's name, so it holds the level's index.
    designs = designs.set_axis(list(names), axis=1)
    levels = {p.name: dict(enumerate(map(str, p.levels))) for p in CATEGORIES if p.name in names}
    return designs.assign(**{n: designs[n].map(levels[n]).fillna(designs[n]) for n in levels})


def _words(cells: pd.Series) -> pd.Series:
    return cells.astype(str).str.strip().str.upper().str.removesuffix(".0").replace(_SPELLINGS)
