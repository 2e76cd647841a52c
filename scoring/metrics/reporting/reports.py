"""Every metric that applies to the inputs given, for one model or several."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ....schemas.errors import BikeforgeError
from ....schemas.outputs import draft_of
from ..declarations import METRICS, Metric, by_family
from ..families.conditioning import conditional_rows
from ..families.discrepancy import median_bandwidth
from ..inputs import Floats, one_each
from .bikes import bike_problem, holds_bikes, in_space
from .measuring import CURVE_SCORES, Measurement
from .problem import NEEDS, Problem, Table
from .reading import Layout, Rows, find_column, frames, matching, numbers
from .results import CONDITIONAL, Report, Reports, declaration
from .survey import Survey

SAMPLE_ROWS = 10_000
REFERENCE_ROWS = 50_000
REFERENCE_QUANTILE = 0.99


class Comparison(Reports):
    """Each model's report, all taken with one scaling, bandwidth and reference point."""

    def to_dict(self) -> dict[str, Any]:
        return {model: report.to_dict() for model, report in self.items()}

    def to_pandas(self) -> pd.DataFrame:
        """A row for each metric; the columns are (model, value | low | high | better | note)."""
        return pd.concat({model: report.to_pandas() for model, report in self.items()}, axis=1)

    def to_table(self) -> pd.DataFrame:
        """`to_pandas` with plain columns, for a paper. `note` says what is not exact."""
        table = self.to_pandas().drop(columns="better", level=1).replace("", None)
        table = table.dropna(axis=1, how="all")
        table.columns = [f"{model} {part}".removesuffix(" value") for model, part in table.columns]
        table.insert(0, "better", [declaration(name).better for name in table.index])
        return table.reset_index()

    def plot(self, path: Path | str | None = None) -> Any:
        """A matplotlib figure of every interval and the precision-recall curves, saved if asked."""
        from .plots import comparison_figure

        figure = comparison_figure(self)
        if path is not None:
            with draft_of(Path(path)) as draft:
                figure.savefig(draft, format=draft.suffix[1:] or "png")
        return figure


def report(generated: Table, data: Table = None, **options: Any) -> Report:
    """The metrics that apply, each with a 95% interval, and why the others do not.

    A table is a file's path, a DataFrame, an Arrow table, an array, or anything with `.batches()`
    of Arrow, such as a loaded dataset. It is streamed, twice if it has over 10,000 rows. `options`
    are the fields of `Problem`.

    >>> report([[0, 0], [3, 5]], data=[[0, 1], [-9, 9]])["nearest_datapoint"]
    3.0
    """
    return compare({"generated": generated}, data, **options)["generated"]


def compare(sets: Mapping[str, Table], data: Table = None, **options: Any) -> Comparison:
    """The `report` of each named set of designs, with everything else held the same."""
    if not sets:
        raise BikeforgeError("There are no sets to compare")
    study = _Study(sets, data, Problem(**options))
    return Comparison({name: study.report(name) for name in sets})


