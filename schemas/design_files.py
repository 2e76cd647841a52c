"""Turns a user's table of designs, under either set of rules, into checked designs."""

import json
import logging
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from .design_columns import (
    Matrix,
    ParameterSet,
    checked_matrix,
    column_key,
    find_columns,
    numbered,
    split_columns,
)
from .encoding import from_one_hot, to_one_hot
from .errors import BikeforgeError
from .manifest import MANIFEST, is_dataset
from .parameters import ONE_HOT_NAMES, PARAMETERS
from .revised import LEADERBOARD, from_revised, to_revised
from .revised.columns import RENAMED
from .tables.reading import read_chunks
from .tables.writing import check_table_output, write_table
from .units import check_units

CORRECTED = ParameterSet("corrected", PARAMETERS, ONE_HOT_NAMES, checks_flags=True)

log = logging.getLogger(__name__)

type Piece = tuple[pd.DataFrame, Matrix]


def read_designs(path: Path | str) -> pa.Table:
    """The designs of a file, as a table of `DESIGN_SCHEMA`. One-hot rows are decoded."""
    return pa.concat_tables(from_one_hot(matrix) for _, matrix in read_design_chunks(path))


def read_design_chunks(
    path: Path | str,
    rules: str | None = CORRECTED.rules,
    note: Callable[[str], None] = log.warning,
) -> Iterator[Piece]:
    """Each piece of a table, a folder of shards or a dataset, with its matrix under `rules`.

    If they are None, the columns decide. `note` is told what a conversion loses.
    """
    path, rows = Path(path), 0
    tables = read_chunks(path / "designs" if is_dataset(path) else path, _other_names)
    for piece, matrix in converted(_checked(tables, path), rules, path, note):
        yield piece, matrix
        rows += len(piece)
    if is_dataset(path) and rows < (published := _published_rows(path)):
        raise BikeforgeError(
            f"{path} should hold {published:,} designs, and has {rows:,}. Run verify on it."
        )


def converted[Table](
    pieces: Iterable[tuple[Table, Matrix]],
    rules: str | None,
    source: object,
    note: Callable[[str], None] = log.warning,
) -> Iterator[tuple[Table, Matrix]]:
    """The pieces with their matrices under `rules`. Each kind of loss is noted when first met."""
    rows, losses = 0, Counter[str]()
    for table, given in pieces:
        matrix, lost = convert(given, rules)
        is_news = lost.keys() - losses.keys()
        rows, losses = rows + len(matrix), losses + lost
        if is_news:
            listed = "; ".join(f"{loss} in {count:,}" for loss, count in losses.items())
            note(f"{source}: converted to {parameters_of(matrix)}. Of {rows:,} read: {listed}.")
        yield table, matrix


def convert(matrix: Matrix, rules: str | None) -> tuple[Matrix, Counter[str]]:
    """A checked matrix under `rules`, and how many rows suffer each loss."""
    if rules is None or parameters_under(rules) is parameters_of(matrix):
        return matrix, Counter()
    return (to_revised if rules == LEADERBOARD.rules else from_revised)(matrix)


def design_matrix(
    designs: Any, rows_before: int = 0, rules: str | None = CORRECTED.rules
) -> Matrix:
    """The (n, 90) matrix of a DataFrame, Arrow table, array, tensor, or one design's dict.

    Under the leaderboard's `rules` it is (n, 83), and if they are None, the columns decide.
    A mixed table must hold true flags, whole counts and known categories. A one-hot table may be
    a continuous model's output, so its values are kept as they are, for the caller to decode.
    """
    if rules and parameters_under(rules).is_checked(designs):
        return designs.astype(np.float64, copy=False)
    names, columns = split_columns(designs)
    matrix = checked_matrix(names, columns, found := _parameters_named(names), rows_before)
    if rules not in (None, found.rules):
        raise BikeforgeError(
            f"These designs have {found}. `bikeforge convert --rules {rules}` converts them."
        )
    return matrix


def parameters_under(rules: str) -> ParameterSet:
    for parameters in (CORRECTED, LEADERBOARD):
        if parameters.rules == rules:
            return parameters
    raise BikeforgeError(f"The rules are corrected or leaderboard, not {rules!r}.")


def parameters_of(matrix: Matrix) -> ParameterSet:
    return LEADERBOARD if matrix.shape[1] == len(LEADERBOARD.one_hot_names) else CORRECTED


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


def _checked(tables: Iterable[pd.DataFrame], path: Path) -> Iterator[Piece]:
    rows_before = 0
    for table in tables:
        try:
            matrix = design_matrix(table, rows_before, None)
            if not rows_before:
                check_units(convert(matrix, CORRECTED.rules)[0])
        except BikeforgeError as error:
            raise BikeforgeError(f"{path}: {error}") from error
        yield table, matrix
        rows_before += len(table)


def _published_rows(dataset: Path) -> int:
    try:
        return json.loads((dataset / MANIFEST).read_bytes())["tables"]["designs"]["rows"]
    except OSError, ValueError, KeyError:
        return 0  # it is still being built


@lru_cache(maxsize=16)
def _parameters_named(names: tuple[str, ...]) -> ParameterSet:
    """Told by the width if the columns have no names, or else by those that were renamed."""
    keys = set(map(column_key, names))
    ours, theirs = (len(keys & set(map(column_key, it))) for it in (RENAMED, RENAMED.values()))
    is_theirs = len(numbered(names)) in LEADERBOARD.by_width or theirs > ours
    return LEADERBOARD if is_theirs else CORRECTED


def _other_names(names: tuple[str, ...]) -> list[str]:
    try:
        taken = set(find_columns(names, _parameters_named(names)).values())
    except BikeforgeError:
        return []  # `design_matrix` will say why
    return [name for position, name in enumerate(names) if position not in taken]
