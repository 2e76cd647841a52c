"""Measures a study's designs, and tabulates the result."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from ...schemas.markdown import markdown_table
from ...scoring import metrics
from ...scoring.metrics.reporting.results import CONDITIONAL
from .catalogue import Row, Study
from .problem import Problem

UNSEEN = "Unseen data"
MOST_DECIMALS = 4

type Samples = Mapping[str, Sequence[pd.DataFrame]]  # by model, the described designs of each seed


@dataclass(frozen=True)
class StudyResult:
    study: Study
    steps: int
    scores: pd.DataFrame
    """A row for each (metric, model), and a column for each seed."""

    def __repr__(self) -> str:
        return self.markdown()

    def to_pandas(self) -> pd.DataFrame:
        """The mean, standard deviation and each seed's value, for each metric and model."""
        summary = pd.DataFrame({"mean": self.scores.mean(axis=1), "sd": self.scores.std(axis=1)})
        return summary.join(self.scores.add_prefix("seed_")).reset_index()

    def agreeing_seeds(self, row: Row) -> int:
        """In how many seeds each of the paper's winners beats each of its losers outright."""
        gains = self.scores.loc[row.label] * (1 if row.better == "higher" else -1)
        losers = [model for model in self.study.compared if model not in row.winners]
        return int((gains.loc[list(row.winners)].min() > gains.loc[losers].max()).sum())

    def markdown(self) -> str:
        study, seeds = self.study, len(self.scores.columns)
        has_figures = any(row.published for row in study.rows)
        models = [*study.models, UNSEEN]
        paper = [f"Paper: {', '.join(study.compared)}"] if has_figures else []
        header, lines = ["Metric", *models, *paper, "Paper's best", "Seeds that agree"], []
        for row in study.rows:
            cells = [f"{row.label} {'↑' if row.better == 'higher' else '↓'}"]
            by_model = self.scores.loc[row.label].T
            cells += [_mean_and_spread(by_model[model]) for model in models]
            if has_figures:
                cells.append(", ".join(f"{figure:.3f}" for figure in row.published))
            agreeing = f"{self.agreeing_seeds(row)} of {seeds}" if row.winners else ""
            lines.append([*cells, ", ".join(row.winners), agreeing])
        method = f"Mean ± standard deviation over seeds. Seeds: {seeds}. Steps: {self.steps:,}."
        return f"### {study.title}\n\n{markdown_table(header, lines)}\n\n{method}\n"


def measure(study: Study, problem: Problem, samples: Samples) -> pd.DataFrame:
    """The `scores` of a result. Rows with the same options are taken in one comparison."""
    sets = {
        f"{model} {seed}": table
        for model, tables in samples.items()
        for seed, table in enumerate(tables)
    }
    comparisons: dict[str, metrics.Comparison] = {}
    scores = {}
    for row in study.rows:
        if (view := repr(row.options)) not in comparisons:
            alike = (it.metric for it in study.rows if it.options == row.options)
            only = [name.removeprefix(CONDITIONAL) for name in alike]
            options = {**problem.options, **row.options}
            comparisons[view] = metrics.compare(sets, problem.data, only=only, **options)
        for model, tables in samples.items():
            reports = (comparisons[view][f"{model} {seed}"] for seed in range(len(tables)))
            scores[row.label, model] = [report[row.metric] for report in reports]
    return pd.DataFrame(scores).T.rename_axis(index=["metric", "model"], columns="seed")


def _mean_and_spread(values: Any) -> str:
    """With enough decimals for three significant figures of the mean, and one of the spread."""
    shown = [float(values.mean()), float(values.std())][: len(values)]  # one seed has no spread
    needed = [figures - np.log10(abs(it)) for it, figures in zip(shown, (3, 1), strict=False) if it]
    decimals = int(np.clip(max(needed, default=3), 0, MOST_DECIMALS))
    return " ± ".join(f"{number:,.{decimals}f}" for number in shown)
