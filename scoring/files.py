"""Evaluates a file of designs piece by piece, and reads a table of conditions."""

import re
from collections.abc import Callable, Iterator
from difflib import get_close_matches
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ..renderers.inputs import design_chunks
from ..schemas.design_columns import CONDITION_COLUMN, Matrix, column_key, condition_labels
from ..schemas.design_files import design_ids, parameters_of
from ..schemas.errors import BikeforgeError
from ..schemas.parameters import NAMES
from ..schemas.revised import LEADERBOARD
from ..schemas.revised.tables import CONDITION_COUNT, DESIGNS_PER_CONDITION, SUBMISSION_ROWS
from ..schemas.tables.reading import read_table
from .conditions import RIDER_COLUMNS, Conditions
from .evaluation import Evaluation

_OTHER_KEYS = ("usecase", "prompt", "image", "embedding")
_LIMB = r"(upper|lower)leg|armlen|torso|neckandhead"
_BODY = (
    rf"{_LIMB}|rider|inseam|thigh|stature|^(leg|arm|shin|neck|(body)?height)(length)?(mm|c?m|in)?$"
)
_UNITS = {"cm": "centimetres", "m": "metres", "in": "inches"}


def evaluate_file(
    path: Path,
    evaluator_for: Callable[[str], Callable[[Matrix, Conditions], Evaluation]],
    conditions: Conditions,
    labels: Any = None,
    *,
    rules: str | None = None,
    default_rider: bool = False,
) -> Iterator[pd.DataFrame]:
    """Each design's `id`, its criteria and `valid`, in bounded memory. By default its columns
    decide the `rules`.

    Row i meets condition i, unless there is one for all. If the conditions have `labels` and the
    file has a `condition` column, that column picks among them. A whole submission to the
    leaderboard meets 100 conditions in blocks.
    """
    start, in_order, evaluator = 0, False, None
    for table, one_hot in design_chunks(path, rules=rules):
        parameters = parameters_of(one_hot)
        evaluator = evaluator or evaluator_for(parameters.rules)
        is_submission = parameters is LEADERBOARD and (start, len(table)) == (0, SUBMISSION_ROWS)
        if default_rider and (limbs := [it for it in table if re.search(_LIMB, column_key(it))]):
            raise BikeforgeError(
                f"{path} has a rider's column, {limbs[0]!r}. Give the file as --conditions too, "
                "or give --rider."
            )
        stop, wanted = start + len(table), condition_labels(table)
        if labels is not None and wanted is not None:
            chosen = conditions[_positions(wanted, pd.Index(labels), start)]
        elif is_submission and wanted is None and len(conditions) == CONDITION_COUNT:
            chosen = conditions[np.arange(stop) // DESIGNS_PER_CONDITION]
        elif in_order := len(conditions) > 1:
            if stop > len(conditions):
                raise BikeforgeError(f"There are {len(conditions):,} conditions, and more designs.")
            chosen = conditions[start:stop]
        else:
            chosen = conditions
        criteria = evaluator(one_hot, chosen).to_pandas()
        criteria.insert(0, "id", design_ids(table).array)
        yield criteria
        start = stop
    if in_order and start < len(conditions):
        raise BikeforgeError(f"There are {len(conditions):,} conditions for {start:,} designs.")


def read_conditions(path: Path) -> tuple[dict[str, Any], Any]:
    """The arguments of `Conditions` that a table gives, and any `condition` column."""
    table = read_table(path)
    given: dict[str, Any] = {}
    if (riders := _riders(table, path)) is not None:
        given["rider"] = riders
    keys = [column_key(name) for name in table]
    for key in _OTHER_KEYS:
        if keys.count(key) > 1:
            raise BikeforgeError(f"{path} has the column {table.columns[keys.index(key)]!r} twice.")
        words = [it for it in keys if not it[-1:].isdecimal()]
        if key not in keys and (alike := get_close_matches(key, words, 1, cutoff=0.85)):
            name = table.columns[keys.index(alike[0])]
            raise BikeforgeError(f"{path} has a column {name!r}. Is it meant to be {key!r}?")
    table.columns = keys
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


def _riders(table: pd.DataFrame, path: Path) -> pd.DataFrame | None:
    """The six lengths, or None if no column looks like a rider's."""

    def limb(name: object) -> str:
        return re.sub(r"^rider|length|mm$", "", column_key(name))

    found = {it: [name for name in table if limb(name) == limb(it)] for it in RIDER_COLUMNS}
    if all(len(names) == 1 for names in found.values()):
        return table[[names[0] for names in found.values()]].set_axis(RIDER_COLUMNS, axis=1)
    alike = [it for it in table if it not in NAMES and re.search(_BODY, column_key(it))]
    if not alike:
        return None
    wrong, names = next((it, names) for it, names in found.items() if len(names) != 1)
    fault = f"it has {len(names) or 'no'} column{'s' * bool(names)} for {wrong!r}"
    for name in alike:
        if unit := _UNITS.get(re.findall(r"[a-z]+", str(name).lower())[-1]):
            fault = f"{name!r} is in {unit}"
    raise BikeforgeError(
        f"{path} seems to describe riders, but {fault}. Give six columns in millimetres: "
        f"{', '.join(RIDER_COLUMNS)}."
    )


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
