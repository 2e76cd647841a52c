"""What a user asks of a build, checked before any work and turned into a recipe."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from ..models.clip.weights import DEFAULT_CLIP, clip_location, describe_clip
from ..models.device_names import check_device_name
from ..schemas.digests import digest
from ..schemas.errors import BikeforgeError
from .recipe import Input, Recipe
from .steps import MAX_SHARDS, STAGES, STEPS, stage_of
from .store.files import file_sha256

_LIMITS = {
    "designs": (1, 100_000_000),
    "seed": (0, 2**32 - 1),
    "shard_size": (1, 100_000),
    "workers": (1, 1024),
    "stall_seconds": (1, 86_400),
}


def option(setting: str) -> str:
    return "--" + setting.replace("_", "-")


@dataclass(frozen=True)
class Settings:
    """A setting of the recipe that is None keeps the dataset's own, or else takes the default."""

    out: str
    designs: int | None = None
    seed: int | None = None
    shard_size: int | None = None
    rasteriser: str | None = None
    sources: str | None = None
    fit_on: str | None = None
    clip_model: str | None = None
    stages: str | None = None
    force: bool = False  # `redo`, and also replace data or build beside other files
    redo: bool = False  # run the chosen stages even where they are current
    workers: int | None = None
    device: str = "auto"
    scheduler: str | None = None
    stall_seconds: int = 600

    def __post_init__(self) -> None:
        for name, (least, most) in _LIMITS.items():
            value = getattr(self, name)
            if value is not None and not least <= value <= most:
                raise BikeforgeError(f"{option(name)} must be {least} to {most:,}, not {value:,}.")
        check_device_name(self.device)
        if self.scheduler and self.workers:
            raise BikeforgeError(
                "--workers sizes a local cluster, so it cannot go with --scheduler."
            )
        if not self.steps:
            raise BikeforgeError(f"--stages names no stage. The stages are {', '.join(STAGES)}.")

    @property
    def steps(self) -> list[str]:
        """The steps that `stages` chooses."""
        if self.stages is None:
            return list(STEPS)
        names = self.stages.lower().replace(",", " ").split()
        for name in names:
            if name not in (*STAGES, *STEPS):
                known = ", ".join(dict.fromkeys((*STAGES, *STEPS)))
                raise BikeforgeError(f"Unknown stage {name!r}. The stages are {known}.")
        return [step for step in STEPS if step in names or stage_of(step) in names]

    def recipe(self, stored: Recipe | None) -> Recipe:
        """The stored recipe with these settings laid over it. Fetches the inputs that they name."""
        plain = ("designs", "seed", "shard_size", "rasteriser")
        given: dict[str, Any] = {n: v for n in plain if (v := getattr(self, n)) is not None}
        recipe = replace(stored or Recipe(), **given)
        if recipe.shards > MAX_SHARDS:
            raise BikeforgeError(
                f"{recipe.designs:,} designs would make {recipe.shards:,} shards, and the limit "
                f"is {MAX_SHARDS:,}. Raise --shard-size."
            )
        if self.device.startswith("cuda") and not self.scheduler:
            from ..models.devices import choose_device

            choose_device(self.device)
        if self.rasteriser:
            _check_rasteriser(self.rasteriser)
        if self.sources:
            recipe = replace(recipe, sources=_sources(self.sources))
        if self.fit_on:
            recipe = replace(recipe, fit_on=_own_designs(self.fit_on))
        if self.clip_model or ("embed" in self.steps and not recipe.clip_model):
            recipe = replace(recipe, clip_model=clip_input(self.clip_model or DEFAULT_CLIP))
        if self.steps == ["sources"] and not recipe.sources:
            raise BikeforgeError("The sources stage needs --sources: 'public' or a folder.")
        return recipe


def clip_input(name: str) -> Input:
    about = describe_clip(name)
    return Input(clip_location(name), digest([about["sha256"], about["preprocessing"]]), about)


def _check_rasteriser(name: str) -> None:
    from ..renderers import RASTERISERS

    if name not in RASTERISERS:
        raise BikeforgeError(f"Unknown rasteriser {name!r}. Use {' or '.join(RASTERISERS)}.")


def _sources(spec: str) -> Input:
    from ..schemas.sources.files import PUBLIC, SHA256, source_file, source_folder

    folder = source_folder(spec)
    sums = [file_sha256(source_file(folder, name)) for name in SHA256 if name.endswith(".csv")]
    return Input(spec if spec == PUBLIC else str(folder.resolve()), digest(sums))


def _own_designs(file: str) -> Input:
    from ..schemas.design_files import read_designs

    path = Path(file).expanduser().resolve()
    rows = read_designs(path).num_rows
    return Input(str(path), file_sha256(path), {"rows": rows})
