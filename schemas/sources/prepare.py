"""Repairs the known faults of the source tables, and counts each."""

from dataclasses import dataclass
from pathlib import Path

import pandas as pd
import pyarrow as pa

from .columns import FRAME_FIELDS, SCHEMAS, SPLITS
from .published import published_table

LARGEST_STACK_M = 2.0
type Counts = dict[str, int]


@dataclass(frozen=True)
class PreparedSources:
    """The five clean datasets, and for each the count of every fault and what was done about it."""

    tables: dict[str, pa.Table]
    report: dict[str, Counts]
    # Every row on which the authors scored their model. A wrong Stack is replaced by the median.
    published_structure_test: pa.Table


def prepare_sources(folder: Path) -> PreparedSources:
    """Read, check and clean the five datasets. Train rows come first, in file order."""
    tables, report, repaired = {}, {}, {}
    for name in SCHEMAS:
        published = pa.concat_tables(published_table(folder, name, split) for split in SPLITS)
        rows = repaired[name] = published.to_pandas()
        repeated, leaked = _repeats(rows, _input_names(name))
        faults = {
            "test_rows_in_train_dropped": leaked,
            "other_duplicates_dropped": repeated & ~leaked,
        }
        dropped = repeated
        if name.startswith("frame_"):
            faults["negative_diameter_repaired"] = _repair_bridges(rows)
            faults["stack_in_wrong_unit_dropped"] = wrong_unit = _replace_wrong_stacks(rows)
            dropped = repeated | wrong_unit
        kept = rows[~dropped]
        tables[name] = _to_table(kept, name)
        report[name] = {
            "published_rows": len(rows),
            **{fault: int(found.sum()) for fault, found in faults.items()},
            **{f"{split}_rows": int((kept["split"] == split).sum()) for split in SPLITS},
            **_findings(kept, name),
        }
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


def _repair_bridges(rows: pd.DataFrame) -> pd.Series:
    bridges = ["SSB OD", "CSB OD"]
    negative = (rows[bridges] < 0).any(axis=1)
    rows[bridges] = rows[bridges].abs()
    return negative


def _replace_wrong_stacks(rows: pd.DataFrame) -> pd.Series:
    """The true value is lost: read as mm, these are as low as 32, which the labels contradict."""
    wrong = rows["Stack"] > LARGEST_STACK_M
    rows.loc[wrong, "Stack"] = rows["Stack"].median()
    return wrong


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
