"""Writes chosen designs out as files."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from ...renderers import complete_document
from ...schemas.errors import BikeforgeError
from ...schemas.sources import template_file
from .dataset import Dataset, load


def export(
    out: str,
    ids: Sequence[int],
    folder: Path,
    template: Path | None = None,
    sources: Path | str | None = None,
) -> None:
    """`<id>.svg` and `<id>.png` as stored, and `<id>.bcad` laid over a template."""
    images, documents = load(out, "images", ids=ids), load(out, "cad", ids=ids)
    folder.mkdir(parents=True, exist_ok=True)
    for row in _rows(images):
        if row["image"] is None:
            raise BikeforgeError(f"Design {row['id']} has no picture; `bikeforge status` says why.")
        (folder / f"{row['id']}.svg").write_bytes(row["svg"].encode())
        (folder / f"{row['id']}.png").write_bytes(row["image"]["bytes"])
    try:
        template = template or template_file(sources)
    except BikeforgeError as error:
        raise BikeforgeError(
            f"The pictures are in {folder}, but a .bcad file needs a template. {error} "
            "Any BikeCAD file will also do, as --template."
        ) from error
    for row in _rows(documents):
        (folder / f"{row['id']}.bcad").write_bytes(complete_document(row["xml"], template).encode())


def _rows(dataset: Dataset) -> Iterator[dict[str, Any]]:
    return (row for batch in dataset.batches() for row in batch.to_pylist())
