"""A batch of designs as a typed Arrow table of 70 columns, or as a one-hot matrix of 90."""

from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from .parameters import BY_NAME, CATEGORICALS, NUMERIC_NAMES, ONE_HOT_NAMES, PARAMETERS, Parameter

ONE_HOT_GROUPS: dict[str, slice] = {
    parameter.name: slice(
        ONE_HOT_NAMES.index(parameter.one_hot_names[0]),
        ONE_HOT_NAMES.index(parameter.one_hot_names[-1]) + 1,
    )
    for parameter in CATEGORICALS
}
FLAG_COLUMNS = [i for i, name in enumerate(NUMERIC_NAMES) if BY_NAME[name].kind == "boolean"]
COUNT_COLUMNS = [i for i, name in enumerate(NUMERIC_NAMES) if BY_NAME[name].kind == "integer"]


def _field(parameter: Parameter) -> pa.Field:
    types = {"continuous": pa.float64(), "integer": pa.int64(), "boolean": pa.bool_()}
    arrow_type = types.get(parameter.kind) or pa.scalar(parameter.levels[0]).type
    metadata = {"description": parameter.description, "unit": parameter.unit}
    return pa.field(parameter.name, arrow_type, metadata=metadata)


DESIGN_SCHEMA = pa.schema([_field(parameter) for parameter in PARAMETERS])


def to_one_hot(designs: pa.Table) -> NDArray[np.float64]:
    """The (n, 90) matrix of a table that has the 70 typed columns."""
    matrix = np.empty((designs.num_rows, len(ONE_HOT_NAMES)), order="F")
    for index, name in enumerate(NUMERIC_NAMES):
        matrix[:, index] = designs[name].to_numpy()
    for parameter in CATEGORICALS:
        values = designs[parameter.name].to_numpy()[:, None]
        matrix[:, ONE_HOT_GROUPS[parameter.name]] = values == np.array(parameter.levels)
    return matrix


def named_columns(one_hot: Any) -> dict[str, Any]:
    """The 70 columns of a one-hot array or tensor. A category is the index of its largest level."""
    columns = dict(zip(NUMERIC_NAMES, one_hot.T, strict=False))
    return columns | {name: one_hot[:, group].argmax(1) for name, group in ONE_HOT_GROUPS.items()}


def decode(one_hot: NDArray[np.float64]) -> NDArray[np.float64]:
    """The nearest true design to each row: flags and counts rounded, one level in each group."""
    decoded = one_hot.copy(order="F")
    decoded[:, FLAG_COLUMNS] = one_hot[:, FLAG_COLUMNS] > 0.5
    decoded[:, COUNT_COLUMNS] = one_hot[:, COUNT_COLUMNS].round()
    decoded[:, len(NUMERIC_NAMES) :] = 0
    rows = np.arange(len(one_hot))
    for group in ONE_HOT_GROUPS.values():
        decoded[rows, group.start + one_hot[:, group].argmax(1)] = 1
    return decoded


def from_one_hot(one_hot: NDArray[np.floating]) -> pa.Table:
    """The typed table nearest to a finite one-hot matrix."""
    columns = named_columns(decode(np.asarray(one_hot, np.float64)))

    def typed(parameter: Parameter) -> NDArray[Any]:
        values = columns[parameter.name]
        match parameter.kind:
            case "categorical":
                return np.array(parameter.levels)[values]
            case "boolean":
                return values.astype(bool)
            case "integer":
                return values.astype(np.int64)
            case "continuous":
                return values

    return pa.table([typed(parameter) for parameter in PARAMETERS], schema=DESIGN_SCHEMA)
