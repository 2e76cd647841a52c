"""The record of a finished job. Records, and nothing else, say what is done."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from ..schemas.digests import digest
from .recipe import Input, Recipe
from .steps import STEPS, Job
from .store.files import STATE

PENDING = f"{STATE}/pending"


@dataclass(frozen=True)
class Record:
    fingerprint: str
    files: dict[str, dict[str, Any]]  # by name: sha256, bytes and, for parquet, rows
    seconds: float
    details: dict[str, Any]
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


def fingerprint(job: Job, recipe: Recipe, records: Mapping[Job, Record]) -> str:
    """Sums up all that decides a job's output. `records` must hold the jobs that it needs."""
    step = STEPS[job.step]
    settings = [getattr(recipe, name) for name in step.settings]
    return digest(
        [
            str(job),
            step.version,
            recipe.size(job),
            [value.sha256 if isinstance(value, Input) else value for value in settings],
            [records[need].output_digest for need in recipe.needs(job)],
        ]
    )[:32]


def current_records(recipe: Recipe, records: Mapping[Job, Record]) -> dict[Job, Record]:
    """The records that this recipe would make again, all the way from the start."""
    current: dict[Job, Record] = {}
    for job in recipe.jobs():
        record = records.get(job)
        if not record or not all(need in current for need in recipe.needs(job)):
            continue
        if record.fingerprint == fingerprint(job, recipe, current):
            current[job] = record
    return current
