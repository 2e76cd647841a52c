"""The report's plots."""

from typing import Any

import numpy as np
import pyarrow as pa
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from numpy.typing import NDArray
from PIL import Image

from ...schemas.parameters import BY_NAME

_SHOWN_PARAMETERS = (
    "Stack",
    "DT Length",
    "Seat tube length",
    "CS textfield",
    "Head angle",
    "Seat angle",
    "BB textfield",
    "Saddle height",
    "Wheel diameter rear",
    "Wall thickness Down tube",
)
_COLUMNS = 5


def distributions(synthetic: pa.Table, real: pa.Table | None) -> Image.Image:
    sets = {"synthetic": synthetic} | ({} if real is None else {"real": real})
    figure, panels = _panels(len(_SHOWN_PARAMETERS), height_in=2.0)
    for panel, name in zip(panels, _SHOWN_PARAMETERS, strict=True):
        columns = {label: table[name].to_numpy() for label, table in sets.items()}
        span = np.quantile(np.concatenate(list(columns.values())), [0.01, 0.99])
        edges = np.histogram_bin_edges(span, 30)
        for label, values in columns.items():
            shares = np.histogram(values, edges)[0] / len(values)
            panel.stairs(shares, edges, label=label, fill=label == "synthetic", alpha=0.8)
        panel.set(yticks=[], xlabel=f"{name} ({BY_NAME[name].unit})")
    panels[0].legend(frameon=False, fontsize="small")
    return _picture(figure)


def embedding_map(embeddings: NDArray[np.float32], paints: NDArray[np.float64]) -> Image.Image:
    directions = embeddings / np.linalg.norm(embeddings, axis=1, keepdims=True)
    centred = directions - directions.mean(0)
    components = np.linalg.eigh(centred.T @ centred)[1][:, [-1, -2]]
    figure = Figure((7, 4.6))
    axes = figure.add_axes((0.06, 0.08, 0.92, 0.9), xticks=[], yticks=[])
    axes.scatter(*(centred @ components).T, c=paints.clip(0, 1), s=14, ec="0.5", lw=0.3)
    axes.set(xlabel="First principal component", ylabel="Second")
    return _picture(figure)


def parity(histograms: list[dict[str, Any]]) -> Image.Image:
    figure, panels = _panels(len(histograms), height_in=2.6)
    for panel, histogram in zip(panels, histograms, strict=True):
        low, high = histogram["edges"][0], histogram["edges"][-1]
        shades = np.log1p(histogram["counts"]).T
        panel.imshow(shades, extent=(low, high, low, high), origin="lower", cmap="Blues")
        panel.plot([low, high], [low, high], color="0.3", lw=0.6)
        panel.set_title(histogram["title"], fontsize="small")
    return _picture(figure)


def _panels(count: int, height_in: float) -> tuple[Figure, list[Any]]:
    rows = max(1, -(-count // _COLUMNS))
    figure = Figure((12, height_in * rows))
    margin = 0.55 / (height_in * rows)
    figure.subplots_adjust(0.04, margin, 0.98, 1 - margin / 2, wspace=0.25, hspace=0.4)
    panels = [figure.add_subplot(rows, _COLUMNS, index + 1) for index in range(count)]
    for panel in panels:
        panel.tick_params(labelsize="small")
        panel.locator_params(nbins=4)
    return figure, panels


def _picture(figure: Figure) -> Image.Image:
    canvas = FigureCanvasAgg(figure)
    canvas.draw()
    return Image.fromarray(np.asarray(canvas.buffer_rgba())).convert("RGB")
