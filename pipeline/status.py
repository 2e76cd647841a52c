"""Where a dataset's build stands, from its records alone."""

from dataclasses import dataclass

from rich.filesize import decimal

from ..schemas.manifest import MANIFEST
from . import tally
from .recipe import Recipe
from .records import current_records
from .steps import PUBLISH, STEPS
from .store.datasets import RECIPE, Store, published_records
from .store.lock import running_build


@dataclass(frozen=True)
class StepStatus:
    step: str
    jobs: int
    done: int
    stale: int  # made from other settings or inputs, or damaged since
    bytes: int
    designs_per_second: float | None  # of one worker


@dataclass(frozen=True)
class Status:
    url: str
    recipe: Recipe
    steps: list[StepStatus]
    published_designs: int | None
    builder: str | None
    rejections: dict[str, int]
    undrawn: dict[str, str]
    damage: dict[str, str]

    @property
    def state(self) -> str:
        if self.builder:
            return f"being built by {self.builder}"
        if self.damage:
            return "damaged; build again to redo the damaged files"
        if self.published_designs is None:
            return "unfinished and not published; build again to go on"
        if any(step.done < step.jobs for step in self.steps):
            return f"unfinished; an earlier build of {self.published_designs:,} stays published"
        return "published"

    def table(self) -> list[tuple[str, ...]]:
        """A header, then a row per step."""
        rows = [
            (
                step.step,
                f"{step.done:,}/{step.jobs:,}",
                f"{step.stale:,}",
                decimal(step.bytes),
                f"{step.designs_per_second:,.0f}" if step.designs_per_second else "",
            )
            for step in self.steps
        ]
        return [("Stage", "Jobs done", "Stale", "Size", "Designs/s per worker"), *rows]

    def notes(self) -> list[str]:
        size = decimal(sum(step.bytes for step in self.steps))
        reasons = ", ".join(f"{reason} {count:,}" for reason, count in self.rejections.items())
        return [
            f"{self.url}: {self.recipe.designs:,} designs, seed {self.recipe.seed}, "
            f"{size}; {self.state}.",
            *([f"Rejected candidates: {reasons}."] if reasons else []),
            *(f"Design {id_} could not be drawn: {why}" for id_, why in self.undrawn.items()),
            *(f"{name} {fault}." for name, fault in self.damage.items()),
        ]

    def markdown(self) -> str:
        header, *rows = self.table()
        lines = (f"| {' | '.join(row)} |" for row in (header, ["---"] * len(header), *rows))
        return "\n\n".join([*self.notes(), "\n".join(lines)])


def dataset_status(out: str) -> Status:
    store = Store(out)
    recipe, manifest = store.recipe(), store.sound_document(MANIFEST)
    if recipe is None:
        raise store.no_dataset()
    is_bare_copy = manifest is not None and not store.info(RECIPE)
    records = published_records(manifest) if manifest and is_bare_copy else store.records()
    current, listing = current_records(recipe, records), store.listing()
    faults = {job: store.damage(record, listing) for job, record in current.items()}
    sound = {job: record for job, record in current.items() if not faults[job]}
    totals = tally.step_totals(recipe, sound)

    def step_status(step: str) -> StepStatus:
        total = totals.get(step, {"jobs": 0, "bytes": 0, "designs": None})
        stale = sum(job in records and job not in sound for job in recipe.jobs(step))
        rate = total["designs"] and total["designs"] / max(total["seconds"], 0.01)
        return StepStatus(step, len(recipe.jobs(step)), total["jobs"], stale, total["bytes"], rate)

    shown = [s for s in STEPS if recipe.jobs(s) and not (is_bare_copy and s == PUBLISH.step)]
    return Status(
        url=store.url,
        recipe=recipe,
        steps=[step_status(step) for step in shown],
        published_designs=manifest["settings"]["designs"] if manifest else None,
        builder=running_build(store),
        rejections=tally.rejections(current),
        undrawn=tally.undrawn(current),
        damage={name: fault for found in faults.values() for name, fault in found.items()},
    )
