"""Methods that search with the evaluator: Bike-Bench's three optimisers, and our own `repair`."""

from .genetic import nsga2
from .gradient import epo, grad_agg
from .repairing import repair

__all__ = ["epo", "grad_agg", "nsga2", "repair"]
