"""Writes chosen designs out as files, a few for each design."""

import json
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from ...renderers import KEY_POINT_NAMES, complete_document
from ...schemas.errors import BikeforgeError
from ...schemas.outputs import OutputFolder
from ...schemas.sources import template_file
from .dataset import Dataset, load


def export(
    out: str,
    ids: Sequence[int] | None,
    folder: Path,
    template: Path | None = None,
    sources: Path | str | None = None,
    *,
    where: str | None = None,
    masks: bool = False,
) -> int:
    """`<id>.svg` and `<id>.png` as stored, and `<id>.bcad` over a template. Counts the designs."""
    columns = ["svg", "image", *(["mask", "key_points"] if masks else [])]
    images = drawn_rows(out, columns, ids, where)
    output = OutputFolder(folder, [template])
    endings = ["svg", "png", "bcad", *(["mask.png", "points.json"] if masks else [])]
    output.check(f"{design_id}.{ending}" for design_id in images.ids for ending in endings)
    for row in _rows(images):
        output.write(f"{row['id']}.svg", row["svg"])
        output.write(f"{row['id']}.png", row["image"]["bytes"])
        if masks:
            points = dict(zip(KEY_POINT_NAMES, row["key_points"], strict=True))
            output.write(f"{row['id']}.mask.png", row["mask"]["bytes"])
            output.write(f"{row['id']}.points.json", json.dumps(points) + "\n")
    try:
        template = template or template_file(sources)
    except BikeforgeError as error:
        raise BikeforgeError(
            f"The pictures are in {folder}, but a .bcad file needs a template. {error} "
            "Any BikeCAD file will also do, as --template."
        ) from error
    for row in _rows(load(out, "cad", ids=images.ids)):
        output.write(f"{row['id']}.bcad", complete_document(row["xml"], template))
    return len(images)


def drawn_rows(
    out: str, columns: Sequence[str], ids: Sequence[int] | None, where: str | None
) -> Dataset:
    """The chosen designs that have a picture, each once. One that is named must have it."""
    chosen = load(out, columns=columns, ids=sorted(set(ids)) if ids else None, where=where)
    drawn = chosen.with_pictures()
    if ids and (undrawn := set(chosen.ids) - set(drawn.ids)):
        raise BikeforgeError(f"Design {min(undrawn)} has no picture; `bikeforge status` says why.")
    if not len(drawn):
        raise BikeforgeError(f"No design with a picture meets `{where or 'true'}`.")
    return drawn


def _rows(dataset: Dataset) -> Iterator[dict[str, Any]]:
    return (row for batch in dataset.batches(100) for row in batch.to_pylist())
