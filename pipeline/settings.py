"""What a user asks of a build, checked before any work and turned into a recipe."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from pathlib import Path
from typing import Any

from ..models.clip.weights import DEFAULT_CLIP
from ..models.device_names import check_device_name
from ..renderers import DEFAULT_SIZE, RASTERISERS
from ..schemas.errors import BikeforgeError
from ..schemas.manifest import PUBLISH
from . import inputs
from .recipe import Recipe, option
from .stage_jobs import stages_of
from .stages import STAGES
from .stages.added import REMEMBERED
from .stages.declaration import Stage

MAX_SHARDS = 20_000
_LIMITS = {
    "designs": (1, 100_000_000),
    "seed": (0, 2**32 - 1),
    "shard_size": (1, 100_000),
    "workers": (1, 1024),
    "stall_seconds": (1, 86_400),
}
_CLASHES = {
    ("workers", "scheduler"): "that sizes a local cluster",
    ("where", "designs_from"): "every row of the file is kept",
    ("fit_on", "designs_from"): "the generator is not used",
}


@dataclass(frozen=True)
class Settings:
    """A setting of the recipe that is None keeps the dataset's own, or else takes the default."""

    out: str
    designs: int | None = None
    seed: int | None = None
    shard_size: int | None = None
    rasteriser: str | None = None
    image_size: str | None = None
    where: str | None = None
    sources: str | None = None
    fit_on: str | None = None
    designs_from: str | None = None
    clip_model: str | None = None
    add_stage: Sequence[str | Stage] = ()
    drop_stage: Sequence[str] = ()
    stages: str | None = None
    redo: bool = False  # run the chosen stages even where they are current
    replace: bool = False  # replace data, or build beside other files
    force: bool = False  # both of those
    workers: int | None = None
    device: str = "auto"
    scheduler: str | None = None
    stall_seconds: int = 600

    def __post_init__(self) -> None:
        for name, value in vars(self).items():
            if isinstance(value, os.PathLike):
                object.__setattr__(self, name, os.fspath(value))
            elif name in ("add_stage", "drop_stage") and not isinstance(value, list | tuple):
                object.__setattr__(self, name, [value] if value else [])
        for name, (least, most) in _LIMITS.items():
            value = getattr(self, name)
            if value is not None and not least <= value <= most:
                raise BikeforgeError(f"{option(name)} must be {least} to {most:,}, not {value:,}.")
        for (one, other), reason in _CLASHES.items():
            if getattr(self, one) and getattr(self, other):
                raise BikeforgeError(f"{option(one)} cannot go with {option(other)}: {reason}.")
        if self.rasteriser not in (None, *RASTERISERS):
            known = " or ".join(RASTERISERS)
            raise BikeforgeError(f"Unknown rasteriser {self.rasteriser!r}. Use {known}.")
        check_device_name(self.device)

    def chosen_stages(self, recipe: Recipe) -> set[str]:
        names = [*(stage.name for stage in stages_of(recipe)), PUBLISH]
        if self.stages is None:
            return set(names)
        known = list(dict.fromkeys([*(s.group for s in STAGES), *(s.name for s in STAGES), *names]))
        asked = self.stages.lower().replace(",", " ").split()
        if unknown := [name for name in asked if name not in known]:
            raise BikeforgeError(
                f"Unknown stage {unknown[0]!r}. The stages are {', '.join(known)}, and any that "
                "--add-stage names."
            )
        if chosen := {name for name in names if {name, name.partition(".")[0]} & set(asked)}:
            return chosen
        raise BikeforgeError(
            f"--stages names no stage of this build, which has {', '.join(names)}. Others need an "
            "option, as sources needs --sources."
        )

    def recipe(self, stored: Recipe | None, added: Sequence[Stage]) -> Recipe:
        """The stored recipe with these settings laid over it. Reads the inputs that they name."""
        plain = ("designs", "seed", "shard_size", "rasteriser")
        given: dict[str, Any] = {n: v for n in plain if (v := getattr(self, n)) is not None}
        if self.image_size is not None:
            size = inputs.picture_size(self.image_size)
            given["image_size"] = None if size == DEFAULT_SIZE else "{}x{}".format(*size)
        if self.where is not None:  # an empty one lifts the dataset's own
            given |= {"where": self.where.strip() or None, "designs_from": None}
        if self.sources:
            given["sources"] = inputs.sources_input(self.sources)
        recipe = self._with_own_files(replace(stored or Recipe(), **given))
        if recipe.shards > MAX_SHARDS:
            raise BikeforgeError(
                f"{recipe.designs:,} designs would make {recipe.shards:,} shards, and the limit "
                f"is {MAX_SHARDS:,}. Raise --shard-size."
            )
        recipe = replace(recipe, added_stages=self._declarations(recipe, added))
        chosen = [stage for stage in stages_of(recipe) if stage.name in self.chosen_stages(recipe)]
        if self.clip_model or (
            not recipe.clip_model and any("clip_model" in stage.settings for stage in chosen)
        ):
            recipe = replace(recipe, clip_model=inputs.clip_input(self.clip_model or DEFAULT_CLIP))
        return recipe

    def _with_own_files(self, recipe: Recipe) -> Recipe:
        """A remembered file is read again if it is still there, so that an edit is noticed."""

        def location(name: str) -> str | None:
            known = getattr(recipe, name)
            is_there = (
                known and Path(known.location).is_absolute() and Path(known.location).exists()
            )
            return getattr(self, name) or (known.location if is_there else None)

        if file := location("fit_on"):
            recipe = replace(recipe, fit_on=inputs.fitting_designs(file)[1])
        if self.fit_on:
            recipe = replace(recipe, designs_from=None)
        if file := location("designs_from"):
            if (
                Path(file)
                .expanduser()
                .resolve()
                .is_relative_to(Path(self.out).expanduser().resolve())
            ):
                raise BikeforgeError(f"--from {file} lies in {self.out}, which the build writes.")
            own = inputs.own_designs_input(file, recipe.shard_size, recipe.designs_from)
            recipe = replace(recipe, designs_from=own, where=None, fit_on=None)
        if own := recipe.designs_from:
            if recipe.shard_size != own.about["shard_size"]:
                raise BikeforgeError(f"Another --shard-size needs --from, for {own.location}.")
            if self.designs not in (None, own.about["rows"]):
                raise BikeforgeError(
                    f"--designs cannot go with --from: {own.location} has {own.about['rows']:,} "
                    "rows, and all are kept."
                )
            recipe = replace(recipe, designs=own.about["rows"])
        return recipe

    def _declarations(self, recipe: Recipe, added: Sequence[Stage]) -> list[dict[str, Any]]:
        """The remembered stages and the named ones, each after those that it reads."""
        from ..schemas.sources import SCHEMAS

        waiting = {stage["name"]: stage for stage in recipe.added_stages}
        for name in self.drop_stage:
            if waiting.pop(name, None) is None:
                raise BikeforgeError(f"--drop-stage {name} is not a stage that was added.")
        taken = {PUBLISH, "models", *SCHEMAS, *(n for s in STAGES for n in (s.group, s.writes))}
        for stage in added:
            if stage.name in taken:
                raise BikeforgeError(f"The name {stage.name} is taken. Rename your stage.")
            if unknown := set(stage.settings) - {field.name for field in fields(Recipe)}:
                raise BikeforgeError(f"The stage {stage.name} names no setting: {min(unknown)}.")
            taken.add(stage.name)
            waiting[stage.name] = {name: getattr(stage, name) for name in REMEMBERED}
        own = stages_of(replace(recipe, added_stages=[]))
        readable = [s.writes for s in own if not s.once or s.writes.startswith("models/")]
        ordered = []
        while ready := [s for s in waiting.values() if set(s["reads"]) <= set(readable)]:
            ordered += [waiting.pop(stage["name"]) for stage in ready]
            readable += [stage["name"] for stage in ready]
        for name, stage in waiting.items():
            raise BikeforgeError(
                f"The stage {name} reads {min(set(stage['reads']) - set(readable))!r}, which no "
                f"earlier stage writes. It can read {', '.join(readable)}."
            )
        return ordered
