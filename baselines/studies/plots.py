"""A picture of each study's designs."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import NullFormatter
from sklearn.decomposition import PCA
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from ...models.surrogates.frames import FRAME_INPUTS
from ...scoring import metrics
from . import plane
from .problem import Problem
from .results import Samples

SEEDS_SHOWN = 5
PANEL_INCHES = 2.0
DOTS: dict[str, Any] = {"s": 3, "linewidths": 0}
DATA_GREY, MARK = "0.82", "black"
# What the black marks of a picture show.
LEGENDS = {
    "constraints": "Black: invalid designs",
    "quality": "Outlined: the region that beats both targets. Dashed: the optimal designs",
    "conditioning": f"Line: the condition asked for, {plane.CONDITION}",
}


def picture(name: str, title: str, problem: Problem, samples: Samples) -> Figure:
    draw = _frames_picture if name == "frames" else _plane_picture
    figure = draw(name, problem, samples)
    figure.suptitle("\n".join(filter(None, [title, LEGENDS.get(name)])), fontsize=10)
    return figure


def _plane_picture(name: str, problem: Problem, samples: Samples) -> Figure:
    """A row for each model and a column for each seed, over the data in grey."""
    seeds = min(SEEDS_SHOWN, *map(len, samples.values()))
    size = (max(PANEL_INCHES * seeds, 6), PANEL_INCHES * len(samples) + 0.6)
    figure = Figure(size, layout="constrained")
    panels = figure.subplots(len(samples), seeds, squeeze=False, sharex=True, sharey=True)
    reach = 1.2 * np.abs(problem.designs).max()
    for index, (model, tables) in enumerate(samples.items()):
        panels[index, 0].set_ylabel(model)
        for seed, (panel, table) in enumerate(zip(panels[index], tables, strict=False)):
            panels[0, seed].set_title(f"seed {seed}", fontsize=9)
            panel.scatter(*problem.designs.T, color=DATA_GREY, **DOTS)
            panel.scatter(*table[plane.COORDINATES].to_numpy().T, color=f"C{index}", **DOTS)
            _mark(panel, name, table[plane.COORDINATES].to_numpy(), reach)
            panel.set(xlim=(-reach, reach), ylim=(-reach, reach), aspect="equal")
    return figure


def _mark(panel: Axes, name: str, designs: np.ndarray, reach: float) -> None:
    line = np.linspace(-reach, reach, 300)
    grid = np.stack(np.meshgrid(line, line), -1).reshape(-1, 2)

    def outline(values: np.ndarray, level: float) -> None:
        heights = values.reshape(len(line), -1)
        panel.contour(line, line, heights, [level], colors=MARK, linewidths=0.5)

    if name == "constraints":
        panel.scatter(*designs[plane.ring_constraints(designs).max(1) > 0].T, color=MARK, **DOTS)
    elif name == "quality":
        target = plane.KNO1_GOAL["target"]
        outline(metrics.signed_distance_to_target(plane.kno1(grid), target, maximise=True), 0)
        panel.plot(line, plane.KNO1_BEST_SUM - line, "--", color=MARK, linewidth=0.5)
    elif name == "conditioning":
        outline(plane.condition(grid), plane.CONDITION)


def _frames_picture(_: str, problem: Problem, samples: Samples) -> Figure:
    """Each model's frames on the data's two main axes, and its six results, of all seeds."""
    figure = Figure((5 * PANEL_INCHES, 3.4 * PANEL_INCHES), layout="constrained")
    panels = figure.subplots(3, 3)
    pooled = {model: pd.concat(tables) for model, tables in samples.items()}
    inputs, objectives = list(FRAME_INPUTS), problem.options["objectives"]
    projection = make_pipeline(StandardScaler(), PCA(2, svd_solver="full"))
    data = projection.fit_transform(problem.data[inputs])
    low, high = 2 * np.quantile(data, [0.01, 0.99], axis=0)
    for index, (panel, (model, table)) in enumerate(zip(panels[0], pooled.items(), strict=True)):
        panel.scatter(*data.T, color=DATA_GREY, **DOTS)
        panel.scatter(*projection.transform(table[inputs]).T, color=f"C{index}", **DOTS)
        panel.set(title=model, xlim=(low[0], high[0]), ylim=(low[1], high[1]))
        panel.set(xlabel="principal component 1", ylabel="component 2")
    targets = problem.options["target"]
    for panel, objective, target in zip(panels[1:].flat, objectives, targets, strict=True):
        _histograms(panel, objective, problem.data, list(pooled.values()))
        panel.axvline(target, color=MARK, linestyle=":")
        better = "higher" if objective in problem.options["maximise"] else "lower"
        panel.set_xlabel(f"{objective.replace('_', ' ')} ({better} is better)", fontsize=9)
    figure.supxlabel("Grey: the training frames. Dotted: the target", fontsize=9)
    return figure


def _histograms(
    panel: Axes, objective: str, data: pd.DataFrame, tables: Sequence[pd.DataFrame]
) -> None:
    columns = [table[objective].to_numpy() for table in (data, *tables)]
    low, high = np.quantile(np.concatenate(columns), [0.002, 0.998])
    edges = np.geomspace(low, high, 40)
    of_data, *of_models = (np.histogram(column, edges)[0] / len(column) for column in columns)
    panel.stairs(of_data, edges, fill=True, color=DATA_GREY)
    for index, shares in enumerate(of_models):
        panel.stairs(shares, edges, color=f"C{index}")
    panel.set(xscale="log", yticks=[])
    panel.xaxis.set_minor_formatter(NullFormatter())
