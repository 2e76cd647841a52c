"""Names settings and files by their content."""

import hashlib
import json
from pathlib import Path
from typing import Any


def digest(content: Any) -> str:
    """The SHA-256 of bytes, or of anything that JSON can hold."""
    data = content if isinstance(content, bytes) else json.dumps(content, sort_keys=True).encode()
    return hashlib.sha256(data).hexdigest()


def file_digest(*paths: Path) -> str:
    """Of the files' bytes, one after another."""
    checksum = hashlib.sha256()
    for path in paths:
        with path.open("rb") as stream:
            hashlib.file_digest(stream, lambda: checksum)
    return checksum.hexdigest()
