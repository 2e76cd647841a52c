"""Columns that are not stored, but made from stored ones as they are read."""

import io
import re
from collections.abc import Callable
from typing import Any, NamedTuple

import pyarrow as pa
from PIL import Image

from ...schemas.dataset import IMAGES
from ...schemas.encoding import to_one_hot
from ...schemas.parameters import NAMES, ONE_HOT_NAMES
from .columns import Sources


class Derived(NamedTuple):
    field: pa.Field
    inputs: Sources
    make: Callable[[Any], Any]  # from a table or batch that has the inputs


def _inputs(table: str, *names: str) -> dict[str, tuple[str, str]]:
    return {f"{table}/{name}": (table, name) for name in names}


_DESIGN = _inputs("designs", *NAMES)
_DRAWING = _inputs("cad", "xml") | _inputs("images", "svg")


def with_derived(rows: Any, schema: pa.Schema) -> Any:
    """A table or batch of stored columns, as one of `schema`."""
    stored = set(rows.column_names)
    columns = [
        rows[f.name] if f.name in stored else pa.array(DERIVED[f.name].make(rows), f.type)
        for f in schema
    ]
    return type(rows).from_arrays(columns, schema=schema)


def picture_sizes(rows: Any) -> list[tuple[int, int] | None]:
    """The width and height of each stored picture, or None where there is none."""
    pattern = re.compile(r'width="(\d+)" height="(\d+)"')
    found = (pattern.search(svg or "") for svg in rows["images/svg"].to_pylist())
    return [(int(size[1]), int(size[2])) if size else None for size in found]


def _one_hot(rows: Any) -> pa.Array:
    matrix = to_one_hot(pa.table([rows[name] for name in _DESIGN], names=NAMES))
    return pa.FixedSizeListArray.from_arrays(matrix.ravel(), len(ONE_HOT_NAMES))


def _masks(rows: Any) -> list[Any]:
    from ...renderers import part_mask

    def png(xml: str, size: tuple[int, int]) -> dict[str, bytes]:
        Image.fromarray(part_mask(xml, size)).save(file := io.BytesIO(), "png", compress_level=1)
        return {"bytes": file.getvalue()}

    return _for_each_drawing(rows, png)


def _key_points(rows: Any) -> list[Any]:
    from ...renderers import key_points

    return _for_each_drawing(rows, lambda xml, size: key_points(xml, size).tolist())


def _for_each_drawing(rows: Any, make: Callable[[str, tuple[int, int]], Any]) -> list[Any]:
    drawings = zip(rows["cad/xml"].to_pylist(), picture_sizes(rows), strict=True)
    return [size and make(xml, size) for xml, size in drawings]


def _field(name: str, kind: pa.DataType, description: str) -> pa.Field:
    return pa.field(name, kind, metadata={"description": description})


_MATRIX_ROW = pa.list_(pa.float64(), len(ONE_HOT_NAMES))
_POINTS = pa.list_(pa.list_(pa.float32(), 2), 5)
_MASK_TEXT = "A grey PNG of the picture's size, whose values number the parts"
_POINTS_TEXT = "x and y in pixels of the rear axle, front axle, bottom bracket, saddle and hands"
DERIVED = {
    "one_hot": Derived(_field("one_hot", _MATRIX_ROW, "The design, one-hot"), _DESIGN, _one_hot),
    "mask": Derived(_field("mask", IMAGES.field("image").type, _MASK_TEXT), _DRAWING, _masks),
    "key_points": Derived(_field("key_points", _POINTS, _POINTS_TEXT), _DRAWING, _key_points),
}
