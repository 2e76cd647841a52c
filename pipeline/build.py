"""Opens a dataset for building, after refusing whatever would lose data or cannot finish."""

import shutil
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import fields
from pathlib import Path

from rich.filesize import decimal

from ..schemas.errors import BikeforgeError
from ..schemas.manifest import MANIFEST
from .plan import Plan
from .recipe import Recipe
from .records import Record
from .settings import Settings, option
from .steps import SHARD_TABLES, STEPS, Job
from .store.datasets import PUBLISHED_DOCUMENTS, RECIPE, Store, published_records
from .store.files import SCRATCH, STATE
from .store.lock import build_lock


@contextmanager
def open_build(settings: Settings) -> Iterator[Plan]:
    """The plan of a build, with the dataset locked and its recipe stored."""
    store = Store(settings.out)
    if store.is_local and Path(store.root).is_file():
        raise BikeforgeError(f"{store.url} is a file. A dataset needs a folder.")
    if store.recipe() is None:
        _refuse_other_files(store, settings.force)
        _plan(store, settings)  # so that a refusal leaves no trace
    with build_lock(store):
        store.clear(SCRATCH)
        _settle_manifest(store)
        plan = _plan(store, settings)
        store.save_recipe(plan.recipe)
        yield plan


def _plan(store: Store, settings: Settings) -> Plan:
    stored, records = store.recipe(), store.records()
    recipe = settings.recipe(stored)
    if stored and not settings.force:
        _refuse_replacing(store, stored, recipe, records)
    plan = Plan(store, recipe, records, settings.steps, settings.force or settings.redo)
    if store.is_local:
        _refuse_if_too_large(Path(store.root), plan.bytes_to_write())
    return plan


def _settle_manifest(store: Store) -> None:
    """Withdraw a damaged publication; take up a sound one that was copied without its records."""
    manifest = store.sound_document(MANIFEST)
    if manifest is None:
        for name in PUBLISHED_DOCUMENTS:
            store.remove(name)
    elif not store.info(RECIPE):
        for job, record in published_records(manifest).items():
            store.save_record(job, record)


def _refuse_other_files(store: Store, force: bool) -> None:
    from ..schemas.sources import SCHEMAS

    others = [name for name in store.children() if name not in (STATE, "lost+found", ".DS_Store")]
    # Some file systems ignore case, and a build would replace what has one of these names.
    ours = {name.lower() for name in (*PUBLISHED_DOCUMENTS, *SHARD_TABLES, *SCHEMAS, "models")}
    if clashing := [name for name in others if name.lower() in ours]:
        raise BikeforgeError(
            f"{store.url} holds other files under names that a dataset uses "
            f"({', '.join(clashing)}). Move them, or choose another folder."
        )
    if others and not force:
        raise BikeforgeError(
            f"{store.url} holds other files ({', '.join(others[:3])}). Choose an empty folder, "
            "or add --force to build beside them; they are never deleted."
        )


def _refuse_replacing(
    store: Store, stored: Recipe, recipe: Recipe, records: Mapping[Job, Record]
) -> None:
    # Shipped models are mere copies, so replacing them loses nothing.
    done = {job.step for job, record in records.items() if not record.details.get("shipped")}
    in_use = {name for step in done for name in STEPS[step].settings}
    if "generate" in done:
        in_use |= set(STEPS["fit"].settings)
    if any(_last_id(stored, job, record) >= recipe.designs for job, record in records.items()):
        in_use.add("designs")
    for name in (field.name for field in fields(Recipe)):
        old, new = getattr(stored, name), getattr(recipe, name)
        if name in in_use and old != new:
            raise BikeforgeError(
                f"{store.url} was built with {option(name)} {'unset' if old is None else old}, and "
                f"{new} would replace its data. Choose another folder, or add --force."
            )


def _last_id(recipe: Recipe, job: Job, record: Record) -> int:
    rows = sum(file.get("rows", 0) for file in record.files.values())
    return -1 if job.shard is None else job.shard * recipe.shard_size + rows - 1


def _refuse_if_too_large(folder: Path, needed_bytes: int) -> None:
    free_bytes = shutil.disk_usage(next(p for p in (folder, *folder.parents) if p.exists())).free
    if needed_bytes > free_bytes:
        raise BikeforgeError(
            f"Not enough disk space: this build needs about {decimal(needed_bytes)}, and "
            f"{folder} has {decimal(free_bytes)} free."
        )
