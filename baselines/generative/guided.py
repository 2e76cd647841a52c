"""A plain diffusion model, steered by the evaluator while it samples."""

import pyarrow as pa
import torch
from torch import Tensor

from ..learning import Diffusion
from ..learning.diffusion import SAMPLING_STEPS
from ..task import Task
from .augmented import DDPM_RATE, schedule
from .budget import seconds_for, usable_seconds
from .problem import Problem

GUIDED_STEPS = 25  # the last ones, at most
TOTAL_STRENGTH, GREATEST_STRENGTH = 300.0, 24.0  # of all guided steps together, and of one
GUIDANCE_SHARE = 0.65  # of the time, at most
BATCH_ROWS = 256


def oa_ddpm_guided(task: Task) -> pa.Table:
    """Each late sampling step moves the estimate of the clean designs down their DPP loss."""
    problem = Problem(task)
    model = Diffusion(problem.data, seed=task.seed)
    sampling_s = seconds_for(task, model.sample)
    guide = _Guide(problem, task, sampling_s)
    guidance_s = min(GUIDED_STEPS * guide.pass_s, GUIDANCE_SHARE * usable_seconds(task))
    training_s = usable_seconds(task) - sampling_s - guidance_s
    model.fit(schedule(seconds=training_s, learning_rate=DDPM_RATE))
    return problem.designs(model.sample(task.count, guide=guide))


class _Guide:
    """Guides a step if there is time to guide all later ones too. Fewer steps each pull harder.

    The pull falls with the noise. The last estimates go almost unchanged into the result, and a
    long move there would overshoot.
    """

    def __init__(self, problem: Problem, task: Task, sampling_s: float) -> None:
        self._problem, self._task, self._sampling_s = problem, task, sampling_s
        self._guided_steps = 0
        self.pass_s = seconds_for(task, lambda count: self._slopes(problem.data[:count]))

    def __call__(self, clean: Tensor, time: float) -> Tensor:
        steps_left = round(time * SAMPLING_STEPS)
        free_s = usable_seconds(self._task) - time * self._sampling_s
        if steps_left > GUIDED_STEPS or steps_left * self.pass_s > free_s:
            return clean
        before_s = self._task.seconds_left
        slopes = self._slopes(clean)
        self.pass_s = before_s - self._task.seconds_left
        self._guided_steps = self._guided_steps or steps_left
        return clean - min(TOTAL_STRENGTH / self._guided_steps, GREATEST_STRENGTH) * time * slopes

    def _slopes(self, samples: Tensor) -> Tensor:
        conditions, slopes = self._task.conditions, []
        for start in range(0, len(samples), BATCH_ROWS):
            rows = slice(start, min(start + BATCH_ROWS, len(samples)))
            own = conditions if len(conditions) == 1 else conditions[rows]
            slopes.append(self._problem.slopes(samples[rows], own))
        return torch.cat(slopes)
