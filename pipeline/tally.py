"""Totals over job records, for the manifest, `status` and a build's summary."""

from collections import Counter
from collections.abc import Mapping
from typing import Any

from .recipe import Recipe
from .records import Record
from .steps import STEPS, Job


def step_totals(recipe: Recipe, records: Mapping[Job, Record]) -> dict[str, dict[str, Any]]:
    """For each step: its finished jobs and designs, their bytes, and their workers' seconds."""
    totals = {}
    for step in STEPS:
        if jobs := [job for job in recipe.jobs(step) if job in records]:
            totals[step] = {
                "jobs": len(jobs),
                "designs": sum(map(recipe.size, jobs)) if STEPS[step].table else None,
                "bytes": sum(records[job].bytes for job in jobs),
                "seconds": round(sum(records[job].seconds for job in jobs), 2),
            }
    return totals


def rejections(records: Mapping[Job, Record]) -> dict[str, int]:
    """Candidates that the generator discarded, by reason, commonest first."""
    counts = (Counter[str](record.details.get("rejections", {})) for record in records.values())
    return dict(sum(counts, Counter[str]()).most_common())


def undrawn(records: Mapping[Job, Record]) -> dict[str, str]:
    """By id, why each design without a picture could not be drawn."""
    return {
        design: reason
        for record in records.values()
        for design, reason in record.details.get("undrawn", {}).items()
    }
