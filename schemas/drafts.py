"""Writes a file aside and then moves it into place, so that a failure loses nothing."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory


@contextmanager
def draft_of(path: Path) -> Iterator[Path]:
    """A file to write, which replaces `path` if the block ends without an error."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(dir=path.parent, prefix=".") as folder:
        draft = Path(folder) / f"draft{path.suffix.lower()}"
        yield draft
        draft.replace(path)
