"""Where a dataset's build stands, from its records alone."""

from collections import Counter
from dataclasses import dataclass
from itertools import islice

from rich.filesize import decimal

from ..schemas.manifest import MANIFEST, PUBLISH, RECIPE
from ..schemas.markdown import markdown_table, markdown_text
from .publishing import tally
from .publishing.publish import all_jobs
from .recipe import Recipe
from .running.jobs import current_records
from .stage_jobs import stages_of
from .store.lock import running_build
from .store.records import Store, published_records

HEADER = ("Stage", "Jobs done", "Stale", "Size", "Designs/s per worker")
_UNDRAWN_SHOWN = 20


@dataclass(frozen=True)
class StageStatus:
    stage: str
    jobs: int
    done: int
    stale: int  # made from other settings, inputs or code, or damaged since
    bytes: int
    designs_per_second: float | None  # of one worker

    def cells(self) -> tuple[str, ...]:
        rate = f"{self.designs_per_second:,.0f}" if self.designs_per_second else ""
        counts = f"{self.done:,}/{self.jobs:,}", f"{self.stale:,}"
        return self.stage, *counts, decimal(self.bytes), rate


@dataclass(frozen=True, repr=False)
class Status:
    state: str
    stages: list[StageStatus]
    notes: list[str]

    def __repr__(self) -> str:
        return "\n".join(self.notes)

    def markdown(self) -> str:
        table = markdown_table(HEADER, (stage.cells() for stage in self.stages), text_columns=1)
        return "\n\n".join([*map(markdown_text, self.notes), table])


def dataset_status(out: str) -> Status:
    store = Store(out)
    recipe, manifest = Recipe.of_dataset(store), store.sound_document(MANIFEST)
    jobs, records = all_jobs(recipe), store.records()
    if manifest and not store.info(RECIPE):  # a copy, without the build's own records
        jobs, records = [j for j in jobs if j.stage != PUBLISH], published_records(manifest)
    current, listing = current_records(jobs, records), store.listing()
    faults = {name: store.damage(record, listing) for name, record in current.items()}
    damage = [f"{name} {fault}." for found in faults.values() for name, fault in found.items()]
    sound = {name: record for name, record in current.items() if not faults[name]}
    totals = tally.stage_totals(jobs, sound)
    stale = Counter(job.stage for job in jobs if job.name in records and job.name not in sound)
    stages = []
    for stage, count in Counter(job.stage for job in jobs).items():
        total = totals.get(stage, {"jobs": 0, "bytes": 0, "designs": None})
        rate = total["designs"] and total["designs"] / max(total["seconds"], 0.01)
        stages.append(StageStatus(stage, count, total["jobs"], stale[stage], total["bytes"], rate))

    versions = manifest["stage_versions"] if manifest else {}
    if builder := running_build(store):
        state = f"being built by {builder}"
    elif damage:
        state = "damaged; build again to redo the damaged files"
    elif not manifest:
        state = "unfinished and not published; build again to go on"
    elif len(sound) == len(jobs):
        state = "published"
    elif (published := Recipe.from_json(manifest["settings"])) == recipe and not any(
        record.pending for record in records.values()
    ):
        state = "published; build again to bring it up to date"
    else:
        state = f"unfinished; an earlier build of {published.designs:,} stays published"

    origin = f"from {own.location}" if (own := recipe.designs_from) else f"seed {recipe.seed}"
    origin += f", where {recipe.where}" if recipe.where else ""
    size = decimal(sum(stage.bytes for stage in stages))
    notes = [f"{store.url}: {recipe.designs:,} designs, {origin}, {size}; {state}."]
    notes += [
        s.outdated[v] for s in stages_of(recipe) if (v := versions.get(s.name, 0)) in s.outdated
    ]
    notes += [record.details["note"] for record in current.values() if "note" in record.details]
    if rejections := tally.counts(current, "rejections"):
        notes.append(
            f"Rejected candidates: {', '.join(f'{r} {n:,}' for r, n in rejections.items())}."
        )
    undrawn = tally.undrawn(current)
    for design, reason in islice(undrawn.items(), _UNDRAWN_SHOWN):
        notes.append(f"Design {design} could not be drawn: {reason}")
    if len(undrawn) > _UNDRAWN_SHOWN:
        notes.append(f"In all, {len(undrawn):,} could not be drawn. {MANIFEST} names each.")
    return Status(state, stages, notes + damage)
