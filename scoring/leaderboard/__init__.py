"""The rules of Bike-Bench's October 2025 revision and its public leaderboard, faults included."""

from ..evaluation import Evaluation
from .benchmark import Benchmark
from .evaluator import Evaluator
from .results import Scores

__all__ = ["Benchmark", "Evaluation", "Evaluator", "Scores"]
