"""Lists the files of a folder that a command reads as one input."""

import re
from collections.abc import Container
from pathlib import Path

SHARD_SUFFIXES = (".parquet", ".pq")


def files_in(folder: Path, suffixes: Container[str]) -> list[Path]:
    """In natural order, 2 before 10, and without hidden files such as macOS's `._name`."""

    def natural(file: Path) -> list[str | int]:
        parts = re.split(r"(\d+)", file.name)
        return [int(part) if part.isdecimal() else part for part in parts]

    files = sorted(folder.glob("[!.]*"))
    return sorted((f for f in files if f.suffix.lower() in suffixes and f.is_file()), key=natural)
