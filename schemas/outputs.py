"""Decides where a command's output may go, and writes it so that a failure loses nothing."""

import errno
import os
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from .digests import digest, file_digest
from .errors import BikeforgeError
from .folders import documents_in, shards_in
from .manifest import dataset_owning

RECEIPTS = ".bikeforge-written"  # in a folder of output: a digest of each file written there

type Input = str | os.PathLike[str] | None


def check_output(path: Path, inputs: Iterable[Input] = ()) -> None:
    """Call this before any work, for each file that the command will write."""
    _Inputs(inputs).check(path)


@contextmanager
def draft_of(path: Path) -> Iterator[Path]:
    """A file to write, which replaces `path` if the block ends without an error."""
    _check_kind(path)
    target = path.resolve()  # through a link, not over it
    target.parent.mkdir(parents=True, exist_ok=True)
    try:
        with TemporaryDirectory(dir=target.parent, prefix=".") as folder:
            draft = Path(folder) / f"draft{path.suffix.lower()}"
            yield draft
            if target.exists():
                shutil.copymode(target, draft)  # a private file stays private
            draft.replace(target)
    except OSError as error:
        if error.errno in (errno.ENOSPC, errno.EFBIG, errno.EDQUOT):
            error.filename = str(path)
        raise


def write_file(path: Path, content: str | bytes) -> None:
    with draft_of(path) as draft:
        draft.write_bytes(content.encode() if isinstance(content, str) else content)


class OutputFolder:
    """A folder whose files the user does not name, so only bikeforge's own are ever replaced.

    Those are the files written through this class, and copies of those in `originals`.
    """

    def __init__(
        self, path: Path, inputs: Iterable[Input] = (), originals: Path | None = None
    ) -> None:
        self.path, self._inputs, self._originals = path, _Inputs(inputs), originals
        receipts = path / RECEIPTS
        self._written = set(receipts.read_text("latin-1").split() if receipts.exists() else ())

    def check(self, names: Iterable[str]) -> None:
        """Call this before any work, with every name that will be written."""
        for name in names:
            self._inputs.check(file := self.path / name)
            if file.exists() and not self._is_own(name):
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
            if (receipt := _receipt(name, draft)) not in self._written:
                with (self.path / RECEIPTS).open("a", encoding="ascii") as receipts:
                    receipts.write(f"\n{receipt}")  # apart from one that a full disk cut short
                self._written.add(receipt)

    def write(self, name: str, content: str | bytes) -> None:
        with self.draft_of(name) as draft:
            draft.write_bytes(content.encode() if isinstance(content, str) else content)

    def _is_own(self, name: str) -> bool:
        receipt = _receipt(name, self.path / name)
        if self._originals and (original := self._originals / name).exists():
            self._written.add(_receipt(name, original))
        return receipt in self._written


class _Inputs:
    """The files that a command reads, under any name, and the folders that it reads as tables."""

    def __init__(self, inputs: Iterable[Input]) -> None:
        self._files: set[tuple[int, int]] = set()
        self._tables: list[Path] = []
        for source in (Path(source) for source in inputs if source):
            files = documents_in(source)
            if not files and (files := shards_in(source)):
                self._tables.append(source)
            self._files |= {_identity(file) for file in files or [source] if file.is_file()}

    def check(self, path: Path) -> None:
        if path.exists() and _identity(path) in self._files:
            raise BikeforgeError(f"{path} is an input, and would be overwritten.")
        if dataset := dataset_owning(path):
            raise BikeforgeError(f"{path} belongs to the dataset in {dataset}. Write it elsewhere.")
        for table in self._tables:
            if path.resolve().is_relative_to(table.resolve()):
                raise BikeforgeError(f"{table} is read as one table, so write {path} elsewhere.")
        _check_kind(path)
        nearest = next(place for place in (path, *path.absolute().parents) if place.exists())
        if nearest != path and not nearest.is_dir():
            raise BikeforgeError(f"Cannot write {path}: {nearest} is a file, not a folder.")
        if not os.access(nearest, os.W_OK):
            raise BikeforgeError(f"Cannot write {path}: {nearest} is read-only.")


def _check_kind(path: Path) -> None:
    if path.exists() and not path.is_file():
        raise BikeforgeError(f"{path} is a folder, a pipe or a device. Name a file.")


def _identity(file: Path) -> tuple[int, int]:
    status = file.stat()
    return status.st_dev, status.st_ino


def _receipt(name: str, file: Path) -> str:
    return digest([name, file_digest(file)])
