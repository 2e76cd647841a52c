"""A build from start to end, on whatever runs its jobs."""

import os
from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager, nullcontext
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from rich.filesize import decimal

from ..models.store import SHIPPED_MODELS
from ..schemas.errors import BikeforgeError
from ..schemas.manifest import MANIFEST, PUBLISH, RECIPE
from . import refusals
from .publishing.publish import adopt_copy, all_jobs
from .recipe import Recipe
from .running.jobs import Workspace
from .running.loop import Executor, InProcess, run_plan
from .running.plan import Plan
from .running.progress import Display, Progress
from .settings import Settings
from .stages.added import Finder, added_stage
from .stages.selected_designs import Selection, design_condition
from .status import Status, dataset_status
from .store.lock import build_lock
from .store.records import Store

FAILED = "The build failed"


def build(
    out: str | os.PathLike[str], *, say: Callable[[str], object] = lambda text: None, **options: Any
) -> Status:
    """Build in this process, with no Prefect or Dask. The options are `bikeforge build`'s.

    `add_stage` also takes the stages themselves. `say=print` shows progress.
    """
    from ..models.devices import torch_threads

    settings = Settings(os.fspath(out), **options)
    if settings.scheduler or settings.workers not in (None, 1):
        raise BikeforgeError("This build runs in one process. For more, use `bikeforge build`.")
    with torch_threads(1):  # like a worker: the count can change an embedding's last digits
        plan = run_build(settings, Display(say), lambda _: nullcontext(InProcess(settings.device)))
    plan.raise_failures(FAILED)
    return dataset_status(settings.out)


def run_build(
    settings: Settings, shown: Display, start: Callable[[Plan], AbstractContextManager[Executor]]
) -> Plan:
    """`start` gives the executor, if there is work. The plan says what ran and what failed."""
    store, added = Store(settings.out), [added_stage(given) for given in settings.add_stage]
    finders = {stage.name: find for stage, find in added}
    if store.is_local and Path(store.root).is_file():
        raise BikeforgeError(f"{store.url} is a file. A dataset needs a folder.")
    if settings.device.startswith("cuda") and not settings.scheduler:
        from ..models.devices import choose_device

        choose_device(settings.device)
    stored = Recipe.stored_in(store)
    recipe = settings.recipe(stored and _without_unbuilt(stored, store), [s for s, _ in added])
    if recipe.where and recipe.where != (stored and stored.where):
        design_condition(recipe.where)
        if not (recipe.sources or recipe.fit_on):  # or else the models are yet to be fitted
            Selection(SHIPPED_MODELS, recipe.where, recipe.seed).try_out()
    if stored is None:
        refusals.refuse_other_files(store, recipe, settings.replace or settings.force)
        _plan(store, settings, None, recipe, finders)  # so that a refusal leaves no trace

    with build_lock(store) as lock:
        if Recipe.stored_in(store) != stored:
            raise BikeforgeError(f"Another build has just changed {store.url}. Run this one again.")
        if not store.info(RECIPE) and (manifest := store.sound_document(MANIFEST)):
            adopt_copy(store, manifest)
        plan = _plan(store, settings, stored, recipe, finders)
        recipe.save(store)
        for name, fault in plan.damage.items():
            shown.say(f"{name} {fault}, and will be made again.")
        if plan.outstanding:
            with start(plan) as executor:
                size = decimal(refusals.bytes_to_write(plan, recipe))
                shown.say(
                    f"Building {recipe.designs:,} designs in {store.url}: "
                    f"{len(plan.outstanding):,} jobs, about {size} of new data, {executor}."
                )
                if (recipe.sources or recipe.fit_on) and not plan.outstanding[0].needs:
                    shown.say("Fitting the models comes first, and takes some minutes.")
                with shown.following(progress := Progress(plan)):
                    run_plan(plan, lock, executor, progress)
    return plan


def _plan(
    store: Store,
    settings: Settings,
    stored: Recipe | None,
    recipe: Recipe,
    finders: Mapping[str, Finder],
) -> Plan:
    if stored and stored != recipe and not (settings.replace or settings.force):
        follow_file = bool(settings.designs_from)
        refusals.refuse_replacing(store, stored, recipe, store.records(), follow_file)
    chosen = settings.chosen_stages(recipe)
    barred = refusals.barred_stages(recipe, chosen, finders)
    # A barred job that is current now may turn stale as the build goes on.
    jobs = [
        replace(job, work=partial(_refuse, barred[job.stage]), place="caller")
        if job.stage in barred
        else job
        for job in all_jobs(recipe, finders)
    ]
    wanted = [job for job in jobs if job.stage in chosen]
    forced = [j.name for j in wanted if (settings.redo or settings.force) and j.stage not in barred]
    forced += [PUBLISH] if PUBLISH in chosen and not store.sound_document(MANIFEST) else []
    plan = Plan(store, jobs, [job.name for job in wanted], forced)
    if due := list(dict.fromkeys(job.stage for job in plan.outstanding if job.stage in barred)):
        unchosen = [stage for stage in due if stage not in chosen]
        raise BikeforgeError(refusals.add_to_stages(unchosen) if unchosen else barred[due[0]])
    refusals.refuse_files_in_the_way(plan, recipe)
    if store.is_local:
        refusals.refuse_if_too_large(Path(store.root), refusals.bytes_to_write(plan, recipe))
    return plan


def _without_unbuilt(recipe: Recipe, store: Store) -> Recipe:
    """An added stage that never wrote anything does not hold up later builds."""
    begun = {job.partition("-")[0] for job in store.recorded_jobs()} if store.info(RECIPE) else None
    kept = [stage for stage in recipe.added_stages if begun is None or stage["name"] in begun]
    return replace(recipe, added_stages=kept)


def _refuse(reason: str, workspace: Workspace) -> None:
    raise BikeforgeError(reason)
