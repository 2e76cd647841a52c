"""The scores under the corrected rules, and the baselines' to compare them with."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar

from ..results import BaseScores, Figure, Standings
from .protocol import CONDITION_COUNT, DESIGNS_PER_CASE

STANDINGS_FILE = Path(__file__).with_name("standings.json")


@dataclass(frozen=True, kw_only=True)
class Scores(BaseScores):
    """A submission's scores. Under the unconditional protocol each is the mean over the cases."""

    FIGURES: ClassVar = {
        "validity": Figure("Validity", ".2%", "higher"),
        "optimality": Figure("Optimality", ".4f", "higher"),
        "similarity": Figure("Similarity", ".4f", "lower"),
        "meets_constraints": Figure("Meets constraints", ".2%"),
        "buildable": Figure("Buildable", ".2%"),
        "distinct": Figure("Distinct", ".2%"),
        "outside_training_data": Figure("Outside training data", ".2%"),
    }
    ALSO_TABULATED: ClassVar = ("optimality_error", "protocol")

    optimality: float
    similarity: float
    validity_interval: tuple[float, float]
    similarity_interval: tuple[float, float]
    optimality_estimated: bool
    optimality_error: float  # the standard error of an estimate
    meets_constraints: float
    buildable: float
    valid_and_buildable: float  # equals `validity`, since a valid design is buildable
    distinct: float
    copies_of_training: float
    copies_of_test: float
    outside_training_data: float
    outside_by_model: dict[str, float]
    added_check_rates: dict[str, float]
    protocol: str
    cases: list[dict[str, float]]
    reference_point: dict[str, float]
    models: dict[str, str]
    targets: str

    def remarks(self) -> list[str]:
        cases = f", {len(self.cases)} of 10 cases" if self.cases else ""
        copies = f"{self.copies_of_test:.2%} are copies of test designs, which flatters similarity."
        return [f"The {self.protocol} protocol{cases}.", *[copies] * bool(self.copies_of_test)]

    def notes(self) -> dict[str, str]:
        estimated = f"estimated, with a standard error of {self.optimality_error:.5f}"
        outside = (f"{name} {share:.1%}" for name, share in self.outside_by_model.items())
        return {
            "validity": "95% interval {:.2%} to {:.2%}".format(*self.validity_interval),
            "optimality": estimated if self.optimality_estimated else "exact",
            "similarity": "95% interval {:.4f} to {:.4f}".format(*self.similarity_interval),
            "meets_constraints": "the paper's 15 alone",
            "buildable": "passes the geometric checks",
            "distinct": f"copies of training designs {self.copies_of_training:.2%}, "
            f"of test designs {self.copies_of_test:.2%}",
            "outside_training_data": ", ".join(outside),
        }

    def standings(self) -> Standings:
        """The baselines of the same protocol that met as many cases, from case 0."""
        stored = json.loads(STANDINGS_FILE.read_bytes())
        rows = [row for row in stored["rows"] if (row["cases"] or 0) == len(self.cases)]
        caveat = ""
        if (stored["models"], stored["targets"]) != (self.models, self.targets):
            caveat = "Not ranked: the baselines were scored with other models or targets."
        elif any(case["case"] >= len(self.cases) for case in self.cases):
            caveat = "Not ranked: the baselines met other cases, from case 0."
        elif self.designs < (len(self.cases) * DESIGNS_PER_CASE or CONDITION_COUNT):
            caveat = "Not ranked: hypervolume grows with the number of designs."
        return Standings(rows, "optimality", stored["credit"], caveat)

    def __str__(self) -> str:
        models = (f"{name:<11}{digest}" for name, digest in self.models.items())
        return "\n".join([super().__str__(), "", "Models", *models])
