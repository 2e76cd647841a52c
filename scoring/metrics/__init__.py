"""The design metrics of Regenwetter et al., "Beyond Statistical Similarity" (arXiv:2302.02913)."""

from .declarations import METRICS, Metric
from .discrepancy import median_bandwidth, mmd, mmd_bootstrap
from .fronts import hypervolume, pareto_front

__all__ = [
    "METRICS",
    "Metric",
    "hypervolume",
    "median_bandwidth",
    "mmd",
    "mmd_bootstrap",
    "pareto_front",
]
