"""A one-page HTML scorecard that needs no network and no script."""

import base64
import io
from itertools import compress
from pathlib import Path
from typing import Any

import jinja2
import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter

from ..renderers import design_to_xml, xml_to_svg
from ..schemas.errors import BikeforgeError
from .corrected.criteria import OBJECTIVE_NAMES  # both rules have them in this order
from .scored_designs import ScoredDesigns

BEST_DESIGNS, PLOTTED_CHECKS = 6, 15
PLOTTED_POINTS = 2_000
BLUE, ORANGE, GREY = "#2166ac", "#d9730d", "#b4bac2"


def scorecard(scores: object, rows: ScoredDesigns, title: str, ranking: object) -> str:
    """The template reads `summary`, `headline`, and any `cases`, `unsound` and `models`."""
    template = Path(__file__).with_name("scorecard.html.jinja").read_text(encoding="utf-8")
    return jinja2.Template(template, autoescape=True, trim_blocks=True).render(
        title=title,
        scores=scores,
        ranking=ranking,
        rates=_commonest(rows),
        best=_best_designs(rows),
        violations=_picture(_violation_plot(rows)),
        similarity=rows.points is not None and _picture(_similarity_plot(rows)),
        objectives=_picture(_objective_plot(rows)),
    )


def _best_designs(rows: ScoredDesigns) -> list[dict[str, Any]]:
    """Those that break the fewest checks, and among them dominate the most volume alone."""
    margins = (1 - rows.objectives / list(rows.reference_point.values())).clip(0, 1)
    volumes = margins.prod(1)
    best: dict[str, dict[str, Any]] = {}
    for row in np.lexsort((-volumes, rows.violations.sum(1))).tolist():
        design = rows.designs.slice(row, 1).to_pylist()[0]
        try:
            svg = xml_to_svg(design_to_xml(design))
        except BikeforgeError:
            continue
        broken = list(compress(rows.violation_rates, rows.violations[row]))
        values: dict[str, Any] = dict(zip(OBJECTIVE_NAMES, rows.objectives[row], strict=True))
        values["flaws"] = [name for name, flags in rows.flaws.items() if flags[row]]
        picture = _data_uri(svg.encode(), "svg+xml")
        entry = {"row": row + 1, "picture": picture, "volume": volumes[row], "broken": broken}
        best.setdefault(svg, entry | values)
        if len(best) == BEST_DESIGNS:
            break
    return list(best.values())


def _commonest(rows: ScoredDesigns) -> dict[str, float]:
    return dict(sorted(rows.violation_rates.items(), key=lambda item: -item[1])[:PLOTTED_CHECKS])


def _violation_plot(rows: ScoredDesigns) -> Figure:
    figure = Figure((5.5, 3.8), layout="constrained")
    axes = figure.subplots()
    rates = dict(reversed(_commonest(rows).items()))
    bars = axes.barh(list(rates), list(rates.values()), color=ORANGE)
    axes.bar_label(bars, fmt="{:.2%}", padding=3, fontsize=8)
    axes.set_xlim(0, max(*rates.values(), 0.01) * 1.15)
    axes.xaxis.set_major_formatter(PercentFormatter(1))
    return figure


def _similarity_plot(rows: ScoredDesigns) -> Figure:
    test, points = np.asarray(rows.test_points), np.asarray(rows.points)
    components = np.linalg.svd(test, full_matrices=False)[2][:2].T
    shown = np.random.default_rng(0).permutation(points)[:PLOTTED_POINTS]
    figure = Figure((5.5, 3.8), layout="constrained")
    axes = figure.subplots()
    axes.scatter(*(test @ components).T, s=14, color=GREY, linewidths=0, label="test designs")
    axes.scatter(*(shown @ components).T, s=5, color=BLUE, alpha=0.5, linewidths=0, label="scored")
    axes.set(xlabel="First principal component", ylabel="Second")
    axes.legend(frameon=False, fontsize=8, markerscale=2)
    return figure


def _objective_plot(rows: ScoredDesigns) -> Figure:
    figure = Figure((11, 3.4), layout="constrained")
    valid = ~rows.violations.any(1)
    panels = zip(
        rows.reference_point.items(), rows.objectives.T, figure.subplots(2, 5).flat, strict=True
    )
    for (name, reference), values, axes in panels:
        low, high = np.quantile(values, [0.1, 0.9])
        shown = values.clip(max=min(2 * high - low, reference) or reference)
        bins = np.histogram_bin_edges(shown, 30).tolist()
        axes.hist(shown, bins, color=GREY)
        axes.hist(shown[valid], bins, color=BLUE)
        label = f"{name}\nreference {reference:.3g} {rows.units[name]}"
        axes.set_title(label, fontsize=9)
        axes.set_yticks([])
        axes.xaxis.set_major_locator(MaxNLocator(4))
    return figure


def _picture(figure: Figure) -> str:
    for axes in figure.axes:
        axes.spines[["top", "right"]].set_visible(False)
        axes.tick_params(labelsize=8)
    png = io.BytesIO()
    figure.savefig(png, format="png", dpi=160)
    return _data_uri(png.getvalue(), "png")


def _data_uri(content: bytes, kind: str) -> str:
    return f"data:image/{kind};base64,{base64.b64encode(content).decode()}"
