"""What a running job sees: its order, checked local inputs, and a folder for its output."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import pyarrow as pa

from ..schemas.dataset import shard_path
from .plan import Order
from .records import Record
from .steps import STEPS, Job
from .store.datasets import Store
from .store.parquet import read_batches, write_parquet


@dataclass(frozen=True)
class Work:
    order: Order
    store: Store
    needs: dict[Job, Record]
    scratch: Path
    report: Callable[[int], None]
    details: dict[str, Any] = field(default_factory=dict)

    @property
    def output(self) -> Path:
        """Laid out like the dataset's root."""
        return self.scratch / "output"

    @property
    def shard(self) -> int:
        assert self.order.job.shard is not None
        return self.order.job.shard

    def models(self) -> Path:
        """A folder with the models that this job needs."""
        for job, record in self.needs.items():
            if job.shard is None:
                self.store.fetch_checked(job, record, self.scratch)
        return self.scratch / "models"

    def batches(
        self, step: str, shard: int, rows: int, columns: list[str] | None = None
    ) -> Iterator[pa.Table]:
        """One shard of another step's table, `rows` at a time."""
        job = Job(step, shard)
        self.store.fetch_checked(job, self.needs[job], self.scratch)
        file = self.scratch / _shard_file(job)
        yield from read_batches(file, rows, columns)
        file.unlink()

    def write_shard(self, batches: Iterable[pa.Table]) -> None:
        def reported() -> Iterator[pa.Table]:
            designs = 0
            for batch in batches:
                yield batch
                designs += batch.num_rows
                self.report(designs)

        write_parquet(self.output / _shard_file(self.order.job), reported())


def _shard_file(job: Job) -> str:
    table = STEPS[job.step].table
    assert table and job.shard is not None
    return shard_path(table, job.shard)
