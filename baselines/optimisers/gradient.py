"""Bike-Bench's two gradient optimisers. Each member of a population follows its own preference."""

from collections.abc import Callable
from itertools import combinations_with_replacement

import numpy as np
import torch
from torch import Tensor

from ...schemas.design_files import Matrix
from ...schemas.encoding import to_one_hot
from ...scoring.corrected.criteria import OBJECTIVE_NAMES
from ..quality import AggregateQuality, criteria_of
from ..task import Task
from .exact_pareto import exact_pareto_weights
from .matching import hand_out
from .pacing import paced
from .ranges import usual_ranges

PENALTY_WEIGHT = 1_000.0
LEAST_PREFERENCE = 0.01
FIRST_RATE, LAST_RATE = 0.03, 0.001  # Adam's step, as a share of each parameter's range
# A short memory, or one penalised step would shrink the next thousand.
ADAM_BETAS = (0.9, 0.9)
STEPS_PER_WEIGHING = 4  # EPO's weights cost ten backward passes, and change slowly
SEARCH_SHARE = 0.9  # of the time; the rest is for handing out


def grad_agg(task: Task, most_steps: int = 5_000) -> Matrix:
    """Gradient descent on weighted sums of the objectives, with a penalty on the constraints."""
    return _descend(task, most_steps, lambda preferences, *_: preferences, torch.sum)


def epo(task: Task, most_steps: int = 2_000) -> Matrix:
    """Exact Pareto optimal search (Mahapatra and Rajan, 2020), with the same penalty."""

    def weigh(preferences: Tensor, objectives: Tensor, positions: Tensor) -> Tensor:
        slopes = [
            torch.autograd.grad(objective.sum(), positions, retain_graph=True)[0]
            for objective in objectives.T
        ]
        return exact_pareto_weights(preferences, objectives.detach(), torch.stack(slopes, 1))

    return _descend(task, most_steps, weigh, torch.amax)


def preference_lattice(objectives: int) -> Tensor:
    """Each objective alone and each pair equally: 55 preferences for ten. None is ignored."""
    pairs = torch.tensor(list(combinations_with_replacement(range(objectives), 2)))
    lattice = torch.eye(objectives, dtype=torch.float64)[pairs].mean(1).clamp(min=LEAST_PREFERENCE)
    return lattice / lattice.sum(1, keepdim=True)


def _descend(
    task: Task,
    most_steps: int,
    weigh: Callable[[Tensor, Tensor, Tensor], Tensor],
    aggregate: Callable[[Tensor, int], Tensor],
) -> Matrix:
    """`weigh` mixes the objectives for a step, and `aggregate` says which step's design is best."""
    random, objective_count = np.random.default_rng(task.seed), len(OBJECTIVE_NAMES)
    preferences = preference_lattice(objective_count)
    preferences = preferences[random.permutation(len(preferences))[: task.count].tolist()]
    members = len(preferences)
    conditions = task.conditions[np.resize(random.permutation(len(task.conditions)), members)]
    scales = AggregateQuality.for_task(task).weights.cpu()
    low, high = map(torch.from_numpy, usual_ranges(to_one_hot(task.training_designs)))

    positions = torch.tensor(random.random((members, len(low))), requires_grad=True)
    adam = torch.optim.Adam([positions], betas=ADAM_BETAS)
    best = low.lerp(high, positions.detach())
    least_violation = least_cost = torch.full((members,), torch.inf)
    weights = preferences
    for step, progress in enumerate(paced(task, most_steps, SEARCH_SHARE)):
        designs = low.lerp(high, positions)
        scaled = criteria_of(task.evaluator(designs, conditions)).cpu() / scales
        objectives = scaled[:, :objective_count]
        violation = scaled[:, objective_count:].relu().sum(1)
        with torch.no_grad():
            cost = aggregate(preferences * objectives, 1)
            better = (violation < least_violation) | ((violation == 0) & (cost < least_cost))
            best = designs.where(better[:, None], best)
            least_cost = cost.where(better, least_cost)
            least_violation = violation.where(better, least_violation)

        if step % STEPS_PER_WEIGHING == 0:
            weights = weigh(preferences, objectives, positions)
        adam.zero_grad()
        ((weights * objectives).sum() + PENALTY_WEIGHT * violation.sum()).backward()
        adam.param_groups[0]["lr"] = FIRST_RATE * (LAST_RATE / FIRST_RATE) ** progress
        adam.step()
        positions.detach().clamp_(0, 1)
    return hand_out(task, best.numpy())
