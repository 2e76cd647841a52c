"""The shard store: a dataset's recipe, records and manifest, and how output enters it."""

from collections.abc import Iterable, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import pyarrow.parquet as pq

from ...schemas.errors import BikeforgeError
from ...schemas.manifest import MANIFEST, DamagedError, decode_document, encode_document
from ..recipe import Recipe
from ..records import Record
from ..steps import Job
from .files import STATE, FileInfo, Storage, file_sha256

RECIPE = f"{STATE}/recipe.json"
RECORDS = f"{STATE}/records"
# The manifest is the mark of a published dataset: the first to go and the last to come.
PUBLISHED_DOCUMENTS = (MANIFEST, "README.md", "croissant.json", "report.html")


class Store(Storage):
    def document(self, name: str) -> dict[str, Any] | None:
        data = self.read(name)
        return None if data is None else decode_document(data, f"{self.url}/{name}")

    def sound_document(self, name: str) -> dict[str, Any] | None:
        """A document, taking a damaged one as absent."""
        with suppress(DamagedError):
            return self.document(name)

    def recipe(self) -> Recipe | None:
        """The settings of the latest build. A copy that left out the state has the manifest's."""
        manifest = self.sound_document(MANIFEST)
        document = self.sound_document(RECIPE) or manifest or self.document(RECIPE)
        return Recipe.from_json(document["settings"]) if document else None

    def save_recipe(self, recipe: Recipe) -> None:
        data = encode_document({"settings": recipe.to_json()})
        if data != self.read(RECIPE):
            self.write(RECIPE, data)

    def records(self, jobs: Iterable[Job] | None = None) -> dict[Job, Record]:
        """The sound records of `jobs`, or all there are."""
        if jobs is None:
            names = (name for name in self.children(RECORDS) if name.endswith(".json"))
            jobs = (Job.parse(name.removesuffix(".json")) for name in names)
        wanted = list(jobs)
        with ThreadPoolExecutor(1 if self.is_local else 16) as pool:
            documents = pool.map(self.sound_document, map(_record_name, wanted))
            pairs = zip(wanted, documents, strict=True)
            return {job: Record(**document) for job, document in pairs if document}

    def save_record(self, job: Job, record: Record) -> None:
        self.write(_record_name(job), encode_document(asdict(record)))

    def forget(self, job: Job) -> None:
        self.remove(_record_name(job))

    def commit(self, job: Job, record: Record, folder: Path) -> Record:
        """Move a job's output from `folder` into the dataset, then record it."""
        manifest = self.sound_document(MANIFEST)
        if manifest and any(manifest["files"].get(n) != f for n, f in record.files.items()):
            record = replace(record, pending=True)
        self.forget(job)
        for name in record.files:
            self.put(folder / name, record.location(name))
        return self.stamp(job, record)

    def stamp(self, job: Job, record: Record) -> Record:
        """Record that the job's files, as they now are, match their checksums."""
        infos = {name: self.info(record.location(name)) for name in record.files}
        record = replace(record, stamps={name: info.stamp for name, info in infos.items() if info})
        self.save_record(job, record)
        return record

    def distrust(self, job: Job, record: Record) -> None:
        """Have the next build hash this job's files."""
        self.save_record(job, replace(record, stamps={}))

    def damage(self, record: Record, listing: Mapping[str, FileInfo]) -> dict[str, str]:
        """What is wrong with each of a record's files. Only those written since are hashed."""
        faults = {}
        for name, file in record.files.items():
            location = record.location(name)
            info = listing.get(location)
            if info is None:
                faults[location] = "is missing"
            elif info.bytes != file["bytes"]:
                faults[location] = f"has {info.bytes:,} bytes instead of {file['bytes']:,}"
            elif info.stamp != record.stamps.get(name) and self.sha256(location) != file["sha256"]:
                faults[location] = "does not match its checksum"
        return faults

    def fetch_checked(self, job: Job, record: Record, folder: Path) -> None:
        """Lay a job's output out under `folder`. Damage stops here, before it can spread."""
        for name, file in record.files.items():
            self.fetch(record.location(name), folder / name)
            if file_sha256(folder / name) != file["sha256"]:
                self.distrust(job, record)
                raise DamagedError(f"{name} does not match its checksum. Build again to redo it.")

    def no_dataset(self) -> BikeforgeError:
        self.document(MANIFEST)  # if it is there but damaged, say that instead
        return BikeforgeError(f"{self.url} holds no bikeforge dataset.")


def describe_files(folder: Path) -> dict[str, dict[str, Any]]:
    """The `files` of a record, for everything below `folder`."""
    return {
        path.relative_to(folder).as_posix(): {
            "sha256": file_sha256(path),
            "bytes": path.stat().st_size,
            **({"rows": pq.read_metadata(path).num_rows} if path.suffix == ".parquet" else {}),
        }
        for path in sorted(folder.rglob("*"))
        if path.is_file()
    }


def published_records(manifest: Mapping[str, Any]) -> dict[Job, Record]:
    return {
        Job.parse(name): Record(**job | {"files": {n: manifest["files"][n] for n in job["files"]}})
        for name, job in manifest["jobs"].items()
    }


def _record_name(job: Job) -> str:
    return f"{RECORDS}/{job}.json"
