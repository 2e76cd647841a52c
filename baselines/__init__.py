"""The methods that the benchmark compares, and the metrics paper's studies."""

from .catalogue import CATALOGUE, Baseline
from .running import Run, run_baseline
from .task import Method, Task

__all__ = ["CATALOGUE", "Baseline", "Method", "Run", "Task", "run_baseline"]
