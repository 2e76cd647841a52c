"""A dataset's files, in a folder or an object store. Every write appears whole or not at all."""

import os
import re
import shutil
import tempfile
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, NamedTuple

import fsspec
import pyarrow as pa
from fsspec.implementations.local import LocalFileSystem

from ...schemas.digests import file_digest
from ...schemas.errors import BikeforgeError
from ...schemas.manifest import STATE

SCRATCH = f"{STATE}/scratch"
NO_CREDENTIALS = r"^(?![\w+.:-]+://([^/]*@|.*@.*/|.*\?))"


class FileInfo(NamedTuple):
    bytes: int
    stamp: str  # changes whenever the file is written


class Storage:
    """Names are relative to the dataset's root, with forward slashes."""

    def __init__(self, out: str | os.PathLike[str]) -> None:
        out = os.fspath(out)
        if not out.strip():
            raise BikeforgeError("The dataset's location is empty. Name a folder.")
        if not re.match(NO_CREDENTIALS, out):
            raise BikeforgeError(
                "The dataset's URL must hold no credentials or query. Set AWS_ACCESS_KEY_ID, "
                "AWS_SECRET_ACCESS_KEY and AWS_ENDPOINT_URL instead."
            )
        self.fs: Any
        self.fs, self.root = _connect(out)
        self.is_local = isinstance(self.fs, LocalFileSystem)
        self.url: str = self.root if self.is_local else self.fs.unstrip_protocol(self.root)

    def __reduce__(self) -> tuple[type, tuple[str]]:
        return type(self), (self.url,)  # another process connects with its own credentials

    def path(self, name: str) -> str:
        return f"{self.root}/{name}".rstrip("/")

    def info(self, name: str) -> FileInfo | None:
        try:
            return _file_info(self.fs.info(self.path(name)))
        except FileNotFoundError, NotADirectoryError:
            return None

    def listing(self, folder: str = "") -> dict[str, FileInfo]:
        """Every file below `folder`."""
        found = self.fs.find(self.path(folder), detail=True)
        return {path[len(self.root) + 1 :]: _file_info(info) for path, info in found.items()}

    def children(self, folder: str = "") -> list[str]:
        try:
            paths = self.fs.ls(self.path(folder), detail=False)
        except FileNotFoundError:
            return []
        names = (path[len(self.path(folder)) :].strip("/") for path in paths)
        return sorted(filter(None, names))

    def exists(self, name: str) -> bool:
        """Whether there is a file of this name, or a folder that holds any."""
        return bool(self.listing(name))

    def read(self, name: str) -> bytes | None:
        try:
            return self.fs.cat_file(self.path(name))
        except FileNotFoundError, NotADirectoryError:
            return None

    def open(self, name: str) -> Any:
        """A seekable binary file, for Arrow to read."""
        if self.is_local:
            return pa.OSFile(self.path(name))
        return self.fs.open(self.path(name), "rb", cache_type="none")

    def sha256(self, name: str) -> str:
        with self.local_file(name) as file:
            return file_digest(file)

    def write(self, name: str, data: bytes) -> None:
        with self.scratch() as folder:
            (folder / "file").write_bytes(data)
            self.put(folder / "file", name)

    def create(self, name: str, data: bytes) -> None:
        """Write a file, or raise FileExistsError."""
        if not self.is_local:
            self.fs.pipe_file(self.path(name), data, mode="create")
            return
        with self._target(name).open("xb") as stream:
            stream.write(data)

    def put(self, file: Path, name: str) -> None:
        """Move a finished scratch file into the dataset."""
        if not self.is_local:
            self.fs.put_file(str(file), self.path(name))
            return
        with file.open("r+b") as stream:
            os.fsync(stream.fileno())
        file.move(self._target(name))

    def move(self, name: str, new_name: str) -> None:
        if self.is_local:
            Path(self.path(name)).move(self._target(new_name))
        else:
            self.fs.cp_file(self.path(name), self.path(new_name))
            self.remove(name)

    def remove(self, name: str) -> None:
        with suppress(FileNotFoundError):
            self.fs.rm_file(self.path(name))

    def clear(self, folder: str) -> None:
        if self.is_local:
            shutil.rmtree(self.path(folder), ignore_errors=True)
        else:
            for name in self.listing(folder):
                self.remove(name)

    @contextmanager
    def scratch(self) -> Iterator[Path]:
        """A private local folder; on the dataset's disk, if it has one, so `put` is a rename."""
        parent = self.path(SCRATCH) if self.is_local else tempfile.gettempdir()
        folder = Path(parent) / f"bikeforge-{uuid.uuid4().hex}"
        folder.mkdir(parents=True, mode=0o700)
        try:
            yield folder
        finally:
            shutil.rmtree(folder, ignore_errors=True)

    @contextmanager
    def local_file(self, name: str) -> Iterator[Path]:
        """The file itself or, from an object store, a passing copy."""
        if self.is_local:
            yield Path(self.path(name))
            return
        with self.scratch() as folder:
            self.fs.get_file(self.path(name), str(folder / "copy"))
            yield folder / "copy"

    def _target(self, name: str) -> Path:
        target = Path(self.path(name))
        target.parent.mkdir(parents=True, exist_ok=True)
        return target


def _connect(out: str) -> tuple[Any, str]:
    if "://" not in out:
        return LocalFileSystem(), Path(out).expanduser().resolve().as_posix()
    try:
        fs, root = fsspec.core.url_to_fs(out, use_listings_cache=False)
        with suppress(FileNotFoundError):
            fs.ls(root)
    except ImportError as error:
        raise BikeforgeError(f"{out} needs a package: {error}. For s3://, install [s3].") from error
    except Exception as error:  # each store's client has errors of its own
        raise BikeforgeError(f"Cannot reach {out}: {error}") from error
    return fs, root.rstrip("/")


def _file_info(info: dict[str, Any]) -> FileInfo:
    stamp = info.get("mtime") or info.get("ETag") or info.get("created")
    return FileInfo(info["size"], str(stamp))
