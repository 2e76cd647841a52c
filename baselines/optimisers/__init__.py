"""Methods that search with the evaluator: Bike-Bench's three optimisers."""

from .genetic import nsga2
from .gradient import epo, grad_agg

__all__ = ["epo", "grad_agg", "nsga2"]
