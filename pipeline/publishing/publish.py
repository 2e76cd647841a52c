"""The last job of a build, which makes its output the published dataset."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from ...schemas.digests import digest
from ...schemas.manifest import (
    CARD,
    DOCUMENTS,
    MANIFEST,
    PUBLISH,
    DamagedError,
    as_written,
    encode_document,
)
from ..reading.snapshot import Snapshot
from ..recipe import Recipe
from ..running.jobs import Job, Workspace
from ..stage_jobs import stage_jobs
from ..stages.added import Finder
from ..store.records import PENDING, Record, Store, describe_files, published_records
from .card import with_edits
from .croissant import croissant
from .manifest import build_manifest

VERSION = 2
# While this is in a table's folder, every reader of the folder fails, and names it.
UNFINISHED = "part-unfinished.parquet"
_UNFINISHED_TEXT = b"Publishing was interrupted. Run `bikeforge build` on this dataset.\n"


def all_jobs(recipe: Recipe, added: Mapping[str, Finder] | None = None) -> list[Job]:
    """The jobs of the stages, and then the one that publishes them."""
    jobs = stage_jobs(recipe, added)
    work, needs = partial(_write_documents, recipe, jobs), [job.name for job in jobs]
    commit = partial(_commit, needs)
    return [*jobs, Job(PUBLISH, None, work, [VERSION], needs, place="caller", commit=commit)]


def adopt_copy(store: Store, manifest: Mapping[str, Any]) -> None:
    """Take up a published dataset that was copied without the build's records."""
    for job, record in published_records(manifest).items():
        store.save_record(job, record)
    card = {"card": manifest.get("card")}
    store.save_record(PUBLISH, Record("", manifest["documents"], details=card))


def _write_documents(recipe: Recipe, jobs: Sequence[Job], workspace: Workspace) -> None:
    """All that can fail slowly comes here, while the last publication is still whole."""
    from .report import realism_of, report  # matplotlib is slow to import
    from .templates import fill

    store, records, listing = workspace.store, workspace.needs, workspace.store.listing()
    for record in records.values():  # hours may have passed since a shard was written
        for name, fault in store.damage(record, listing).items():
            raise DamagedError(f"{name} {fault}, so nothing is published. Build again to redo it.")
    snapshot = Snapshot.of_records(store, records.values())
    manifest = build_manifest(recipe, jobs, records, snapshot) | {
        "realism": realism_of(recipe, snapshot)
    }
    card = workspace.details["card"] = fill("card.md.jinja", **manifest)
    stored = (store.read(CARD) or b"").decode("utf-8-sig", "surrogateescape")
    documents = {
        CARD: with_edits(card, _last_card(store), stored),
        "croissant.json": json.dumps(croissant(manifest), indent=1),
        "report.html": report(manifest, snapshot, records),
    }
    for name, text in documents.items():
        (workspace.output / name).write_bytes(text.encode(errors="surrogateescape"))
    manifest |= {"card": card, "documents": describe_files(workspace.output)}
    (workspace.output / MANIFEST).write_bytes(encode_document(manifest))


def _last_card(store: Store) -> str | None:
    """As bikeforge wrote it, without people's edits; if that is known."""
    record = store.records([PUBLISH]).get(PUBLISH, Record("", {}))
    if record.details.get("card") or CARD not in record.files:
        return record.details.get("card")
    # Format 1 kept only its checksum, which tells whether people did more than add to its end.
    start = as_written(store.read(CARD) or b"")[: record.files[CARD]["bytes"]]
    return start.decode() if digest(start) == record.files[CARD]["sha256"] else None


def _commit(needs: Sequence[str], store: Store, job: str, record: Record, folder: Path) -> Record:
    """The manifest is the mark of a published dataset: the first to go and the last to come."""
    ours = DOCUMENTS if store.sound_document(MANIFEST) else ()
    store.claim(job, replace(record, details={"card": _last_card(store)}), ours)
    store.remove(MANIFEST)

    records, kept = store.records(), {*needs, job}
    surplus = {name: old for name, old in records.items() if name not in kept}
    pending = {name: records[name] for name in needs if records[name].pending}
    for table in _tables(surplus | pending):
        store.write(f"{table}/{UNFINISHED}", _UNFINISHED_TEXT)
    for name, old in surplus.items():  # of more designs, smaller shards or a dropped stage
        store.discard(name, old)
    for name, new in pending.items():
        for file in new.files:
            store.move(new.location(file), file)
        store.stamp(name, replace(new, pending=False))
    for name in store.listing():
        if name.endswith(f"/{UNFINISHED}"):
            store.remove(name)
    store.clear(PENDING)

    for name in reversed(DOCUMENTS):
        store.put(folder / name, name)
    return store.stamp(job, record)


def _tables(records: Mapping[str, Record]) -> set[str]:
    files = (item for record in records.values() for item in record.files.items())
    return {name.partition("/")[0] for name, file in files if "rows" in file}
