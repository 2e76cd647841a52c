"""Evaluates a file of designs piece by piece, and reads a table of conditions."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pandas as pd

from ..schemas.design_files import column_key, read_design_chunks
from ..schemas.errors import BikeforgeError
from ..schemas.tables.reading import read_table
from .conditions import RIDER_COLUMNS, Conditions
from .corrected.evaluator import Evaluator
from .corrected.protocol import CONDITION_COLUMN, condition_labels


def evaluate_file(
    path: Path, evaluator: Evaluator, conditions: Conditions, labels: Any = None
) -> Iterator[pd.DataFrame]:
    """Each design's `id`, its 25 criteria and `valid`, in bounded memory.

    Row i meets condition i, unless there is one for all. If the conditions have `labels` and the
    file has a `condition` column, that column picks among them.
    """
    start = 0
    in_order = False
    for table, one_hot in read_design_chunks(path):
        stop, wanted = start + len(table), condition_labels(table)
        if labels is not None and wanted is not None:
            chosen = conditions[_positions(wanted, pd.Index(labels), start)]
        elif in_order := len(conditions) > 1:
            if stop > len(conditions):
                raise BikeforgeError(f"There are {len(conditions):,} conditions, and more designs.")
            chosen = conditions[start:stop]
        else:
            chosen = conditions
        criteria = evaluator(one_hot, chosen).to_pandas()
        ids = next((c for name, c in table.items() if column_key(name) == "id"), table.index)
        criteria.insert(0, "id", ids.to_numpy(str if ids.dtype == object else None))
        yield criteria
        start = stop
    if in_order and start < len(conditions):
        raise BikeforgeError(f"There are {len(conditions):,} conditions for {start:,} designs.")


def read_conditions(path: Path) -> tuple[dict[str, Any], Any]:
    """The arguments of `Conditions` that a table gives, and any `condition` column."""
    table = read_table(path).rename(columns=column_key)
    given: dict[str, Any] = {}
    rider = [column_key(name) for name in RIDER_COLUMNS]
    if any(name.removesuffix("mm") in table or name in table for name in rider):
        riders = table.rename(columns=dict(zip(rider, RIDER_COLUMNS, strict=True)))
        given["rider"] = riders
    if "usecase" in table:
        given["use_case"] = table["usecase"]
    if "prompt" in table:
        given["prompt"] = [str(text) for text in table["prompt"].fillna("")]
    if "image" in table:
        given["image"] = [path.parent / str(name) for name in table["image"]]
    if "embedding" in table:
        given["embedding"] = table["embedding"].tolist()
    elif numbered := [name for name in table.columns if re.fullmatch(r"embedding\d+", name)]:
        given["embedding"] = table[sorted(numbered, key=lambda name: (len(name), name))]
    if not given:
        raise BikeforgeError(
            f"{path} has none of the columns of a condition: {', '.join(RIDER_COLUMNS)}, use_case, "
            "prompt, image, or embedding_0 onwards."
        )
    return given, condition_labels(table)


def _positions(wanted: Any, labels: pd.Index, rows_before: int) -> Any:
    if not labels.is_unique:
        raise BikeforgeError(f"The table of conditions repeats a {CONDITION_COLUMN} number.")
    positions = labels.get_indexer(wanted)
    if positions.min() < 0:
        row = positions.argmin()
        raise BikeforgeError(
            f"Row {rows_before + row + 1} is for {CONDITION_COLUMN} {wanted[row]}, which is not in "
            "the table of conditions."
        )
    return positions
