"""The stage that labels each design: validity, type, caption and split."""

from collections import Counter
from pathlib import Path

import pyarrow as pa

from ...models.style import StyleModel
from ..labels import labels
from .declaration import Details, stage


def load_style(models: Path) -> StyleModel:
    return StyleModel.load(models / "style")


@stage(
    reads=["designs", "criteria", "models/style"],
    writes="labels",
    model=load_style,
    batch_rows=10_000,
    comes_along=True,
)
def label(
    designs: pa.Table, criteria: pa.Table, style: StyleModel, details: Details | None = None
) -> pa.Table:
    table, counts = labels(designs, criteria, style), {} if details is None else details
    counts["valid"] = counts.get("valid", 0) + sum(table["valid"].to_pylist())
    for name in ("failed_checks", "bike_type", "split"):
        values = table[name].combine_chunks()
        values = values.flatten() if pa.types.is_list(values.type) else values
        counts.setdefault(name, Counter()).update(values.to_pylist())
    return table
