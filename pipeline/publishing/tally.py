"""Totals over jobs' records, for the manifest and `status`."""

from collections import Counter
from collections.abc import Iterable, Mapping
from itertools import groupby
from typing import Any

from ..running.jobs import Job
from ..store.records import Record


def stage_totals(jobs: Iterable[Job], records: Mapping[str, Record]) -> dict[str, dict[str, Any]]:
    """For each stage: its finished jobs and designs, their bytes, and their workers' seconds."""
    totals = {}
    for stage, group in groupby((job for job in jobs if job.name in records), lambda j: j.stage):
        done = list(group)
        totals[stage] = {
            "jobs": len(done),
            "designs": sum(job.size for job in done if job.ids) or None,
            "bytes": sum(records[job.name].bytes for job in done),
            "seconds": round(sum(records[job.name].seconds for job in done), 2),
        }
    return totals


def counts(records: Mapping[str, Record], detail: str) -> dict[str, int]:
    """The sum of the counts that jobs keep under one name, commonest first."""
    total = Counter[str]()
    for record in records.values():
        total.update(record.details.get(detail, {}))
    return dict(total.most_common())


def undrawn(records: Mapping[str, Record]) -> dict[str, str]:
    """By id, why each design without a picture could not be drawn."""
    reasons = (item for r in records.values() for item in r.details.get("undrawn", {}).items())
    return dict(sorted(reasons, key=lambda item: int(item[0])))
