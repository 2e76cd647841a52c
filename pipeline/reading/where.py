"""A condition on rows, written as one SQL expression and evaluated by DuckDB."""

import json
import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from difflib import get_close_matches
from functools import cache
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from ...schemas.errors import BikeforgeError

_SETTINGS: dict[str, Any] = {"enable_external_access": False, "threads": 1}
_BEYOND_THE_ROW = {"SUBQUERY", "WINDOW", "STAR", "POSITIONAL_REFERENCE", "PARAMETER"}
# Functions of other rows or of chance, and those of no argument, such as the time.
_UNSTABLE_FUNCTIONS = """
    SELECT function_name FROM duckdb_functions()
    WHERE function_type = 'aggregate' OR stability = 'VOLATILE'
        OR stability = 'CONSISTENT_WITHIN_QUERY' AND len(parameters) = 0
    UNION VALUES ('unnest'), ('unlist'), ('count_star'), ('age'), ('ago')
"""


class Condition:
    """Such as `valid and mass < 3`, on columns of `schema`. Each row's verdict is its own."""

    def __init__(self, text: str, schema: pa.Schema) -> None:
        self.text, self.columns = text, named_columns(text, schema.names)
        self.mask(pa.schema(map(schema.field, self.columns)).empty_table())

    def mask(self, table: pa.Table) -> NDArray[np.bool_]:
        """Which rows meet it. One for which it cannot be decided, by a null or NaN, does not."""
        rows = pa.table({name: _without_nan(table[name]) for name in self.columns})
        with _parsed(self.text) as (database, expression):
            verdicts = database.from_arrow(rows).select(expression).to_arrow_table().column(0)
        if verdicts.type != pa.bool_():
            raise _refusal(self.text, f"It gives {verdicts.type} values, not true or false.")
        return verdicts.fill_null(False).to_numpy()


def named_columns(text: str, known: list[str]) -> list[str]:
    """Those of the `known` columns that a condition reads."""
    with _parsed(text) as (database, expression):
        query = database.execute("SELECT json_serialize_sql(?)", [f"SELECT {expression}"])
        nodes = list(_nodes(json.loads(query.fetchall()[0][0])))
    for node in nodes:
        if node["class"] in _BEYOND_THE_ROW or _is_unstable(node.get("function_name")):
            raise _refusal(text, "It may depend only on a design's own values.")
    variables = {name for node in nodes if node["class"] == "LAMBDA" for name in _named(node)}
    names = [node["column_names"][0] for node in nodes if node["class"] == "COLUMN_REF"]
    found = [_column(text, name, known) for name in names if name not in variables]
    if not found:
        raise _refusal(text, "It names no column. Put double quotes round names with spaces.")
    return list(dict.fromkeys(found))


def suggestion(name: str, known: Iterable[str]) -> str:
    return "".join(f" Did you mean {close!r}?" for close in get_close_matches(name, known, 1))


def _column(text: str, name: str, known: list[str]) -> str:
    spellings = {column.lower(): column for column in known}  # SQL ignores case
    if name in known or name.lower() in spellings:
        return name if name in known else spellings[name.lower()]
    hint = suggestion(name, known)
    if not text.lstrip('" ').startswith(name):
        hint += f" Text takes single quotes: '{name}'."
    raise _refusal(text, f"There is no column {name!r}.{hint}")


def _refusal(text: str, reason: str) -> BikeforgeError:
    return BikeforgeError(f"Cannot use the condition `{text}`. {reason}")


@contextmanager
def _parsed(text: str) -> Iterator[tuple[Any, Any]]:
    import duckdb

    try:
        with _connection(os.getpid()).cursor() as cursor:
            yield cursor, duckdb.SQLExpression(text)
    except duckdb.Error as error:
        example = """valid and "Head angle" > 72 and bike_type = 'road'"""
        cause = str(error).splitlines()[0].rstrip(".")
        raise _refusal(text, f"{cause}. It is SQL, as in {example}") from error


@cache
def _connection(process: int) -> Any:
    """One for each process, since a connection does not survive a fork."""
    import duckdb

    return duckdb.connect(config=_SETTINGS)


def _is_unstable(function: str | None) -> bool:
    return function is not None and (function.lower(),) in _unstable_functions()


@cache
def _unstable_functions() -> set[tuple[str]]:
    with _connection(os.getpid()).cursor() as cursor:
        return set(cursor.execute(_UNSTABLE_FUNCTIONS).fetchall())


def _nodes(tree: Any) -> Iterator[dict[str, Any]]:
    if isinstance(tree, dict) and "class" in tree:
        yield tree
    if isinstance(tree, dict | list):
        for branch in tree.values() if isinstance(tree, dict) else tree:
            yield from _nodes(branch)


def _named(function: dict[str, Any]) -> list[str]:
    return [name for node in _nodes(function["lhs"]) for name in node.get("column_names", ())]


def _without_nan(column: pa.ChunkedArray) -> pa.ChunkedArray:
    """DuckDB ranks NaN above every number."""
    if not pa.types.is_floating(column.type):
        return column
    return pc.call_function("if_else", [column.is_nan(), pa.scalar(None, column.type), column])
