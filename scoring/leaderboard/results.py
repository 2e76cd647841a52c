"""What scoring under the leaderboard's rules returns, and its forms for people and programs."""

from dataclasses import dataclass, field
from typing import Any

import pandas as pd

from ...schemas.design_files import Matrix
from ...schemas.revised.tables import SUBMISSION_ROWS
from ..results import RESULT_VERSION
from .criteria import CONSTRAINT_NAMES, RULES

VIOLATION_RATE = "Individual Constraint Violation Rate ↓: "
# Each figure's name for people, its format, and which way is better.
FIGURES = {
    "design_quality": ("Design quality", ".5f", "higher"),
    "constraint_violation": ("Constraint violation", ".3f", "lower"),
    "similarity": ("Similarity", ".4f", "lower"),
    "novelty": ("Novelty", ".2f", "higher"),
    "validity": ("Validity", ".2%", "higher"),
    "diversity": ("Diversity", ".2f", "lower"),
    "sound": ("Sound", ".2%", "higher"),
}


@dataclass(frozen=True)
class Scores:
    """A submission's scores, each the mean over its conditions."""

    design_quality: float
    constraint_violation: float
    similarity: float | None
    novelty: float | None
    validity: float
    diversity: float | None
    sound: float
    unsound: dict[str, float]  # by flaw, the share of rows that are valid but have it
    sub_scores: dict[str, float]  # under the authors' names
    designs: int
    test_table: str | None  # the SHA-256 sum of the designs that distances are measured to
    null_reason: str | None  # why the three distance scores are None, if they are
    by_condition: pd.DataFrame = field(repr=False, compare=False)  # the seven figures
    by_design: pd.DataFrame = field(repr=False, compare=False)  # condition, criteria, valid, sound
    matrix: Matrix = field(repr=False, compare=False)  # the designs, as submitted

    @property
    def complete(self) -> bool:
        return self.designs == SUBMISSION_ROWS

    @property
    def violation_rates(self) -> dict[str, float]:
        return {name: self.sub_scores[VIOLATION_RATE + name] for name in CONSTRAINT_NAMES}

    def to_dict(self) -> dict[str, Any]:
        """Everything but the three tables, ready for JSON."""
        tables = ("by_condition", "by_design", "matrix")
        values = {name: value for name, value in vars(self).items() if name not in tables}
        return dict(rules=RULES, **values, complete=self.complete, format_version=RESULT_VERSION)

    @property
    def summary(self) -> str:
        gaps = "" if self.complete else " The leaderboard takes 10,000, so this is a partial score."
        return f"{self.designs:,} designs, {RULES} rules.{gaps}"

    @property
    def headline(self) -> list[tuple[str, str, str]]:
        """The name, the value and a note for each figure."""
        return [
            (title, "-", "needs the test table")
            if (value := getattr(self, name)) is None
            else (title, format(value, style), f"{better} is better")
            for name, (title, style, better) in FIGURES.items()
        ]

    def __str__(self) -> str:
        lines = [self.summary, *filter(None, [self.null_reason]), ""]
        lines += [f"{name:<22}{value:>8}  {note}" for name, value, note in self.headline]
        shares = {"Valid but not sound": self.unsound, "Violated": self.violation_rates}
        for title, by_name in shares.items():
            ranked = sorted(((s, name) for name, s in by_name.items() if s), reverse=True)
            if ranked:
                lines += ["", title, *(f"{share:>8.2%}  {name}" for share, name in ranked)]
        return "\n".join(lines)
