"""JSON documents that carry the dataset's format version and their own checksum."""

import json
from pathlib import Path
from typing import Any

from .digests import digest
from .errors import BikeforgeError

FORMAT_VERSION = 2  # 1 lacks the newer settings and tables, and is read as it is
MANIFEST, CARD = "manifest.json", "README.md"
DOCUMENTS = (MANIFEST, CARD, "croissant.json", "report.html")
STATE = ".bikeforge"  # what only a build needs: its settings, records, lock and unfinished files
RECIPE = f"{STATE}/recipe.json"
PUBLISH = "publish"  # the job that writes the documents
_BLANK = b"0" * 64


class DamagedError(BikeforgeError):
    """A stored file is not as it was written."""


def encode_document(content: dict[str, Any]) -> bytes:
    """The checksum is the SHA-256 of these bytes with its own digits set to zero."""
    document = {"format_version": FORMAT_VERSION, "checksum": _BLANK.decode(), **content}
    blank = json.dumps(document, indent=1).encode() + b"\n"
    return blank.replace(_BLANK, digest(blank).encode(), 1)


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
    if digest(as_written(data).replace(checksum.encode(), _BLANK, 1)) != checksum:
        raise DamagedError(f"{label} is damaged: it does not match its checksum.")
    return document


def as_written(text: bytes) -> bytes:
    """Git on Windows changes the line ends of a copy, which is no damage."""
    return text.replace(b"\r\n", b"\n")


def is_dataset(folder: Path) -> bool:
    """Whether a local folder holds a dataset, finished or not."""
    return (folder / RECIPE).is_file() or (
        (folder / MANIFEST).is_file() and (folder / "designs").is_dir()
    )


def dataset_owning(path: Path) -> Path | None:
    """The dataset that has a file at `path`, or would take one there for its own."""
    for file in (path.parent.resolve() / path.name, path.resolve()):  # a link, and its target
        for folder in filter(is_dataset, file.parents):
            top, *below = file.relative_to(folder).parts
            if top.lower() in (*map(str.lower, DOCUMENTS), STATE, "models"):
                return folder
            shards = ("part-?????.parquet", "train.parquet")
            if below and (
                file.match(shards[0]) or any(any((folder / top).glob(s)) for s in shards)
            ):
                return folder
    return None
