"""A job, the unit of work, retry and resume; and what happens where it runs."""

import json
import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

from ...schemas.digests import digest, file_digest
from ...schemas.errors import BikeforgeError
from ...schemas.manifest import DamagedError, as_written
from ..store.lock import Lock
from ..store.records import Record, Store, describe_files

type Report = Callable[[int], None]  # hears how many rows are done; each call is a sign of life


@dataclass(frozen=True)
class Workspace:
    """What a running job sees: its checked inputs, and a folder for its output."""

    store: Store
    needs: dict[str, Record]
    scratch: Path
    device: str
    report: Report
    details: dict[str, Any] = field(default_factory=dict)  # JSON, which goes into the record

    @property
    def output(self) -> Path:
        """Laid out like the store's root."""
        return self.scratch / "output"

    @contextmanager
    def input_file(self, job: str, name: str) -> Iterator[Path]:
        """A file that a needed job wrote. Damage stops here, before it can spread."""
        record = self.needs[job]
        with self.store.local_file(record.location(name)) as file:
            checksum = record.files[name]["sha256"]
            if file_digest(file) != checksum and digest(as_written(file.read_bytes())) != checksum:
                self.store.distrust(job, record)
                raise DamagedError(f"{name} does not match its checksum. Build again to redo it.")
            yield file


@dataclass(frozen=True, eq=False)
class Job:
    """One stage on one shard, or once. `work` writes into its workspace's `output`."""

    stage: str
    shard: int | None
    work: Callable[[Workspace], object]
    made_from: Sequence[Any]  # all that decides the output, besides the output of `needs`
    needs: Sequence[str] = ()
    ids: range | None = None  # of the designs in its shard
    place: Literal["cpu", "gpu", "caller"] = "cpu"
    thread_safe: bool = False
    commit: Callable[[Store, str, Record, Path], Record] = Store.commit

    @property
    def name(self) -> str:
        return job_name(self.stage, self.shard)

    @property
    def size(self) -> int:
        """Its share of its stage: a shard's designs, or one."""
        return len(self.ids) if self.ids else 1

    def __str__(self) -> str:
        ids = f" (ids {self.ids[0]} to {self.ids[-1]})" if self.ids else ""
        return self.stage if self.shard is None else f"{self.stage} shard {self.shard}{ids}"

    def fingerprint(self, records: Mapping[str, Record]) -> str:
        """`records` must hold the jobs that it needs."""
        inputs = [records[need].output_digest for need in self.needs]
        return digest([self.name, *self.made_from, inputs])[:32]

    def is_done(self, records: Mapping[str, Record], inputs: Mapping[str, Record]) -> bool:
        if self.name not in records or not all(need in inputs for need in self.needs):
            return False
        return records[self.name].fingerprint == self.fingerprint(inputs)


def job_name(stage: str, shard: int | None) -> str:
    return stage if shard is None else f"{stage}-{shard:05d}"


def current_records(jobs: Iterable[Job], records: Mapping[str, Record]) -> dict[str, Record]:
    """The records that these jobs would make again. Each job must follow those that it needs."""
    current: dict[str, Record] = {}
    for job in jobs:
        if job.is_done(records, current):
            current[job.name] = records[job.name]
    return current


def run_job(job: Job, lock: Lock, device: str, report: Report) -> Record:
    store, started = lock.store, time.perf_counter()
    if not lock.is_held():  # or the output would land on this worker's own disk
        raise BikeforgeError(
            f"Its worker does not see the dataset in {store.url}. Share that folder with every "
            "worker, or build into an object store."
        )
    needs = store.records(job.needs)
    if absent := [need for need in job.needs if need not in needs]:
        raise BikeforgeError(f"Its worker finds no output of {absent[0]} in {store.url}")
    with store.scratch() as scratch:
        workspace = Workspace(store, needs, scratch, device, report)
        workspace.output.mkdir()
        job.work(workspace)
        files, seconds = describe_files(workspace.output), time.perf_counter() - started
        lock.check()
        details = json.loads(json.dumps(workspace.details))  # as it will be read back
        record = Record(job.fingerprint(needs), files, seconds, details)
        return job.commit(store, job.name, record, workspace.output)
