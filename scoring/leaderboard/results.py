"""The scores under the leaderboard's rules."""

from dataclasses import dataclass, field
from typing import ClassVar

import pandas as pd

from ...schemas.design_columns import Matrix
from ..results import BaseScores, Figure, Standings
from .standings import CREDIT, PUBLISHED_RESULTS

FIGURES = {
    "design_quality": Figure("Design quality", ".5f", "higher"),
    "constraint_violation": Figure("Constraint violation", ".3f", "lower"),
    "similarity": Figure("Similarity", ".4f", "lower"),
    "novelty": Figure("Novelty", ".2f", "higher"),
    "validity": Figure("Validity", ".2%", "higher"),
    "diversity": Figure("Diversity", ".2f", "lower"),
    "sound": Figure("Sound", ".2%", "higher"),
}


@dataclass(frozen=True, kw_only=True)
class Scores(BaseScores):
    """A submission's scores, each the mean over its conditions."""

    FIGURES: ClassVar = FIGURES

    design_quality: float
    constraint_violation: float
    similarity: float | None
    novelty: float | None
    diversity: float | None
    sound: float
    unsound: dict[str, float]  # by flaw, the share of rows that are valid but have it
    sub_scores: dict[str, float]  # under the authors' names
    test_table: str | None  # the SHA-256 sum of the designs that distances are measured to
    null_reason: str | None  # why the three distance scores are None, if they are
    by_condition: pd.DataFrame = field(repr=False, compare=False)  # the seven figures
    by_design: pd.DataFrame = field(repr=False, compare=False)  # condition, criteria, valid, sound
    matrix: Matrix = field(repr=False, compare=False)  # the designs, as submitted

    def notes(self) -> dict[str, str]:
        nulls = {key: "needs the test table" for key in FIGURES if getattr(self, key) is None}
        return nulls | {"sound": "valid without leaning on the rules' faults"}

    def shares(self) -> dict[str, dict[str, float]]:
        return {"Valid but not sound": self.unsound} | super().shares()

    def standings(self) -> Standings:
        rows = [it._asdict() for it in PUBLISHED_RESULTS]
        caveat = "" if self.complete else "Not ranked: this is a partial score."
        return Standings(rows, "design_quality", CREDIT, caveat)

    def __str__(self) -> str:
        """Only here is the reason shown: it may name a folder, and scorecards are passed on."""
        return "\n\n".join(filter(None, [super().__str__(), self.null_reason]))
