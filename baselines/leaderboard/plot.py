"""Draws the standings: a row of panels for each protocol, and a panel for each score."""

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Patch
from matplotlib.ticker import FormatStrFormatter, PercentFormatter

from ..catalogue import CATALOGUE, Baseline
from .rows import SCORE_FORMATS, Row

_TITLES = {
    "validity": "Validity: higher is better",
    "optimality": "Optimality: higher is better",
    "similarity": "Similarity: lower is better (log scale)",
}
_FAMILIES = dict.fromkeys([*(baseline.family for baseline in CATALOGUE.values()), Baseline.family])
# Okabe and Ito's colours, which colour-blind readers can tell apart.
_PALETTE = ("#999999", "#E69F00", "#0072B2", "#CC79A7", "#F0E442", "#009E73", "#D55E00")
_COLOURS = dict(zip(_FAMILIES, _PALETTE, strict=True))
LEAST_SIMILARITY = 1e-4


def standings_figure(rows: list[Row]) -> Figure:
    protocols = list(dict.fromkeys(row["protocol"] for row in rows))
    groups = [[row for row in rows if row["protocol"] == protocol] for protocol in protocols]
    heights_in = [0.26 * len(group) + 0.8 for group in groups]
    figure = Figure((11, sum(heights_in) + 0.6), layout="constrained")
    grid = figure.subplots(len(groups), 3, sharey="row", squeeze=False, height_ratios=heights_in)
    for protocol, group, panels in zip(protocols, groups, grid, strict=True):
        for name, panel in zip(_TITLES, panels, strict=True):
            _draw_bars(panel, name, group)
            _scale(panel, name, max(row[name] + (row[f"{name}_sd"] or 0) for row in rows))
        panels[0].set_yticks(range(len(group)), [row["method"] for row in group], parse_math=False)
        panels[0].set_ylim(len(group) - 0.4, -0.6)
        panels[0].set_ylabel(protocol.capitalize(), fontweight="bold")
    figure.suptitle(f"The {rows[0]['rules']} rules", fontsize=10)
    shown = dict.fromkeys(row["class"] for row in rows)
    keys = [Patch(color=_COLOURS[family], label=family) for family in shown]
    figure.legend(handles=keys, loc="outside lower center", ncols=len(keys), frameon=False)
    return figure


def _draw_bars(panel: Axes, name: str, rows: list[Row]) -> None:
    values, spreads = [row[name] for row in rows], [row[f"{name}_sd"] or 0 for row in rows]
    bars = panel.barh(
        range(len(rows)),
        [max(value, LEAST_SIMILARITY) for value in values],
        xerr=spreads if any(spreads) else None,
        color=[_COLOURS[row["class"]] for row in rows],
    )
    labels = [f"{value:{SCORE_FORMATS[name]}}" for value in values]
    panel.bar_label(bars, labels, padding=3, fontsize=8)
    panel.set_title(_TITLES[name], fontsize=10)
    panel.spines[["top", "right"]].set_visible(False)
    panel.tick_params(axis="y", length=0)


def _scale(panel: Axes, name: str, largest: float) -> None:
    """The same in both protocols, with room for the labels."""
    if name == "similarity":
        panel.set(xscale="log", xlim=(LEAST_SIMILARITY, 5 * max(largest, 0.01)))
        panel.xaxis.set_major_formatter(FormatStrFormatter("%g"))
    elif name == "validity":
        panel.set(xlim=(0, 1.18), xticks=(0, 0.25, 0.5, 0.75, 1))
        panel.xaxis.set_major_formatter(PercentFormatter(1))
    else:
        panel.set_xlim(0, 1.18 * (largest or 1))
