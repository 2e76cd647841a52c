"""Decides where a command's output may go, and writes it so that a failure loses nothing."""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from .digests import file_digest
from .errors import BikeforgeError
from .manifest import dataset_owning

RECEIPTS = ".bikeforge-written"  # in a folder of output: the checksum of each file written there

type Input = str | os.PathLike[str] | None


def check_output(path: Path, inputs: Iterable[Input] = ()) -> None:
    """Call this before any work, for each file that the command will write."""
    for source in (Path(source) for source in inputs if source and Path(source).exists()):
        if path.exists() and path.samefile(source):
            raise BikeforgeError(f"{path} is an input, and would be overwritten.")
        if path.suffix.lower() == ".parquet" and _holds_shards_with(source, path):
            raise BikeforgeError(
                f"{source} is read as one table, and {path} would become a part of it. Write it "
                "elsewhere."
            )
    if dataset := dataset_owning(path):
        raise BikeforgeError(f"{path} belongs to the dataset in {dataset}. Write it elsewhere.")
    if path.is_dir():
        raise BikeforgeError(f"{path} is a folder. Name a file.")


@contextmanager
def draft_of(path: Path) -> Iterator[Path]:
    """A file to write, which replaces `path` if the block ends without an error."""
    path = path.resolve()  # through a link, not over it
    path.parent.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(dir=path.parent, prefix=".") as folder:
        draft = Path(folder) / f"draft{path.suffix.lower()}"
        yield draft
        draft.replace(path)


def write_file(path: Path, content: str | bytes) -> None:
    with draft_of(path) as draft:
        draft.write_bytes(content.encode() if isinstance(content, str) else content)


class OutputFolder:
    """A folder whose files the user does not name, so only bikeforge's own are ever replaced."""

    def __init__(self, path: Path, inputs: Iterable[Input] = ()) -> None:
        self.path, self._inputs = path, list(inputs)
        receipts = path / RECEIPTS
        self._written = set(receipts.read_text("ascii").split() if receipts.exists() else ())

    def check(self, names: Iterable[str]) -> None:
        """Call this before any work, with every name that will be written."""
        for file in (self.path / name for name in names):
            check_output(file, self._inputs if file.exists() else ())
            if file.exists() and file_digest(file) not in self._written:
                raise BikeforgeError(
                    f"{file} was not written by bikeforge, or has been edited since. Move it, or "
                    "choose another folder."
                )

    @contextmanager
    def draft_of(self, name: str) -> Iterator[Path]:
        self.check([name])
        with draft_of(self.path / name) as draft:
            yield draft
            # The receipt comes first, so that a kill never leaves a file that looks foreign.
            with (self.path / RECEIPTS).open("a", encoding="ascii") as receipts:
                print(checksum := file_digest(draft), file=receipts)
            self._written.add(checksum)

    def write(self, name: str, content: str | bytes) -> None:
        with self.draft_of(name) as draft:
            draft.write_bytes(content.encode() if isinstance(content, str) else content)


def _holds_shards_with(folder: Path, path: Path) -> bool:
    return folder.resolve() == path.resolve().parent and any(folder.glob("*.parquet"))
