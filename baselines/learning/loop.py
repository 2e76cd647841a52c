"""The training loop."""

import itertools
import math
import time
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass

import torch
from torch import Tensor, nn

from ...schemas.errors import BikeforgeError

type Loss = Callable[[float], Tensor]
"""From the share of the training that is done to the loss of a fresh batch."""

WARM_UP = 0.02  # share of an annealed schedule


@dataclass(frozen=True)
class Schedule:
    """Training ends after `steps` or `seconds`, whichever is first. Only steps repeat exactly."""

    steps: float = math.inf
    seconds: float = math.inf
    batch_size: int = 128
    learning_rate: float = 1e-3
    momentum: float = 0.9
    annealed: bool = False
    """Whether the rate warms up and then falls to zero, or stays constant."""
    gradient_limit: float | None = None
    """The longest gradient. With a limit, a step whose gradient is not finite is skipped."""

    def __post_init__(self) -> None:
        if self.steps == self.seconds == math.inf:
            raise BikeforgeError("A schedule needs a number of steps or of seconds.")

    def rate(self, progress: float) -> float:
        share = min(0.1 + progress / WARM_UP, 1 - progress) if self.annealed else 1
        return self.learning_rate * share


def paced_steps(steps: float, seconds: float, clock: Callable[[], float]) -> Iterator[float]:
    """Each step's progress, from 0 towards 1, by steps or by the clock, whichever is further on.

    No step starts that would overrun if it took as long as the last.
    """
    started_s, used_before_s = clock(), 0.0
    for step in itertools.count():
        used_s = clock() - started_s if step else 0.0
        if step >= steps or used_s + (used_s - used_before_s) >= seconds:
            return
        used_before_s = used_s
        yield max(step / steps, used_s / seconds)


def train(losses: Mapping[nn.Module, Loss], schedule: Schedule) -> int:
    """In each step, every network in turn takes an Adam step on its own loss. Returns the steps."""
    players = []
    for network, loss in losses.items():
        weights = list(network.parameters())
        optimiser = torch.optim.Adam(weights, betas=(schedule.momentum, 0.999), fused=True)
        players.append((weights, optimiser, loss))
    steps = 0
    with torch.enable_grad():
        for progress in paced_steps(schedule.steps, schedule.seconds, time.monotonic):
            for weights, optimiser, loss in players:
                optimiser.param_groups[0]["lr"] = schedule.rate(progress)
                optimiser.zero_grad()
                loss(progress).backward(inputs=weights)
                if schedule.gradient_limit is None or _clip(weights, schedule.gradient_limit):
                    optimiser.step()
            steps += 1
    return steps


def _clip(weights: list[nn.Parameter], limit: float) -> bool:
    """Shortens the gradient to the limit, and says whether it is finite."""
    return bool(nn.utils.clip_grad_norm_(weights, limit, foreach=True).isfinite())
