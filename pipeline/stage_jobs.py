"""Turns a recipe's stages into jobs."""

from collections.abc import Iterator, Mapping
from functools import partial
from typing import Any

from ..schemas.errors import BikeforgeError
from .recipe import Input, Recipe
from .running.jobs import Job, current_records, job_name
from .stage_calls import call_stage
from .stages import STAGES
from .stages.added import Finder, remembered_stage
from .stages.declaration import Stage
from .store.records import Store


def stages_of(recipe: Recipe) -> list[Stage]:
    """Each follows those that it reads. Users' stages come without their code."""
    own = [stage for stage in STAGES if stage.when(recipe)]
    return own + [remembered_stage(declaration) for declaration in recipe.added_stages]


def stage_jobs(recipe: Recipe, added: Mapping[str, Finder] | None = None) -> list[Job]:
    """`added` finds the code of those of the user's stages that were named."""
    stages, jobs = stages_of(recipe), []
    writers = {stage.writes: stage for stage in stages}

    def shards_of(stage: Stage) -> list[int | None]:
        return [None] if stage.once else list(range(recipe.shards))

    for stage in stages:
        find = (added or {}).get(stage.name, partial(_own_stage, stage.name, stage.version, recipe))
        runs_as = find() if added and stage.name in added else stage
        for shard in shards_of(stage):
            ids = None if shard is None else recipe.ids(shard)
            needs = [
                job_name(writer.name, part)
                for writer in map(writers.__getitem__, stage.reads)
                for part in (shards_of(writer) if stage.once or writer.once else [shard])
            ]
            made_from = [stage.version, len(ids) if ids else 1, _settings(stage, recipe, shard)]
            work = partial(call_stage, find, stage.code, recipe, shard)
            place = "caller" if runs_as.in_caller else "gpu" if runs_as.gpu else "cpu"
            jobs.append(
                Job(stage.name, shard, work, made_from, needs, ids, place, runs_as.thread_safe)
            )
    return jobs


def complete_files(store: Store) -> Iterator[tuple[str, dict[str, Any]]]:
    """The files of each stage that is complete and current."""
    jobs = stage_jobs(Recipe.of_dataset(store))
    current = current_records(jobs, store.records())
    unfinished = {j.stage for j in jobs if j.name not in current or current[j.name].pending}
    for job in jobs:
        if job.stage not in unfinished:
            yield from current[job.name].files.items()


def _settings(stage: Stage, recipe: Recipe, shard: int | None) -> list[Any]:
    values = [getattr(recipe, name) for name in stage.settings]
    while values and values[-1] is None:  # so a stage can gain a setting, and keep stored work
        values.pop()
    values = [v.part(stage.writes, shard) if isinstance(v, Input) else v for v in values]
    return [*values, stage.code, recipe.shard_size] if stage.code else values


def _own_stage(name: str, version: int, recipe: Recipe) -> Stage:
    for stage in stages_of(recipe):
        if (stage.name, stage.version) == (name, version):
            return stage
    raise BikeforgeError("Its worker runs another version of bikeforge.")
