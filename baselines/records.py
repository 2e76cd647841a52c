"""Small JSON files that say what is done. Each appears whole or not at all."""

import hashlib
import json
from pathlib import Path
from typing import Any

from ..schemas.digests import digest
from ..schemas.outputs import draft_of

FORMAT_VERSION = 1


def fingerprint(settings: Any) -> str:
    return digest(settings)[:16]


def file_fingerprint(file: Path) -> str:
    return hashlib.sha256(file.read_bytes()).hexdigest()[:16]


def write_record(file: Path, content: dict[str, Any]) -> None:
    with draft_of(file) as draft:
        draft.write_text(json.dumps(content | {"format_version": FORMAT_VERSION}, indent=1) + "\n")


def read_record(file: Path) -> dict[str, Any] | None:
    """None if the file is absent, damaged or of another format, so that its work is done again."""
    try:
        content = json.loads(file.read_bytes())
        return content if content["format_version"] == FORMAT_VERSION else None
    except FileNotFoundError, ValueError, KeyError, TypeError:
        return None
