"""JSON documents that carry the dataset's format version and their own checksum."""

import hashlib
import json
from pathlib import Path
from typing import Any

from .errors import BikeforgeError

FORMAT_VERSION = 1
MANIFEST = "manifest.json"
DOCUMENTS = (MANIFEST, "README.md", "croissant.json", "report.html")
STATE = ".bikeforge"  # what only a build needs: its settings, records, lock and unfinished files
RECIPE = f"{STATE}/recipe.json"
_BLANK = b"0" * 64


class DamagedError(BikeforgeError):
    """A stored file is not as it was written."""


def encode_document(content: dict[str, Any]) -> bytes:
    """The checksum is the SHA-256 of these bytes with its own digits set to zero."""
    document = {"format_version": FORMAT_VERSION, "checksum": _BLANK.decode(), **content}
    blank = json.dumps(document, indent=1).encode() + b"\n"
    return blank.replace(_BLANK, hashlib.sha256(blank).hexdigest().encode(), 1)


def decode_document(data: bytes, label: str) -> dict[str, Any]:
    try:
        document = json.loads(data)
        version, checksum = int(document.pop("format_version")), str(document.pop("checksum", ""))
    except (ValueError, KeyError, TypeError, AttributeError) as error:
        raise DamagedError(f"{label} is damaged: it is not the JSON that was written.") from error
    if version > FORMAT_VERSION:
        raise BikeforgeError(
            f"{label} has format version {version}, and this bikeforge reads up to version "
            f"{FORMAT_VERSION}. Upgrade bikeforge."
        )
    if hashlib.sha256(data.replace(checksum.encode(), _BLANK, 1)).hexdigest() != checksum:
        raise DamagedError(f"{label} is damaged: it does not match its checksum.")
    return document


def is_dataset(folder: Path) -> bool:
    """Whether a local folder holds a dataset, finished or not."""
    return (folder / RECIPE).is_file() or (
        (folder / MANIFEST).is_file() and (folder / "designs").is_dir()
    )


def dataset_owning(path: Path) -> Path | None:
    """The dataset that has a file at `path`, or would take one there for its own."""
    path = path.resolve()
    for folder in filter(is_dataset, path.parents):
        top, *below = path.relative_to(folder).parts
        if top.lower() in (*map(str.lower, DOCUMENTS), STATE, "models"):
            return folder
        is_table = any((folder / top / n).exists() for n in ("part-00000.parquet", "train.parquet"))
        if below and is_table:
            return folder
    return None
