"""Bike-Bench's criteria and scores under both sets of rules, and the design metrics."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from ..geometry.rider import Rider
    from . import metrics
    from .conditions import Conditions
    from .corrected.benchmark import Benchmark, store_reference_point
    from .corrected.evaluator import Evaluator, design_criteria
    from .corrected.results import Scores
    from .evaluation import Evaluation
    from .rules import score

__all__ = [
    "Benchmark",
    "Conditions",
    "Evaluation",
    "Evaluator",
    "Rider",
    "Scores",
    "design_criteria",
    "metrics",
    "score",
    "store_reference_point",
]

# Imported on first use, so that the metrics and the criteria's names load without torch.
_MODULES = {
    **dict.fromkeys(("Benchmark", "store_reference_point"), ".corrected.benchmark"),
    **dict.fromkeys(("Evaluator", "design_criteria"), ".corrected.evaluator"),
    "Conditions": ".conditions",
    "Evaluation": ".evaluation",
    "Rider": "..geometry.rider",
    "Scores": ".corrected.results",
    "score": ".rules",
}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(_MODULES[name], __name__), name)
