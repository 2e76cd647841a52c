"""The commit that makes a build's output the published dataset."""

import json
import time
from collections.abc import Mapping
from dataclasses import replace

from ...schemas.dataset import shard_path
from ...schemas.manifest import MANIFEST, DamagedError, encode_document
from ..reading.snapshot import Snapshot
from ..recipe import Recipe
from ..records import PENDING, Record, fingerprint
from ..steps import MAX_SHARDS, PUBLISH, SHARD_TABLES, Job
from ..store.datasets import PUBLISHED_DOCUMENTS, Store, describe_files
from .croissant import croissant
from .manifest import build_manifest
from .report import report
from .templates import fill


def publish(store: Store, recipe: Recipe, records: Mapping[Job, Record]) -> Record:
    """All that can fail slowly comes first, while the last publication is still whole."""
    started = time.perf_counter()
    finished = {job: records[job] for job in recipe.needs(PUBLISH)}
    _refuse_damage(store, finished)
    snapshot = Snapshot.of_records(store, finished.values())
    manifest = build_manifest(recipe, finished, snapshot)
    documents = {
        "README.md": fill("card.md.jinja", **manifest),
        "croissant.json": json.dumps(croissant(manifest), indent=1),
        "report.html": report(manifest, snapshot, finished),
    }
    with store.scratch() as folder:
        for name, text in documents.items():
            (folder / name).write_text(text, encoding="utf-8")
        manifest["documents"] = describe_files(folder)
        (folder / MANIFEST).write_bytes(encode_document(manifest))
        files = describe_files(folder)

        store.forget(PUBLISH)
        for name in PUBLISHED_DOCUMENTS:
            store.remove(name)
        _bring_in_pending(store, finished)
        _remove_surplus_shards(store, recipe)
        for name in reversed(PUBLISHED_DOCUMENTS):
            store.put(folder / name, name)
    seconds = time.perf_counter() - started
    return store.stamp(PUBLISH, Record(fingerprint(PUBLISH, recipe, finished), files, seconds, {}))


def _refuse_damage(store: Store, records: Mapping[Job, Record]) -> None:
    """Hours may have passed since a shard was written."""
    listing = store.listing()
    for record in records.values():
        for name, fault in store.damage(record, listing).items():
            raise DamagedError(f"{name} {fault}, so nothing is published. Build again to redo it.")


def _bring_in_pending(store: Store, records: Mapping[Job, Record]) -> None:
    for job, record in records.items():
        if record.pending:
            for name in record.files:
                store.move(record.location(name), name)
            store.stamp(job, replace(record, pending=False))
    store.clear(PENDING)


def _remove_surplus_shards(store: Store, recipe: Recipe) -> None:
    """Left by an earlier build of more designs, or of smaller shards."""
    for table, step in SHARD_TABLES.items():
        present = store.listing(table)
        for shard in range(recipe.shards, MAX_SHARDS):
            if shard_path(table, shard) in present:
                store.forget(Job(step, shard))
                store.remove(shard_path(table, shard))
