"""The settings that decide a dataset's content, and the jobs that follow from them."""

from dataclasses import asdict, dataclass, field
from typing import Any

from .steps import STEPS, Job


@dataclass(frozen=True)
class Input:
    """A file, folder or model from outside the build. Its content identifies it, not its place."""

    location: str = field(compare=False)
    sha256: str
    about: dict[str, Any] = field(default_factory=dict, compare=False)

    def __str__(self) -> str:
        return f"{self.location} (content {self.sha256[:8]})"


@dataclass(frozen=True)
class Recipe:
    designs: int = 1_400_000
    seed: int = 0
    shard_size: int = 2_500
    rasteriser: str = "thorvg"
    sources: Input | None = None
    fit_on: Input | None = None
    clip_model: Input | None = None

    @classmethod
    def from_json(cls, content: dict[str, Any]) -> Recipe:
        values: dict[str, Any] = {
            name: Input(**value) if isinstance(value, dict) else value
            for name, value in content.items()
        }
        return cls(**values)

    def to_json(self) -> dict[str, Any]:
        return asdict(self)

    @property
    def shards(self) -> int:
        return -(-self.designs // self.shard_size)

    def ids(self, shard: int) -> range:
        return range(shard * self.shard_size, min((shard + 1) * self.shard_size, self.designs))

    def size(self, job: Job) -> int:
        """A job's share of its stage: a shard's designs, or one."""
        return 1 if job.shard is None else len(self.ids(job.shard))

    def jobs(self, *steps: str) -> list[Job]:
        """The jobs of the given steps, or of all. Each comes after those that it needs."""
        return [
            Job(step, shard)
            for step in steps or STEPS
            if step != "sources" or self.sources
            for shard in (range(self.shards) if STEPS[step].table else [None])
        ]

    def needs(self, job: Job) -> list[Job]:
        steps = STEPS[job.step].needs
        if job.shard is None:
            return self.jobs(*steps) if steps else []
        return [Job(step, job.shard if STEPS[step].table else None) for step in steps]

    def describe(self, job: Job) -> str:
        if job.shard is None:
            return job.step
        ids = self.ids(job.shard)
        return f"{job.step} shard {job.shard} (ids {ids.start} to {ids.stop - 1})"
