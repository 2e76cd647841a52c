"""Small JSON files that say what is done. Each appears whole or not at all."""

import hashlib
import json
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

FORMAT_VERSION = 1


def fingerprint(settings: Any) -> str:
    return hashlib.sha256(json.dumps(settings, sort_keys=True).encode()).hexdigest()[:16]


def file_fingerprint(file: Path) -> str:
    return hashlib.sha256(file.read_bytes()).hexdigest()[:16]


def write_record(file: Path, content: dict[str, Any]) -> None:
    file.parent.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(dir=file.parent, prefix=".") as folder:
        draft = Path(folder) / file.name
        draft.write_text(json.dumps(content | {"format_version": FORMAT_VERSION}, indent=1) + "\n")
        draft.replace(file)


def read_record(file: Path) -> dict[str, Any] | None:
    """None if the file is absent, damaged or of another format, so that its work is done again."""
    try:
        content = json.loads(file.read_bytes())
        return content if content["format_version"] == FORMAT_VERSION else None
    except (FileNotFoundError, ValueError, KeyError, TypeError):
        return None
