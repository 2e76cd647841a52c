"""The manifest: what a dataset holds, what made it, and every file's checksum."""

import platform
from collections.abc import Mapping
from dataclasses import replace
from datetime import UTC, datetime
from importlib.metadata import version
from pathlib import PurePath
from typing import Any

import pyarrow as pa

from .. import tally
from ..reading.snapshot import Snapshot
from ..recipe import Input, Recipe
from ..records import Record
from ..steps import STEPS, Job

_PACKAGES = ("bikeforge", "ctgan", "numpy", "pillow", "pyarrow", "torch", "transformers")


def build_manifest(
    recipe: Recipe, records: Mapping[Job, Record], snapshot: Snapshot
) -> dict[str, Any]:
    assert recipe.clip_model
    public = replace(
        recipe, sources=_without_folder(recipe.sources), fit_on=_without_folder(recipe.fit_on)
    )
    precisions = {records[job].details["precision"] for job in recipe.jobs("embed")}
    return {
        "published": datetime.now(UTC).isoformat(timespec="seconds"),
        "settings": public.to_json(),
        "versions": {"python": platform.python_version()} | {p: version(p) for p in _PACKAGES},
        "stage_versions": {name: step.version for name, step in STEPS.items()},
        "clip": recipe.clip_model.about | {"precision": sorted(precisions)},
        "models": {
            record.details["model"]: {
                "digest": record.details["digest"],
                "shipped": record.details.get("shipped", False),
                "scores": record.details["scores"],
            }
            for record in records.values()
            if "model" in record.details
        },
        "tables": {
            table: _describe_table(snapshot.schema(table), int(snapshot.row_starts(table)[-1]))
            for table in snapshot.files
        },
        "rejections": tally.rejections(records),
        "undrawn": tally.undrawn(records),
        "source_report": records[Job("sources")].details["report"] if recipe.sources else {},
        "stages": tally.step_totals(recipe, records),
        "files": {name: file for record in records.values() for name, file in record.files.items()},
        "jobs": {
            str(job): {
                "fingerprint": record.fingerprint,
                "files": list(record.files),
                "seconds": round(record.seconds, 3),
                "details": record.details,
            }
            for job, record in records.items()
        },
    }


def _without_folder(source: Input | None) -> Input | None:
    """A manifest is shared, and the builder's folders are nobody's business."""
    return source and replace(source, location=PurePath(source.location).name)


def _describe_table(schema: pa.Schema, rows: int) -> dict[str, Any]:
    def text(metadata: dict[bytes, bytes] | None, key: str) -> str:
        return (metadata or {}).get(key.encode(), b"").decode()

    columns = {
        field.name: {"type": str(field.type)}
        | {key: text(field.metadata, key) for key in ("unit", "description")}
        for field in schema
    }
    return {"rows": rows, "credit": text(schema.metadata, "credit"), "columns": columns}
