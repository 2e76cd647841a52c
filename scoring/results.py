"""What `score` returns, and its forms for people and programs."""

from dataclasses import dataclass, field, fields
from typing import Any

from .scored_designs import ScoredDesigns

RESULT_VERSION = 2


@dataclass(frozen=True)
class Scores:
    """A submission's scores. Under the unconditional protocol each is the mean over the cases."""

    rules: str
    validity: float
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
    violation_rates: dict[str, float]
    added_check_rates: dict[str, float]
    protocol: str
    designs: int
    complete: bool  # whether it has all the designs that the protocol asks for
    cases: list[dict[str, float]]
    reference_point: dict[str, float]
    models: dict[str, str]
    targets: str
    rows: ScoredDesigns = field(repr=False, compare=False)

    def to_dict(self) -> dict[str, Any]:
        """Everything but `rows`, ready for JSON."""
        values = {f.name: getattr(self, f.name) for f in fields(self) if f.name != "rows"}
        return values | {"format_version": RESULT_VERSION}

    def to_html(self, title: str = "Designs") -> str:
        """A self-contained scorecard with plots and the best designs drawn."""
        from .scorecard import scorecard  # matplotlib is slow to import

        return scorecard(self, self.rows, title)

    @property
    def summary(self) -> str:
        cases = f", {len(self.cases)} of 10 cases" if self.cases else ""
        designs = f"{self.designs:,} design{'s' * (self.designs != 1)}"
        lines = [f"{designs}, {self.rules} rules, {self.protocol} protocol{cases}."]
        if not self.complete:
            lines.append("The protocol takes 10,000, so this is a partial score.")
        if self.copies_of_test:
            lines.append(
                f"{self.copies_of_test:.2%} are copies of test designs, which flatters similarity."
            )
        return " ".join(lines)

    @property
    def headline(self) -> list[tuple[str, str, str]]:
        """The name, the value and a note for each figure, the three scores first."""
        validity = "95% interval {:.2%} to {:.2%}".format(*self.validity_interval)
        similarity = "95% interval {:.4f} to {:.4f}".format(*self.similarity_interval)
        estimated = f"estimated, with a standard error of {self.optimality_error:.5f}"
        method = estimated if self.optimality_estimated else "exact"
        copies = (
            f"copies of training designs {self.copies_of_training:.2%}, "
            f"of test designs {self.copies_of_test:.2%}"
        )
        outside = ", ".join(f"{name} {share:.1%}" for name, share in self.outside_by_model.items())
        return [
            ("Validity", f"{self.validity:.2%}", f"higher is better; {validity}"),
            ("Optimality", f"{self.optimality:.4f}", f"higher is better; {method}"),
            ("Similarity", f"{self.similarity:.4f}", f"lower is better; {similarity}"),
            ("Meets constraints", f"{self.meets_constraints:.2%}", "the paper's 15 alone"),
            ("Buildable", f"{self.buildable:.2%}", "passes the geometric checks"),
            ("Distinct", f"{self.distinct:.2%}", copies),
            ("Outside training data", f"{self.outside_training_data:.2%}", outside),
        ]

    def __str__(self) -> str:
        rates = sorted(self.rows.violation_rates.items(), key=lambda item: -item[1])
        return "\n".join(
            [
                self.summary,
                "",
                *(f"{name:<28}{value:>8}  {note}" for name, value, note in self.headline),
                "",
                f"{'Check':<28}{'Violated':>8}",
                *(f"{name:<28}{rate:>8.2%}" for name, rate in rates if rate),
                "",
                "Models",
                *(f"{name:<11}{digest}" for name, digest in self.models.items()),
            ]
        )
