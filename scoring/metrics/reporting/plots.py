"""Draws a comparison of models."""

from math import ceil

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from .results import Reports, declaration

COLUMNS = 4
PANEL_INCHES = (3.4, 2.0)


def comparison_figure(comparison: Reports) -> Figure:
    """A panel for each metric, with a row and a colour for each model."""
    names = comparison.metric_names
    has_curves = any(report.curve for report in comparison.values())
    panels = max(len(names) + has_curves, 1)
    columns, rows = min(panels, COLUMNS), ceil(panels / COLUMNS)
    size = (PANEL_INCHES[0] * columns, PANEL_INCHES[1] * rows + 0.5)
    figure = Figure(size, layout="constrained")
    axes = (figure.add_subplot(rows, columns, index + 1) for index in range(panels))
    if has_curves:
        _draw_curves(next(axes), comparison)
    for name, panel in zip(names, axes, strict=False):
        _draw_intervals(panel, name, comparison)
    markers = [Line2D([], [], color=f"C{index}", marker="o") for index in range(len(comparison))]
    legend = figure.legend(markers, comparison, loc="outside upper center", ncols=columns)
    for label in legend.get_texts():
        label.set_parse_math(False)
    return figure


def _draw_curves(panel: Axes, comparison: Reports) -> None:
    for index, report in enumerate(comparison.values()):
        if report.curve:
            panel.plot(report.curve.recalls, report.curve.precisions, color=f"C{index}")
    panel.set(xlabel="recall", ylabel="precision", xlim=(0, 1.02), ylim=(0, 1.02))


def _draw_intervals(panel: Axes, name: str, comparison: Reports) -> None:
    for index, report in enumerate(comparison.values()):
        if result := report.results.get(name):
            panel.plot(result.value, index, "o", color=f"C{index}")
            if result.interval:
                panel.hlines(index, *result.interval, color=f"C{index}")
    panel.set_title(f"{name}\n{declaration(name).better} is better", fontsize=9)
    panel.set(yticks=[], ylim=(len(comparison) - 0.5, -0.5))
    panel.locator_params("x", nbins=4)
    panel.spines[["left", "right", "top"]].set_visible(False)
