"""The source tables as their authors published them: typed, in file order, and not repaired."""

from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa

from ..encoding import DESIGN_SCHEMA
from ..errors import BikeforgeError
from ..parameters import CATEGORICALS
from ..tables.reading import read_table
from .columns import FRAME_MATERIALS, RIDER_FIELDS, SCHEMAS, SPLITS, STRUCTURE_FIELDS
from .files import source_file

CONSENSUS_SHARE = 0.7

_FILES = {
    "frame_structure": ("structure_X_{}.csv", "structure_Y_{}.csv"),
    "frame_validity": ("validity_X_{}.csv", "validity_Y_{}.csv"),
    "drag": ("aero_X_{}.csv", "aero_Y_{}.csv"),
    "usability": ("usability_cont_X_{}.csv", "usability_cont_y_{}.csv"),
}
_DESIGN_FILES = {
    "train": "bike_bench_mixed_modality.csv",
    "test": "bike_bench_mixed_modality_test.csv",
}
_LEVELS = {"Material": FRAME_MATERIALS} | {p.name: p.levels for p in CATEGORICALS}
_POSITIVE = [field.name for field in STRUCTURE_FIELDS]
# In the column that the authors call `valid`, 1 marks a frame that failed.
_RENAMED = {"valid": "invalid", "average_rating": "rating"}


def published_table(folder: Path, dataset: str, split: str) -> pa.Table:
    """One split of one of the datasets in `SCHEMAS`."""
    if split not in SPLITS:
        raise BikeforgeError(f"The split must be train or test, not {split!r}.")
    if dataset == "real_designs":
        names = [_DESIGN_FILES[split]]
    else:
        names = [pattern.format(split) for pattern in _FILES[dataset]]
    try:
        parts = [_read(source_file(folder, name)) for name in names]
        return _typed(pd.concat(parts, axis=1), dataset, split)
    except BikeforgeError:
        raise
    except (ValueError, TypeError, pa.ArrowException) as error:
        raise BikeforgeError(f"Cannot use {' and '.join(names)} in {folder}: {error}") from error


def real_designs(folder: Path, split: str) -> pa.Table:
    """The real designs of one split, as a table of `DESIGN_SCHEMA`."""
    table = published_table(folder, "real_designs", split)
    return table.select(DESIGN_SCHEMA.names).replace_schema_metadata()


def riders(folder: Path, split: str) -> pa.Table:
    """The six lengths, in metres, of each rider in one split of the drag table."""
    return published_table(folder, "drag", split).select([field.name for field in RIDER_FIELDS])


def text_prompts(folder: Path) -> list[str]:
    """The benchmark's descriptions of bikes, in file order."""
    text = source_file(folder, "text_descriptions_test.txt").read_text(encoding="utf-8-sig")
    return [line.strip() for line in text.splitlines() if line.strip()]


def _read(path: Path) -> pd.DataFrame:
    rows = read_table(path).rename(columns=str.lower)
    if "bid" in rows:  # the usability files' name for the id
        rows = rows.set_index("bid")
    elif isinstance(rows.index, pd.RangeIndex):
        raise ValueError("the first column must hold the ids, and have no name")
    if not rows.index.is_unique:
        raise ValueError("an id is repeated")
    return rows


def _typed(rows: pd.DataFrame, dataset: str, split: str) -> pa.Table:
    schema = SCHEMAS[dataset]
    spellings = {name.lower(): name for name in schema.names} | _RENAMED
    rows = rows.rename(columns=spellings).assign(id=rows.index, split=split)
    given = [name for name in schema.names if name != "usable"]
    if missing := [name for name in given if name not in rows]:
        raise ValueError(f"there is no column {missing[0]!r}")
    for name in given:
        if schema.field(name).type != pa.string():
            rows[name] = pd.to_numeric(rows[name], errors="coerce")
    gaps = rows[given].isna() | rows[given].isin([np.inf, -np.inf])
    if gaps.any(axis=None):
        row, column = np.argwhere(gaps)[0].tolist()
        raise ValueError(f"the row with id {rows.index[row]} has no finite {given[column]!r}")
    for name in set(_LEVELS) & set(rows):
        if unknown := set(rows[name]) - set(_LEVELS[name]):
            raise ValueError(f"the {name} {unknown.pop()!r} is not one of {_LEVELS[name]}")
    for name in set(_POSITIVE) & set(rows):
        if len(bad := rows.index[rows[name] <= 0]):
            raise ValueError(f"the row with id {bad[0]} has a {name!r} that is not above 0")
    if dataset == "usability":
        rating = rows["rating"].astype(float)
        if not rating.between(0, 1).all():
            raise ValueError("a rating is not a share between 0 and 1")
        agreed = np.maximum(rating, 1 - rating) >= CONSENSUS_SHARE
        rows["usable"] = (rating > 0.5).astype("boolean").where(agreed)
    return pa.table([pa.array(rows[f.name]).cast(f.type) for f in schema], schema=schema)