class _Study:
    """The surveyed tables, and the arguments that the metrics of all the models share."""

    def __init__(self, models: Mapping[str, Table], data: Table, problem: Problem) -> None:
        if unknown := [name for name in problem.only if name not in METRICS]:
            raise BikeforgeError(f"{unknown[0]!r} is not one of the metrics: {', '.join(METRICS)}")
        others = {"data": data, "holdout": problem.holdout, "invalid": problem.invalid}
        others = {role: table for role, table in others.items() if table is not None}
        heads = [_head(table, name) for name, table in (*models.items(), *others.items())]
        for name in problem.ignore:
            if not any(find_column(name, list(head.columns)) for head in heads):
                raise BikeforgeError(f"No table has the column {name!r} that is to be ignored")
        self.bikes = any(map(holds_bikes, heads))
        self.problem = problem = bike_problem(problem) if self.bikes else problem
        self.layout: Layout | None = None
        self.models = {name: self._survey(it, name, is_model=True) for name, it in models.items()}
        self.others = {role: self._survey(it, role, is_model=False) for role, it in others.items()}

        yardstick = self.others.get("data") or next(iter(self.models.values()))
        designs = yardstick.sample["generated"]
        by_default = self.bikes and problem.space != "clip"
        self.standardised = by_default if problem.standardise is None else problem.standardise
        self.centre = designs.mean(0)
        self.spread = np.where(np.ptp(designs, axis=0) > 0, designs.std(0), 1)
        self.given = self._arguments(self._rescale(designs))

    def report(self, model: str) -> Report:
        survey, given = self.models[model], self.given
        wanted = [it for it in by_family() if it.name in (self.problem.only or METRICS)]
        reasons = {it.name: _lacking(it, {*given, *survey.sample}) for it in wanted}
        if "ml_efficacy" in reasons and self.layout and not self.layout.design_columns:
            reasons["ml_efficacy"] = "needs parameters from which to predict the objectives"
        metrics = [it for it in wanted if not reasons[it.name]]
        marginal = Measurement(survey, metrics, given, self._rescale)
        measurements = {"": marginal}
        if {"condition", "data_conditions"} <= given.keys():
            rows = conditional_rows(given["data_conditions"], given["condition"])
            near = {key: given[key][rows] for key in ("data", "data_objectives") if key in given}
            two_set = [it for it in metrics if it.family == "similarity" and "data" in it.needs]
            measurements[CONDITIONAL] = Measurement(survey, two_set, given | near, self._rescale)

        results, skipped = {}, {name: reason for name, reason in reasons.items() if reason}
        for prefix, measurement in measurements.items():
            skipped |= {prefix + name: reason for name, reason in measurement.failures.items()}
            for name, result in measurement.results.items():
                notes = filter(None, [result.note, *self._sampled_references(METRICS[name])])
                results[prefix + name] = replace(result, note="; ".join(notes))
        curve = marginal.curve if results.keys() & CURVE_SCORES else None
        return Report(results, skipped, self._settings(survey), curve)

    def _survey(self, table: Table, name: str, is_model: bool) -> Survey:
        may_be_one_row = not is_model and name != "data"
        name = _label(table, name)

        def read() -> Iterator[Rows]:
            count = 0
            for frame in frames(table, name):
                before, count = count, count + len(frame)
                if self.bikes:
                    frame = in_space(
                        frame, self.problem, name, before, isinstance(table, str | Path)
                    )
                self.layout = self.layout or Layout.of(frame, self.problem)
                yield self.layout.split(frame, name, before, is_model)

        survey = Survey.of(read, SAMPLE_ROWS if is_model else REFERENCE_ROWS, self.problem.seed)
        if survey.count == 1 and not may_be_one_row:
            raise BikeforgeError(f"{name} has one row, and a report needs at least two")
        return survey

    def _rescale(self, designs: Floats) -> Floats:
        return (designs - self.centre) / self.spread if self.standardised else designs

    def _arguments(self, yardstick: Floats) -> dict[str, Any]:
        problem = self.problem
        given: dict[str, Any] = {
            role: self._rescale(survey.sample["generated"]) for role, survey in self.others.items()
        }
        data = self.others["data"].sample if "data" in self.others else {}
        given |= {f"data_{role}": data.get(role) for role in ("objectives", "conditions")}
        for name in ("constraint_function", "objective_function", "bounds", "seed"):
            given[name] = getattr(problem, name)
        given["bandwidth"] = problem.bandwidth or (
            median_bandwidth(yardstick, seed=problem.seed) if np.ptp(yardstick, 0).any() else 1.0
        )
        columns = dict.fromkeys(("target", "priority", "decay", "reference"), "objectives")
        counts = {
            "objectives": len(problem.objectives),
            "constraints": len(problem.constraints) + len(problem.valid),
            "conditions": len(problem.conditions),
        }
        for name, role in (columns | {"weights": "constraints", "condition": "conditions"}).items():
            if (values := getattr(problem, name)) is not None:
                if not counts[role]:
                    raise BikeforgeError(f"{name} was given, so name the columns of the {role} too")
                given[name] = one_each(values, counts[role], name)
        if problem.conditions and not any(
            "conditions" in rows for rows in (data, *(it.sample for it in self.models.values()))
        ):
            raise BikeforgeError(f"No table has the condition column {problem.conditions[0]!r}")

        given["maximise"] = maximise = _maximised(problem)
        if problem.reference is None and "objectives" in data:
            ends = np.quantile(data["objectives"], [1 - REFERENCE_QUANTILE, REFERENCE_QUANTILE], 0)
            given["reference"] = np.where(maximise, *ends)
        if problem.front is not None and problem.objectives:
            given["front"] = _front(problem.front, problem.objectives)
        return {name: value for name, value in given.items() if value is not None}

    def _sampled_references(self, metric: Metric) -> list[str]:
        return [
            f"against a sample of {REFERENCE_ROWS:,} of the {survey.count:,} {role} rows"
            for role, survey in self.others.items()
            if role in metric.needs and not survey.is_whole
        ]

    def _settings(self, survey: Survey) -> dict[str, Any]:
        shown = ("bandwidth", "reference", "target", "condition", "seed")
        return {
            "rows": survey.count,
            **{f"{role}_rows": other.count for role, other in self.others.items()},
            "columns": len(survey.centroid),
            "space": self.problem.space,
            "standardised": self.standardised,
            **{key: np.asarray(self.given[key]).tolist() for key in shown if key in self.given},
        }


def _label(table: Table, name: str) -> str:
    return str(table) if isinstance(table, str | Path) else name


def _head(table: Table, name: str) -> pd.DataFrame:
    head = next(frames(table, name), None)
    if head is None or head.empty:
        raise BikeforgeError(f"{_label(table, name)} is empty")
    if head.columns.has_duplicates:
        raise BikeforgeError(f"{_label(table, name)} has two columns of one name")
    return head


def _lacking(metric: Metric, available: set[str]) -> str:
    """Why the metric cannot be taken; empty if it can."""
    if metric.family == "topology":
        return "scores images of topologies, so call it from Python"
    missing = [NEEDS[need] for need in metric.needs if need not in available]
    return f"needs {' and '.join(missing)}" if missing else ""


def _maximised(problem: Problem) -> np.ndarray:
    if isinstance(problem.maximise, bool):
        return np.full(len(problem.objectives), problem.maximise)
    names = [problem.maximise] if isinstance(problem.maximise, str) else problem.maximise
    found = {name: find_column(str(name), problem.objectives) for name in names}
    if unknown := [name for name, column in found.items() if column is None]:
        raise BikeforgeError(f"Cannot maximise {unknown[0]!r}: it is not among the objectives")
    return np.array([name in found.values() for name in problem.objectives])


def _front(table: Table, objectives: Sequence[str]) -> Floats:
    name = _label(table, "front")
    columns = list(_head(table, name).columns)
    named = [column for it in objectives if (column := find_column(it, columns)) is not None]
    columns = named if len(named) == len(objectives) else matching(columns, objectives, name)
    return numbers(pd.concat(frames(table, name)), columns, name, 0)
