"""What `score` returns, and its forms for people and programs."""

from dataclasses import dataclass, field, fields
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

RESULT_VERSION = 1


@dataclass(frozen=True)
class ScoredDesigns:
    """The rows behind the scores."""

    designs: pa.Table
    conditions: NDArray[np.int64]
    objectives: NDArray[np.float64]
    violations: NDArray[np.bool_]  # a row per design, a column per constraint
    points: NDArray[np.float64]  # in the space of the similarity score
    test_points: NDArray[np.float64]


@dataclass(frozen=True)
class Scores:
    """A submission's scores. Under the unconditional protocol each is the mean over the cases."""

    validity: float
    optimality: float
    similarity: float
    validity_interval: tuple[float, float]
    similarity_interval: tuple[float, float]
    buildable: float
    valid_and_buildable: float
    outside_training_data: float
    outside_by_model: dict[str, float]
    violation_rates: dict[str, float]
    protocol: str
    designs: int
    complete: bool  # whether every condition of the protocol has a design
    optimality_estimated: bool
    cases: list[dict[str, float]]
    reference_point: dict[str, float]
    models: dict[str, str]
    rows: ScoredDesigns = field(repr=False, compare=False)

    def to_dict(self) -> dict[str, Any]:
        """Everything but `rows`, ready for JSON."""
        values = {f.name: getattr(self, f.name) for f in fields(self) if f.name != "rows"}
        return values | {"format_version": RESULT_VERSION}

    def to_html(self, title: str = "Designs") -> str:
        """A self-contained scorecard with plots and the best designs drawn."""
        from .scorecard import scorecard  # matplotlib is slow to import

        return scorecard(self, title)

    @property
    def summary(self) -> str:
        cases = f", {len(self.cases)} of 10 cases" if self.cases else ""
        gaps = (
            ""
            if self.complete
            else ". Not all conditions have a design, so this is a partial score"
        )
        return f"{self.designs:,} designs, {self.protocol} protocol{cases}{gaps}."

    @property
    def headline(self) -> list[tuple[str, str, str]]:
        """The name, the value and a note for each figure, the three scores first."""
        validity = "95% interval {:.2%} to {:.2%}".format(*self.validity_interval)
        similarity = "95% interval {:.4f} to {:.4f}".format(*self.similarity_interval)
        method = "estimated" if self.optimality_estimated else "exact"
        outside = ", ".join(f"{name} {share:.1%}" for name, share in self.outside_by_model.items())
        return [
            ("Validity", f"{self.validity:.2%}", f"higher is better; {validity}"),
            ("Optimality", f"{self.optimality:.4f}", f"higher is better; {method}"),
            ("Similarity", f"{self.similarity:.4f}", f"lower is better; {similarity}"),
            ("Buildable", f"{self.buildable:.2%}", f"{self.valid_and_buildable:.2%} also valid"),
            ("Outside training data", f"{self.outside_training_data:.2%}", outside),
        ]

    def __str__(self) -> str:
        rates = sorted(self.violation_rates.items(), key=lambda item: -item[1])
        return "\n".join(
            [
                self.summary,
                "",
                *(f"{name:<26}{value:>8}  {note}" for name, value, note in self.headline),
                "",
                f"{'Constraint':<26}{'Violated':>8}",
                *(f"{name:<26}{rate:>8.2%}" for name, rate in rates),
                "",
                "Models",
                *(f"{name:<11}{digest}" for name, digest in self.models.items()),
            ]
        )
