"""Streams any table as arrays, one for each role that its columns play."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa

from ....renderers.inputs import design_chunks, expand, is_document
from ....schemas.dataset import embedding_matrix
from ....schemas.design_files import design_ids
from ....schemas.errors import BikeforgeError
from ....schemas.manifest import is_dataset
from ....schemas.tables.layout import index_columns
from ....schemas.tables.reading import CHUNK_ROWS, read_chunks, regrouped
from ..inputs import LARGEST, Floats, as_rows
from .problem import Problem, Table

# Arrays of equal length under "generated" and, if there, "objectives", "constraints", "conditions".
type Rows = dict[str, np.ndarray]


def frames(table: Table, name: str) -> Iterator[pd.DataFrame]:
    """The table in pieces of bounded size. A column of vectors becomes a column for each entry."""
    if isinstance(table, str | Path):
        designs = is_dataset(Path(table)) or is_document(expand([table])[0])
        pieces = (piece for piece, _ in design_chunks(table)) if designs else read_chunks(table)
        for piece in pieces:
            if str(design_ids(piece)[-1]).casefold() in ("total", "sum"):
                raise BikeforgeError(f"{table} ends in a row of totals. Delete it.")
            yield _spread(piece)
        return
    for piece in (
        regrouped(map(pa.table, table.batches())) if hasattr(table, "batches") else [table]
    ):
        if not hasattr(piece, "shape") or not piece.shape:
            piece = as_rows(piece, name)
        for start in range(0, len(piece), CHUNK_ROWS):
            yield _frame(piece[start : start + CHUNK_ROWS], name)


def _frame(piece: Table, name: str) -> pd.DataFrame:
    if isinstance(piece, pa.Table | pa.RecordBatch):
        vectors = [it.name for it in piece.schema if pa.types.is_fixed_size_list(it.type)]
        if any(piece[column].null_count for column in vectors):
            raise BikeforgeError(f"{name} has a row with no {vectors[0]}")
        wide = [vector_columns(embedding_matrix(piece[column]), column) for column in vectors]
        return _spread(pd.concat([piece.drop_columns(vectors).to_pandas(), *wide], axis=1))
    if not hasattr(piece, "columns"):
        piece = as_rows(piece, name)
    return _spread(pd.DataFrame(piece, columns=getattr(piece, "columns", None)))


def _spread(frame: pd.DataFrame) -> pd.DataFrame:
    frame = frame.set_axis([str(column) for column in frame], axis=1).reset_index(drop=True)
    for column, cells in frame.select_dtypes("object").items():
        if isinstance(cells.iloc[0], np.ndarray | list):
            entries = vector_columns(as_rows(cells.tolist(), f"The column {column!r}"), str(column))
            frame = pd.concat([frame.drop(columns=column), entries], axis=1)
    return frame


def vector_columns(vectors: np.ndarray, column: str) -> pd.DataFrame:
    return pd.DataFrame(vectors).add_prefix(f"{column}_")


def find_column(name: str, columns: Sequence[str]) -> str | None:
    """The column of that name or, failing that, the only one that differs from it in case."""
    if name in columns:
        return name
    alike = [column for column in columns if column.casefold() == name.casefold()]
    return alike[0] if len(alike) == 1 else None


def numbers(frame: pd.DataFrame, columns: Sequence[str], name: str, rows_before: int) -> Floats:
    """The columns as a matrix, or an error that names the first cell that is not a number."""
    cells = frame.loc[:, list(columns)]
    others = cells.select_dtypes(exclude=["number", "bool"])
    parsed = {str(key): pd.to_numeric(it.astype(object), "coerce") for key, it in others.items()}
    matrix = cells.assign(**parsed).to_numpy(np.float64, na_value=np.nan)
    if not (good := np.abs(matrix) < LARGEST).all():
        row, column = np.argwhere(~good)[0].tolist()
        cell = cells.iat[row, column]
        found = "is empty or NaN" if pd.isna(cell) is True else f"holds '{cell}'"
        raise BikeforgeError(
            f"{name}: row {rows_before + row + 1} (the first design is row 1), column "
            f"{columns[column]!r} {found}. Metrics need numbers within ±{LARGEST}: correct it, "
            "or leave the column out with the option 'ignore'."
        )
    return matrix


@dataclass(frozen=True)
class Layout:
    """Which columns are the design itself, as found in the first table read."""

    problem: Problem
    design_columns: tuple[str, ...]

    @classmethod
    def of(cls, frame: pd.DataFrame, problem: Problem) -> Layout:
        free = _free_columns(frame, problem) if problem.space != "performance" else []
        if not free and not problem.objectives:
            raise BikeforgeError(
                "No columns are left to measure: name the objectives, or ignore less"
            )
        return cls(problem, tuple(free))

    def split(self, frame: pd.DataFrame, name: str, rows_before: int, required: bool) -> Rows:
        """The frame's arrays. Unless `required`, it may lack a role's columns altogether."""
        problem, present = self.problem, list(frame.columns)

        def role(wanted: Sequence[str], required: bool) -> Floats:
            found = [column for it in wanted if (column := find_column(it, present)) is not None]
            if len(found) < len(wanted) and (required or found):
                missing = [it for it in wanted if find_column(it, present) is None]
                raise BikeforgeError(
                    f"{name} has no column {_listed(missing)}. It has {_listed(present)}."
                )
            return numbers(frame, found, name, rows_before) if found else np.empty((len(frame), 0))

        flags = role(problem.valid, required)
        if not np.isin(flags, (0, 1)).all():
            raise BikeforgeError(f"{name}: {_listed(problem.valid)} must be true, false, 1 or 0")
        named = [find_column(it, present) for it in problem.constraints]
        if booleans := [it for it in named if it and frame[it].dtype == bool]:
            raise BikeforgeError(f"{name}: give {_listed(booleans)} as valid, not as constraints")
        rows = {
            "objectives": role(problem.objectives, required or not self.design_columns),
            "constraints": np.hstack([role(problem.constraints, required) <= 0, flags == 1]),
            "conditions": role(problem.conditions, False),
        }
        if self.design_columns:
            columns = matching(_free_columns(frame, problem), self.design_columns, name)
            rows["generated"] = numbers(frame, columns, name, rows_before)
        else:
            rows["generated"] = rows["objectives"]
        return {key: values for key, values in rows.items() if values.size}


def matching(columns: Sequence[str], wanted: Sequence[str], name: str) -> list[str]:
    """`columns` in the order of `wanted`: by name or, if either side has no names, by position."""
    unnamed = any(all(map(str.isdecimal, side)) for side in (columns, wanted))
    if unnamed and len(columns) == len(wanted) and set(columns) != set(wanted):
        return list(columns)
    found = [column for it in wanted if (column := find_column(it, columns)) is not None]
    missing = [it for it in wanted if find_column(it, columns) is None]
    extra = sorted(set(columns) - set(found))
    if missing or extra:
        faults = {"lacks": missing, "also has": extra}
        raise BikeforgeError(
            f"The columns of {name} ({len(columns)}) do not match those expected ({len(wanted)}): "
            f"it {' and '.join(f'{verb} {_listed(it)}' for verb, it in faults.items() if it)}."
        )
    return found


def _free_columns(frame: pd.DataFrame, problem: Problem) -> list[str]:
    names = ["id", "index", *problem.ignore, *problem.role_columns]
    present = list(frame.columns)
    taken = {find_column(name, present) for name in names}
    taken |= {present[position] for position in index_columns(present)}
    free = [column for column in present if column not in taken]
    embedding = [column for column in free if column.startswith("embedding_")]
    return embedding if problem.space == "clip" and embedding else free


def _listed(names: Sequence[str]) -> str:
    more = f" and {len(names) - 8} more" if len(names) > 8 else ""
    return ", ".join(map(repr, names[:8])) + more
