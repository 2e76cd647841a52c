"""Lists the files of a folder that a command reads as one input."""

import re
from collections.abc import Container
from pathlib import Path

from .manifest import is_dataset

DOCUMENT_SUFFIXES = (".bcad", ".xml")
SHARD_SUFFIXES = (".parquet", ".pq")


def documents_in(folder: Path) -> list[Path]:
    """A folder that has `.bcad` files stands for them, whatever else it holds."""
    return [] if is_dataset(folder) else _files_in(folder, DOCUMENT_SUFFIXES)


def shards_in(folder: Path) -> list[Path]:
    return [file for file in _files_in(folder, SHARD_SUFFIXES) if not file.name.startswith("_")]


def _files_in(folder: Path, suffixes: Container[str]) -> list[Path]:
    """In natural order, 2 before 10, and without hidden files such as macOS's `._name`."""

    def natural(file: Path) -> list[str | int]:
        parts = re.split(r"(\d+)", file.name)
        return [int(part) if part.isdecimal() else part for part in parts]

    files = sorted(folder.glob("[!.]*"))
    return sorted((file for file in files if file.suffix.lower() in suffixes), key=natural)
