"""What `report` returns, and its form as text."""

from collections import defaultdict
from dataclasses import dataclass
from textwrap import fill
from typing import Any

import pandas as pd

from ..declarations import METRICS, Metric
from ..families.prd import PrecisionRecall
from .intervals import Result

CONDITIONAL = "conditional_"


def declaration(name: str) -> Metric:
    """The metric behind a name in a report."""
    return METRICS[name.removeprefix(CONDITIONAL)]


@dataclass(frozen=True)
class Report:
    """One generated set's metrics. `report["mmd"]` is a value; a point metric's is its mean."""

    results: dict[str, Result]
    skipped: dict[str, str]  # why each of the other metrics does not apply
    settings: dict[str, Any]
    curve: PrecisionRecall | None

    def __getitem__(self, name: str) -> float:
        if name in self.skipped:
            raise KeyError(f"{name} was skipped: {self.skipped[name]}")
        return self.results[name].value

    def __contains__(self, name: str) -> bool:
        return name in self.results

    def __repr__(self) -> str:
        return repr(Reports({"value": self}))

    def to_dict(self) -> dict[str, Any]:
        """Each value under its metric's name, then the details, all ready for JSON."""
        results = self.results.items()
        return {name: result.value for name, result in results} | {
            "intervals": {name: list(it.interval) for name, it in results if it.interval},
            "notes": {name: result.note for name, result in results if result.note},
            "skipped": self.skipped,
            "settings": self.settings,
        }

    def to_pandas(self) -> pd.DataFrame:
        rows = [
            (it.value, *(it.interval or (None, None)), declaration(name).better, it.note)
            for name, it in self.results.items()
        ]
        columns = pd.Index(["value", "low", "high", "better", "note"])
        return pd.DataFrame(rows, pd.Index(self.results, name="metric"), columns)


class Reports(dict[str, Report]):
    """Each model's report, shown side by side."""

    @property
    def metric_names(self) -> list[str]:
        return list(dict.fromkeys(name for report in self.values() for name in report.results))

    def __repr__(self) -> str:
        rows = [["metric", "better", *(f"{model} [95% interval]" for model in self)]]
        for name in self.metric_names:
            cells = (_cell(report.results.get(name)) for report in self.values())
            rows.append([name, declaration(name).better, *cells])
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        lines = ["  ".join(map(str.ljust, row, widths, strict=True)).rstrip() for row in rows]
        settings = {model: _settings(report) for model, report in self.items()}
        notes = {
            model: {name: result.note for name, result in report.results.items() if result.note}
            for model, report in self.items()
        }
        lines += ["", *(f"{model}: {text}" for model, text in settings.items())]
        lines += _grouped("* Not exact", notes)
        lines += _grouped("Not taken", {model: report.skipped for model, report in self.items()})
        return "\n".join(lines)


def _cell(result: Result | None) -> str:
    if result is None:
        return "-"
    interval = " [{:.4g}, {:.4g}]".format(*result.interval) if result.interval else ""
    return f"{result.value:.4g}{interval}{' *' if result.note else ''}"


def _settings(report: Report) -> str:
    def shown(value: Any) -> str:
        if isinstance(value, list):
            return f"({', '.join(map(shown, value))})"
        return f"{value:.4g}" if isinstance(value, float) else str(value)

    return ", ".join(f"{key} {shown(value)}" for key, value in report.settings.items())


def _grouped(title: str, remarks: dict[str, dict[str, str]]) -> list[str]:
    """Each model's remarks by metric, as a paragraph for each distinct remark."""
    groups: defaultdict[str, dict[str, None]] = defaultdict(dict)
    for model, by_metric in remarks.items():
        for name, remark in by_metric.items():
            is_common = all(other.get(name) == remark for other in remarks.values())
            groups[remark if is_common else f"in {model}, {remark}"][name] = None
    paragraphs = [
        fill(f"{', '.join(names)}: {remark}", 100, initial_indent="  ", subsequent_indent="    ")
        for remark, names in groups.items()
    ]
    return ["", f"{title}:", *paragraphs] if paragraphs else []
