"""Revised designs from and to tables, and as the file that the leaderboard takes."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ..design_columns import Matrix, checked_matrix, condition_labels, split_columns
from ..errors import BikeforgeError
from ..tables.reading import read_table
from ..tables.writing import check_table_output, write_table
from .columns import CATEGORIES, COLUMNS, GROUPS, LEADERBOARD, NUMERIC, decode_revised

CONDITION_COUNT, DESIGNS_PER_CONDITION = 100, 100
SUBMISSION_ROWS = CONDITION_COUNT * DESIGNS_PER_CONDITION


def revised_matrix(designs: Any) -> Matrix:
    """The checked (n, 83) matrix of 64 or 83 columns. Fractional indicators stay as they are."""
    return checked_matrix(*split_columns(designs), LEADERBOARD, 0)


def read_revised(path: Path | str) -> Matrix:
    """The `revised_matrix` of a file. Designs with the 70 parameters are refused."""
    table = read_table(path)
    try:
        return revised_matrix(table)
    except BikeforgeError as error:
        raise BikeforgeError(f"{path}: {error}") from error


def revised_table(matrix: Matrix, mixed: bool = False) -> pd.DataFrame:
    """The 83 columns under their names, or with `mixed` the 64 parameters, decoded."""
    if not mixed:
        return pd.DataFrame(matrix, columns=pd.Index(COLUMNS))
    types = {"continuous": float, "integer": int, "boolean": bool}
    table = revised_table(decode_revised(matrix)).astype({p.name: types[p.kind] for p in NUMERIC})
    levels = {p.name: np.array(p.levels)[matrix[:, GROUPS[p.name]].argmax(1)] for p in CATEGORIES}
    return table.iloc[:, : len(NUMERIC)].assign(**levels)


def submission_table(matrix: Matrix, labels: Any = None) -> pd.DataFrame:
    """The leaderboard reads conditions by position, so rows are sorted by any `labels`."""
    if labels is None:
        return revised_table(matrix)
    numbers = np.asarray(pd.to_numeric(labels, errors="coerce"), float)
    if not np.array_equal(np.sort(numbers), np.arange(SUBMISSION_ROWS) // DESIGNS_PER_CONDITION):
        raise BikeforgeError(
            f"For the leaderboard, the column 'condition' must hold each number from 0 to "
            f"{CONDITION_COUNT - 1} exactly {DESIGNS_PER_CONDITION} times. Drop it, or keep it "
            "with `convert --mixed`."
        )
    return revised_table(matrix[numbers.argsort(kind="stable")])


def write_submission(designs: Any, path: Path | str) -> None:
    """Write what the leaderboard takes: 10,000 rows, and the 83 columns in order with no index."""
    check_table_output(Path(path), exact=True)
    matrix = revised_matrix(designs)
    if len(matrix) != SUBMISSION_ROWS:
        raise BikeforgeError(f"The leaderboard takes 10,000 designs, not {len(matrix):,}.")
    write_table(submission_table(matrix, condition_labels(designs)), path)
