"""The records of finished jobs, and how output enters a store. Only records say what is done."""

from collections.abc import Container, Iterable, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import pyarrow.parquet as pq

from ...schemas.digests import digest, file_digest
from ...schemas.errors import BikeforgeError
from ...schemas.manifest import (
    CARD,
    MANIFEST,
    STATE,
    DamagedError,
    as_written,
    decode_document,
    encode_document,
)
from .files import FileInfo, Storage

RECORDS, PENDING = f"{STATE}/records", f"{STATE}/pending"
_TEXT_SUFFIXES = (".json", ".md", ".html")

type Files = dict[str, dict[str, Any]]  # by name: sha256, bytes and, for parquet, rows


@dataclass(frozen=True)
class Record:
    fingerprint: str  # empty while the files are being moved into place
    files: Files
    seconds: float = 0.0
    details: dict[str, Any] = field(default_factory=dict)
    # How each file looked when it last matched its checksum, which spares hashing it again.
    stamps: dict[str, str] = field(default_factory=dict)
    # Output that differs from a published dataset waits aside until the next `publish`.
    pending: bool = False

    @cached_property
    def output_digest(self) -> str:
        return digest({name: file["sha256"] for name, file in self.files.items()})

    @property
    def bytes(self) -> int:
        return sum(file["bytes"] for file in self.files.values())

    def location(self, name: str) -> str:
        return f"{PENDING}/{name}" if self.pending else name


class Store(Storage):
    """Files, with a record of the job that wrote each. Jobs are known by their names."""

    def document(self, name: str) -> dict[str, Any] | None:
        data = self.read(name)
        return None if data is None else decode_document(data, f"{self.url}/{name}")

    def sound_document(self, name: str) -> dict[str, Any] | None:
        """A document, taking a damaged one as absent."""
        with suppress(DamagedError):
            return self.document(name)

    def recorded_jobs(self) -> list[str]:
        """Those that have written here, even if they did not finish or their record is damaged."""
        return [name[:-5] for name in self.children(RECORDS) if name.endswith(".json")]

    def records(self, jobs: Iterable[str] | None = None) -> dict[str, Record]:
        """The sound records of `jobs`, or all there are."""
        wanted = self.recorded_jobs() if jobs is None else list(jobs)
        with ThreadPoolExecutor(1 if self.is_local else 16) as pool:
            documents = pool.map(self.sound_document, map(_record_name, wanted))
            pairs = zip(wanted, documents, strict=True)
            return {job: Record(**document) for job, document in pairs if document}

    def save_record(self, job: str, record: Record) -> None:
        self.write(_record_name(job), encode_document(asdict(record)))

    def commit(self, job: str, record: Record, folder: Path) -> Record:
        """Move a job's output from `folder` into the store, then record it."""
        published = (self.sound_document(MANIFEST) or {}).get("files")
        if published and any(published.get(name) != file for name, file in record.files.items()):
            record = replace(record, pending=True)
        self.claim(job, record, published or ())
        for name in record.files:
            self.put(folder / name, record.location(name))
        return self.stamp(job, record)

    def claim(self, job: str, record: Record, published: Container[str]) -> None:
        """Mark a job as unfinished and its files as ours, unless someone else's are there."""
        if not self.info(_record_name(job)):
            for name, file in record.files.items():
                if name not in published and self.info(name) and not self.matches(name, file):
                    raise self.in_the_way([name])
        self.save_record(job, replace(record, fingerprint=""))

    def stamp(self, job: str, record: Record) -> Record:
        """Record that the job's files, as they now are, match their checksums."""
        infos = {name: self.info(record.location(name)) for name in record.files}
        record = replace(record, stamps={name: info.stamp for name, info in infos.items() if info})
        self.save_record(job, record)
        return record

    def distrust(self, job: str, record: Record) -> None:
        """Have the next build hash this job's files."""
        self.save_record(job, replace(record, stamps={}))

    def discard(self, job: str, record: Record) -> None:
        """Delete a job's files, published or pending, and then its record."""
        for name in record.files:
            self.remove(name)
            self.remove(record.location(name))
        self.remove(_record_name(job))

    def matches(self, name: str, file: Mapping[str, Any]) -> bool:
        if name.endswith(_TEXT_SUFFIXES):
            text = self.read(name) or b""
            return file["sha256"] in (digest(text), digest(as_written(text)))
        return self.sha256(name) == file["sha256"]

    def damage(self, record: Record, listing: Mapping[str, FileInfo]) -> dict[str, str]:
        """What is wrong with each of a record's files. Only those written since are hashed."""
        faults = {}
        for name, file in record.files.items():
            location = record.location(name)
            info = listing.get(location)
            if info is None:
                faults[location] = "is missing"
            elif name == CARD:
                continue  # people add their own text to it
            elif info.bytes != file["bytes"] and not name.endswith(_TEXT_SUFFIXES):
                faults[location] = f"has {info.bytes:,} bytes instead of {file['bytes']:,}"
            elif info.stamp != record.stamps.get(name) and not self.matches(location, file):
                faults[location] = "does not match its checksum"
        return faults

    def in_the_way(self, names: Iterable[str]) -> BikeforgeError:
        return BikeforgeError(
            f"{self.url} holds other files under names that bikeforge would write "
            f"({', '.join(names)}). Move them, or choose another folder."
        )


def describe_files(folder: Path) -> Files:
    """The `files` of a record, for everything below `folder`."""
    return {
        path.relative_to(folder).as_posix(): {
            "sha256": file_digest(path),
            "bytes": path.stat().st_size,
            **({"rows": pq.read_metadata(path).num_rows} if path.suffix == ".parquet" else {}),
        }
        for path in sorted(folder.rglob("*"))
        if path.is_file()
    }


def published_records(manifest: Mapping[str, Any]) -> dict[str, Record]:
    return {
        name: Record(**job | {"files": {n: manifest["files"][n] for n in job["files"]}})
        for name, job in manifest["jobs"].items()
    }


def _record_name(job: str) -> str:
    return f"{RECORDS}/{job}.json"
