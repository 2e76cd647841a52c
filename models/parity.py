"""Predictions against true values, summarised so that a report can plot them without the data."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

BINS = 32
TAIL_SHARE = 0.005


def parity_histogram(title: str, true: ArrayLike, predicted: ArrayLike) -> dict[str, Any]:
    """Counts of true (rows) against predicted (columns) values, on shared, evenly spaced `edges`.

    The edges span the middle 99% of the true values, and the outer bins take what lies beyond.
    """
    pairs = np.stack([np.ravel(true), np.ravel(predicted)]).astype(np.float64)
    span = np.quantile(pairs[0], [TAIL_SHARE, 1 - TAIL_SHARE])
    edges = np.histogram_bin_edges(span, BINS)
    counts, *_ = np.histogram2d(*pairs.clip(edges[0], edges[-1]), bins=(edges, edges))
    return {
        "title": title,
        "edges": [float(f"{edge:.6g}") for edge in edges],
        "counts": counts.astype(int).tolist(),
    }
