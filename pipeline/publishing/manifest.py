"""The manifest: what a dataset holds, what made it, and every file's checksum."""

import platform
from collections.abc import Mapping, Sequence
from datetime import UTC, datetime
from importlib.metadata import version
from pathlib import PurePath
from typing import Any

from ...schemas.digests import digest
from ..reading.snapshot import Snapshot
from ..recipe import Recipe
from ..running.jobs import Job
from ..stage_jobs import stages_of
from ..store.records import Files, Record
from . import tally

_PACKAGES = ("bikeforge", "ctgan", "numpy", "pillow", "pyarrow", "torch", "transformers")


def build_manifest(
    recipe: Recipe, jobs: Sequence[Job], records: Mapping[str, Record], snapshot: Snapshot
) -> dict[str, Any]:
    settings, details = recipe.public(), [record.details for record in records.values()]
    files = {name: file for record in records.values() for name, file in record.files.items()}
    clip = settings["clip_model"]["about"]
    if not clip["revision"]:  # format 1 named a local model by its path
        clip["name"] = PurePath(clip["name"]).name
    return {
        "published": datetime.now(UTC).isoformat(timespec="seconds"),
        "settings": settings,
        "versions": {"python": platform.python_version()} | {p: version(p) for p in _PACKAGES},
        "stage_versions": {stage.name: stage.version for stage in stages_of(recipe)},
        "clip": clip | {"precision": sorted({d["precision"] for d in details if "precision" in d})},
        "models": {
            d["model"]: {"digest": d["digest"], "shipped": "shipped" in d, "scores": d["scores"]}
            for d in details
            if "model" in d
        },
        "tables": {table: _describe_table(table, snapshot, files) for table in snapshot.files},
        "labels": {"valid": sum(d.get("valid", 0) for d in details)}
        | {name: tally.counts(records, name) for name in ("failed_checks", "bike_type", "split")},
        "rejections": tally.counts(records, "rejections"),
        "undrawn": tally.undrawn(records),
        "notes": [d["note"] for d in details if "note" in d],
        "source_report": next((d["report"] for d in details if "report" in d), {}),
        "stages": tally.stage_totals(jobs, records),
        "files": files,
        "jobs": {
            job: {
                "fingerprint": record.fingerprint,
                "files": list(record.files),
                "seconds": round(record.seconds, 3),
                "details": record.details,
            }
            for job, record in records.items()
        },
    }


def _describe_table(table: str, snapshot: Snapshot, files: Files) -> dict[str, Any]:
    def text(metadata: dict[bytes, bytes] | None, key: str) -> str:
        return (metadata or {}).get(key.encode(), b"").decode()

    schema = snapshot.schema(table)
    own = {name: file for name, file in files.items() if name.startswith(f"{table}/")}
    return {
        "rows": sum(file["rows"] for file in own.values()),
        "sharded": any("/part-" in name for name in own),
        "checksum": digest(own)[:16],
        "credit": text(schema.metadata, "credit"),
        "columns": {
            field.name: {"type": str(field.type)}
            | {key: text(field.metadata, key) for key in ("unit", "description")}
            for field in schema
        },
    }
