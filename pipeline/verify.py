"""Checks every file of a dataset against its checksum."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass

from ..schemas.manifest import MANIFEST, DamagedError
from .recipe import Recipe
from .store.lock import running_build
from .store.records import Record, Store, published_records

_HASHING_THREADS = 8


@dataclass(frozen=True)
class Verdict:
    files: int
    published: bool
    damage: list[str]


def verify(out: str, report: Callable[[int, int], None] = lambda done, total: None) -> Verdict:
    """Damage is noted in the dataset's records, so that the next build redoes just that."""
    store, damage = Store(out), []
    try:
        manifest = store.document(MANIFEST)
    except DamagedError as error:
        manifest, damage = None, [str(error)]
    if not damage:
        Recipe.of_dataset(store)

    records = {job: record for job, record in store.records().items() if record.fingerprint}
    expected = list(records.values())
    if manifest:
        expected += [
            *published_records(manifest).values(),
            Record("", manifest["documents"]),
        ]
    files = {r.location(name): file for r in expected for name, file in r.files.items()}
    if damage:
        files.pop(MANIFEST, None)

    listing, faults = store.listing(), {}
    with ThreadPoolExecutor(_HASHING_THREADS) as pool:
        checks = (Record("", {name: file}) for name, file in files.items())
        for done, found in enumerate(pool.map(lambda check: store.damage(check, listing), checks)):
            faults |= found
            report(done + 1, len(files))

    if manifest:
        faults |= {
            name: "is not in the manifest, yet readers of its folder would take it for data"
            for name in listing
            if name.endswith(".parquet")
            and name.split("/")[0] in manifest["tables"]
            and name not in files
        }
    if faults and not running_build(store):
        with suppress(OSError):  # a read-only copy can still be checked
            for job, record in records.items():
                if any(record.location(name) in faults for name in record.files):
                    store.distrust(job, record)
    damage += [f"{name} {fault}" for name, fault in faults.items()]
    return Verdict(len(files), manifest is not None, damage)
