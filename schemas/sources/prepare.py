"""Repairs the known faults of the source tables, and counts each."""

from dataclasses import dataclass
from pathlib import Path

import pandas as pd
import pyarrow as pa

from .columns import FRAME_FIELDS, SCHEMAS, SPLITS
from .published import published_table

LARGEST_STACK_M = 2.0
Counts = dict[str, int]


@dataclass(frozen=True)
class PreparedSources:
    """The five clean datasets, and for each the count of every fault and what was done about it."""

    tables: dict[str, pa.Table]
    report: dict[str, Counts]
    # Repaired, but with no row dropped: the rows on which the authors scored their model.
    published_structure_test: pa.Table


def prepare_sources(folder: Path) -> PreparedSources:
    """Read, check and clean the five datasets. Train rows come first, in file order."""
    tables, report, repaired = {}, {}, {}
    for name in SCHEMAS:
        published = pa.concat_tables(published_table(folder, name, split) for split in SPLITS)
        rows = published.to_pandas()
        counts = {"published_rows": len(rows)}
        repeated, leaked = _repeats(rows, _input_names(name))
        if name.startswith("frame_"):
            counts |= _repair_frames(rows)
        repaired[name] = rows
        rows = rows[~repeated]
        counts["test_rows_in_train_dropped"] = int(leaked.sum())
        counts["other_duplicates_dropped"] = int((repeated & ~leaked).sum())
        counts |= {f"{split}_rows": int((rows["split"] == split).sum()) for split in SPLITS}
        tables[name], report[name] = _to_table(rows, name), counts | _findings(rows, name)
    structure = repaired["frame_structure"]
    whole_test = _to_table(structure[structure["split"] == "test"], "frame_structure")
    return PreparedSources(tables, report, whole_test)


def _input_names(dataset: str) -> list[str]:
    """The columns that tell one row from another."""
    if dataset.startswith("frame_"):
        return [field.name for field in FRAME_FIELDS]
    if dataset == "usability":  # raters saw the whole design, not just the three columns here
        return ["id"]
    return [name for name in SCHEMAS[dataset].names if name not in ("id", "split", "drag")]


def _repeats(rows: pd.DataFrame, names: list[str]) -> tuple[pd.Series, pd.Series]:
    """Which rows repeat an earlier one, and which of those are test rows that repeat train."""
    first_split = rows.groupby(names)["split"].transform("first")
    return rows.duplicated(names), rows["split"] != first_split


def _repair_frames(rows: pd.DataFrame) -> Counts:
    in_mm = rows["Stack"] > LARGEST_STACK_M
    rows.loc[in_mm, "Stack"] /= 1000
    bridges = ["SSB OD", "CSB OD"]
    negative = (rows[bridges] < 0).any(axis=1)
    rows[bridges] = rows[bridges].abs()
    return {
        "stack_in_wrong_unit_repaired": int(in_mm.sum()),
        "negative_diameter_repaired": int(negative.sum()),
    }


def _findings(rows: pd.DataFrame, dataset: str) -> Counts:
    """What a user should know of the rows that are kept."""
    match dataset:
        case "real_designs":
            names = [n for n in _input_names(dataset) if not n.startswith("Wall thickness")]
            repeated, leaked = _repeats(rows, names)
            return {
                "duplicates_but_for_walls_kept": int(repeated.sum()),
                "test_rows_in_train_but_for_walls_kept": int(leaked.sum()),
            }
        case "frame_validity":
            return {"invalid": int(rows["invalid"].sum())}
        case "usability":
            verdicts = rows["usable"].dropna().astype(bool)
            return {"usable": int(verdicts.sum()), "not_usable": int((~verdicts).sum())}
        case _:
            return {}


def _to_table(rows: pd.DataFrame, dataset: str) -> pa.Table:
    schema = SCHEMAS[dataset]
    return pa.table([pa.array(rows[field.name], field.type) for field in schema], schema=schema)
