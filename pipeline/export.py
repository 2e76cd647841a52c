"""Writes chosen designs out as files."""

from collections.abc import Sequence
from pathlib import Path

from ..renderers import complete_document
from ..schemas.errors import BikeforgeError
from .loading import load


def export(out: str, ids: Sequence[int], folder: Path, template: Path | None) -> list[Path]:
    """`<id>.svg` and `<id>.png` as stored and, given a template, `<id>.bcad` laid over it."""
    written = []
    for batch in load(out, ["cad", "images"], ids=ids).batches():
        for row in batch.to_pylist():
            if row["image"] is None:
                raise BikeforgeError(f"Design {row['id']} has no picture; `status` says why.")
            files = {"svg": row["svg"].encode(), "png": row["image"]["bytes"]}
            if template:
                files["bcad"] = complete_document(row["xml"], template).encode()
            folder.mkdir(parents=True, exist_ok=True)
            for suffix, content in files.items():
                written.append(folder / f"{row['id']}.{suffix}")
                written[-1].write_bytes(content)
    return written
