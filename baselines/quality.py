"""The one number into which Bike-Bench (appendix A.3.4) condenses the 25 criteria."""

from dataclasses import dataclass

from torch import Tensor

from ..scoring.corrected.criteria import OBJECTIVE_NAMES
from .task import Task

PENALTY_SLOPE, PENALTY_SHARPNESS = 10.0, 10.0  # the paper's alpha and beta
SMALLEST_WEIGHT = 1e-6


def penalty(constraints: Tensor) -> Tensor:
    """Linear where a scaled constraint is broken, and fading exponentially where it is met.

    Exactly zero has no slope. Every sound design has that `negative_parameter`, and a slope there
    would push each value that rightly is zero, such as a count of cogs.
    """
    fading = (-PENALTY_SHARPNESS * (-constraints).relu()).exp() / PENALTY_SHARPNESS
    return PENALTY_SLOPE * (fading + constraints.relu())


@dataclass(frozen=True)
class AggregateQuality:
    """The scaled objectives plus the penalties of the scaled constraints. Lower is better."""

    weights: Tensor
    """The usual size of each of the 25 criteria, by which it is divided."""

    @classmethod
    def for_task(cls, task: Task) -> AggregateQuality:
        """Weighs by the mean absolute criteria of the training designs, in training conditions."""
        designs = task.training_designs
        criteria = task.evaluator(designs, task.training_conditions(len(designs))).values
        return cls(criteria.abs().mean(0).clamp(min=SMALLEST_WEIGHT))

    def __call__(self, criteria: Tensor) -> Tensor:
        """From the (n, 25) `values` of an evaluation to (n,)."""
        scaled = criteria / self.weights.to(criteria)
        objectives = len(OBJECTIVE_NAMES)
        return scaled[:, :objectives].sum(1) + penalty(scaled[:, objectives:]).sum(1)
