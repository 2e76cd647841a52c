"""JSON documents that carry the dataset's format version and their own checksum."""

import hashlib
import json
from typing import Any

from .errors import BikeforgeError

FORMAT_VERSION = 1
MANIFEST = "manifest.json"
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
