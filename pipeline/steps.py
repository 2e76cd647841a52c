"""What a build is made of: its steps, what each reads, and which settings change its output."""

from dataclasses import dataclass
from typing import NamedTuple

from ..scoring.corrected.criteria import CRITERIA_VERSION

MAX_SHARDS = 20_000
SOURCE_SURROGATES = ("structure", "drag", "validity", "usability")


@dataclass(frozen=True)
class Step:
    """Raise `version` whenever a change of code changes what the step writes, rounding aside."""

    version: int
    needs: tuple[str, ...] = ()
    settings: tuple[str, ...] = ()
    table: str | None = None  # a step with a table runs once per shard
    uses_gpu: bool = False


STEPS: dict[str, Step] = {
    "sources": Step(1, settings=("sources",)),
    "fit": Step(1, settings=("sources", "fit_on", "seed")),
    **{f"train.{name}": Step(1, settings=("sources", "seed")) for name in SOURCE_SURROGATES},
    "generate": Step(1, ("fit",), ("seed", "shard_size"), table="designs"),
    "cad": Step(1, ("generate",), table="cad"),
    "render": Step(1, ("cad",), ("rasteriser",), table="images"),
    "embed": Step(1, ("render",), ("clip_model",), table="embeddings", uses_gpu=True),
    "evaluate": Step(
        CRITERIA_VERSION,
        ("generate", "train.structure", "train.validity", "train.usability"),
        table="criteria",
    ),
    "train.embedding": Step(1, ("generate", "embed"), ("seed",), uses_gpu=True),
}
STEPS["publish"] = Step(1, needs=tuple(STEPS))

STAGES = ("sources", "fit", "generate", "cad", "render", "embed", "evaluate", "train", "publish")
SHARD_TABLES = {step.table: name for name, step in STEPS.items() if step.table}


def stage_of(step: str) -> str:
    return step.partition(".")[0]


class Job(NamedTuple):
    """The unit of work, retry and resume."""

    step: str
    shard: int | None = None

    def __str__(self) -> str:
        return self.step if self.shard is None else f"{self.step}-{self.shard:05d}"

    @classmethod
    def parse(cls, text: str) -> Job:
        step, _, shard = text.partition("-")
        return cls(step, int(shard) if shard else None)


PUBLISH = Job("publish")
