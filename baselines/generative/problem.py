"""A task as the optimisation-augmented models see it."""

import pyarrow as pa
import torch
from torch import Tensor

from ...schemas.encoding import from_one_hot, to_one_hot
from ...scoring import Conditions
from ..learning import dpp_loss
from ..quality import AggregateQuality, criteria_of
from ..task import Task
from .spaces import ConditionSpace, DesignSpace

TRAINING_CONDITIONS = 10_000
JUDGED_PER_STEP = 32  # the evaluator costs several times as much as a network's whole step
STEEPEST = 4.0  # a design at the edge of a constraint can be a hundred times steeper than most
BANDWIDTH = 4.0  # about a third of the distance between two real designs


class Problem:
    """The task's designs and conditions as network rows, and the loss that asks for good bikes."""

    def __init__(self, task: Task) -> None:
        self._evaluator, self._quality = task.evaluator, AggregateQuality.for_task(task)
        device = task.evaluator.device
        one_hot = torch.from_numpy(to_one_hot(task.training_designs)).to(device).contiguous()
        self._space = DesignSpace(one_hot)
        self.data = self._space.encode(one_hot)

        self._training = task.training_conditions(TRAINING_CONDITIONS)
        training = self._training.to_matrix()
        conditions = ConditionSpace(training)
        self.training_inputs = conditions.encode(training).to(device)
        self.asked_inputs = conditions.encode(task.conditions.to_matrix()).to(device)

    def slopes(self, samples: Tensor, conditions: Conditions) -> Tensor:
        """Each sample's gradient of the batch's DPP loss, no longer than `STEEPEST`.

        A design's quality is 1 over its aggregate of the criteria.
        """
        with torch.enable_grad():
            samples = samples.detach().requires_grad_()
            criteria = criteria_of(self._evaluator(self._space.decode(samples), conditions))
            loss = dpp_loss(samples, -self._quality(criteria).log(), bandwidth=BANDWIDTH)
            (slopes,) = torch.autograd.grad(loss * len(samples), samples)
        return slopes.nan_to_num(0, 0, 0).renorm(2, 0, STEEPEST)

    def training_loss(self, samples: Tensor, rows: Tensor) -> Tensor:
        """A loss with those slopes, for samples made for these rows of `training_inputs`."""
        samples, rows = samples[:JUDGED_PER_STEP], rows[:JUDGED_PER_STEP]
        slopes = self.slopes(samples, self._training[rows.numpy(force=True)])
        return torch.linalg.vecdot(samples, slopes).mean()

    def designs(self, samples: Tensor) -> pa.Table:
        return from_one_hot(self._space.decode(samples).numpy(force=True))
