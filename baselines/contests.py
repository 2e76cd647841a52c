"""What each set of rules gives a method, and the form in which it takes the designs."""

from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from .. import scoring
from ..schemas.design_files import Matrix, design_matrix
from ..schemas.encoding import from_one_hot
from ..schemas.errors import BikeforgeError
from ..schemas.revised import revised_matrix, revised_table
from ..schemas.revised.tables import DESIGNS_PER_CONDITION
from ..schemas.sources import real_designs
from ..schemas.sources.files import SHA256, TABLES_SUBFOLDER
from ..schemas.sources.revised import DESIGN_TABLES, REVISED_SHA256, SUBFOLDER
from ..scoring.corrected.protocol import CONDITION_COLUMN
from .assignment import Assignment


class Corrected:
    rules, matrix = "corrected", staticmethod(design_matrix)

    def __init__(self, benchmark: scoring.Benchmark) -> None:
        self.benchmark, self.models = benchmark, benchmark.evaluator.models
        self.reference_point = benchmark.reference_point

    def conditions(self, asked: Assignment) -> scoring.Conditions:
        conditions = self.benchmark.conditions(asked.protocol)
        return conditions[: asked.count] if asked.case is None else conditions[asked.case]

    def training_designs(self) -> pa.Table:
        return real_designs(self.benchmark.sources, "train")

    def submission(self, matrix: Matrix, asked: Assignment) -> pa.Table:
        labels = np.arange(asked.count) if asked.case is None else np.full(asked.count, asked.case)
        return from_one_hot(matrix).add_column(0, CONDITION_COLUMN, [labels])


class Leaderboard:
    rules, matrix, models = "leaderboard", staticmethod(revised_matrix), "published"

    def __init__(self, benchmark: Any, reference_point: dict[str, float]) -> None:
        self.benchmark, self.reference_point = benchmark, reference_point

    def conditions(self, asked: Assignment) -> scoring.Conditions:
        return self.benchmark.conditions()[np.arange(asked.count) // DESIGNS_PER_CONDITION]

    def training_designs(self) -> pa.Table:
        return pa.table(revised_table(self.benchmark.designs("train"), mixed=True))

    def submission(self, matrix: Matrix, asked: Assignment) -> pa.Table:
        """Not decoded, because these rules evaluate the columns as they are."""
        return pa.table(revised_table(matrix))


type Contest = Corrected | Leaderboard


def contest_of(
    rules: str, benchmark: Any, sources: Path | str | None, models: Path | str | None, device: str
) -> Contest:
    from ..scoring import leaderboard  # loads torch, which a refusal need not wait for
    from ..scoring.leaderboard.criteria import REFERENCE_POINT

    if benchmark and isinstance(benchmark, leaderboard.Benchmark) != (rules == "leaderboard"):
        raise BikeforgeError(f"The benchmark is not that of the {rules} rules. Give `rules=` too.")
    if rules == "leaderboard":
        return Leaderboard(benchmark or leaderboard.Benchmark(sources, device), REFERENCE_POINT)
    return Corrected(benchmark or scoring.Benchmark(sources, models, device))


def source_tables(sources: Path | str | None) -> list[Path]:
    """The files of a user's folder that either set of rules may read."""
    revised = [Path(SUBFOLDER, name) for name in (*DESIGN_TABLES.values(), *REVISED_SHA256)]
    places = [(at, name) for at in ("", TABLES_SUBFOLDER) for name in (*SHA256, *revised)]
    return [Path(sources, *place) for place in places] if sources else []
