"""The one number into which Bike-Bench (appendix A.3.4) condenses a design's criteria."""

from dataclasses import dataclass

import torch
from torch import Tensor

from ..scoring import Evaluation
from ..scoring.corrected.criteria import OBJECTIVE_NAMES
from .task import Task

PENALTY_SLOPE, PENALTY_SHARPNESS = 10.0, 10.0  # the paper's alpha and beta
SMALLEST_WEIGHT = 1e-6


def criteria_of(evaluation: Evaluation) -> Tensor:
    """The objectives, then every check that a valid design passes."""
    return torch.cat([evaluation.objectives, evaluation.margins], 1)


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
    """The usual size of each column of `criteria_of`, by which it is divided."""

    @classmethod
    def for_task(cls, task: Task) -> AggregateQuality:
        """Weighs by the mean absolute criteria of the training designs, in training conditions."""
        designs = task.training_designs
        criteria = criteria_of(task.evaluator(designs, task.training_conditions(len(designs))))
        return cls(criteria.abs().mean(0).clamp(min=SMALLEST_WEIGHT))

    def __call__(self, criteria: Tensor) -> Tensor:
        """One number a row of `criteria_of`, or of the paper's 25 `values`, its first columns."""
        scaled = criteria / self.weights[: criteria.shape[1]].to(criteria)
        objectives = len(OBJECTIVE_NAMES)
        return scaled[:, :objectives].sum(1) + penalty(scaled[:, objectives:]).sum(1)
