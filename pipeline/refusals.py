"""What a build refuses before any work, because it would lose data or could not finish."""

import shutil
from collections.abc import Collection, Mapping
from dataclasses import fields
from pathlib import Path

from rich.filesize import decimal

from ..schemas.errors import BikeforgeError
from ..schemas.manifest import DOCUMENTS, MANIFEST, PUBLISH, STATE
from .recipe import Recipe, option
from .running.plan import Plan
from .stage_jobs import stage_jobs, stages_of
from .store.records import Record, Store

_BYTES_PER_MODEL = 5_000_000


def refuse_other_files(store: Store, recipe: Recipe, replace: bool) -> None:
    """For a folder that holds no dataset yet."""
    from ..schemas.sources import SCHEMAS

    others = [name for name in store.children() if name not in (STATE, "lost+found", ".DS_Store")]
    ours = [*DOCUMENTS, *SCHEMAS, *(stage.writes.split("/")[0] for stage in stages_of(recipe))]
    # Some file systems ignore case.
    if clashing := [name for name in others if name.lower() in map(str.lower, ours)]:
        raise store.in_the_way(clashing)
    if others and not replace:
        raise BikeforgeError(
            f"{store.url} holds other files ({', '.join(others[:3])}). Choose an empty folder, "
            "or add --replace to build beside them; they are never deleted."
        )


def refuse_files_in_the_way(plan: Plan, recipe: Recipe) -> None:
    """Where a stage has never written, whatever is there is someone else's."""
    places = {stage.name: [stage.writes] for stage in stages_of(recipe)} | {PUBLISH: DOCUMENTS}
    begun = {job.partition("-")[0] for job in plan.store.recorded_jobs()}
    begun |= set((plan.store.sound_document(MANIFEST) or {}).get("stage_versions", ()))
    new = dict.fromkeys(job.stage for job in plan.outstanding if job.stage not in begun)
    if clashing := [name for stage in new for name in places[stage] if plan.store.exists(name)]:
        raise plan.store.in_the_way(clashing)


def refuse_replacing(
    store: Store, stored: Recipe, recipe: Recipe, records: Mapping[str, Record], follow_file: bool
) -> None:
    """`follow_file` lets the dataset follow edits to the file that it was built from."""
    # Shipped models are mere copies, so replacing them loses nothing.
    kept = {name for name, record in records.items() if not record.details.get("shipped")}
    jobs, rows = stage_jobs(stored), 0
    for job in reversed(jobs):
        if job.name in kept:
            kept.update(job.needs)
            written = records[job.name].files.values() if job.name in records else ()
            rows = max([rows, *(job.ids.start + file["rows"] for file in written if job.ids)])
    done = {job.stage for job in jobs if job.name in kept}
    in_use = {name for stage in stages_of(stored) if stage.name in done for name in stage.settings}
    in_use |= {"designs"} if rows > recipe.designs else set()
    old_file, new_file = stored.designs_from, recipe.designs_from
    if old_file and new_file and old_file.location == new_file.location:
        if done and old_file.sha256 != new_file.sha256 and not follow_file:
            raise BikeforgeError(
                f"{new_file.location} has changed since {store.url} was built from it. Name it in "
                "--from to redo the shards that differ."
            )
        in_use -= {"designs", "designs_from"}
    changed = [f.name for f in fields(Recipe) if getattr(stored, f.name) != getattr(recipe, f.name)]
    for name in reversed(changed):
        if name in in_use:
            old, new = (getattr(one, name) for one in (stored, recipe))
            raise BikeforgeError(
                f"{store.url} was built with {option(name)} {'unset' if old is None else old}, and "
                f"{'the default' if new is None else new} would replace its data. Choose another "
                "folder, or add --replace."
            )


def barred_stages(
    recipe: Recipe, chosen: Collection[str], named: Collection[str]
) -> dict[str, str]:
    """By stage, why this build may not run it."""
    barred = {}
    for stage in stages_of(recipe):
        if stage.code and stage.name not in named:
            how = f"--add-stage {stage.spec}" if stage.spec else "it to add_stage in Python"
            barred[stage.name] = (
                f"The table {stage.name} is missing or stale, and its code was not named. Add "
                f"{how}, or delete the table with --drop-stage {stage.name}."
            )
        elif stage.name not in chosen and not stage.comes_along:
            barred[stage.name] = add_to_stages([stage.name])
    return barred


def add_to_stages(names: Collection[str]) -> str:
    stages = ",".join(names)
    return f"The chosen stages read output that is missing or stale. Add {stages} to --stages."


def bytes_to_write(plan: Plan, recipe: Recipe) -> int:
    """An estimate. Forced or repaired output takes the place of its old file."""
    sizes = {s.name: s.bytes_per_design(recipe) for s in stages_of(recipe) if not s.once}
    new = (job for job in plan.outstanding if job.name not in plan.current)
    return int(sum(job.size * sizes.get(job.stage, _BYTES_PER_MODEL) for job in new))


def refuse_if_too_large(folder: Path, needed_bytes: int) -> None:
    free_bytes = shutil.disk_usage(next(p for p in (folder, *folder.parents) if p.exists())).free
    if needed_bytes > free_bytes:
        raise BikeforgeError(
            f"Not enough disk space: this build needs about {decimal(needed_bytes)}, and "
            f"{folder} has {decimal(free_bytes)} free."
        )
