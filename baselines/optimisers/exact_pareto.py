"""The step of exact Pareto optimal search (Mahapatra and Rajan, ICML 2020), for a batch."""

import numpy as np
import torch
from scipy import sparse
from scipy.optimize import LinearConstraint, milp
from torch import Tensor

BALANCED = 1e-3  # the divergence from equal weighted losses below which a member just descends
SMALLEST_LOSS = 1e-3  # a joint error can be exactly zero, and its logarithm is needed


def exact_pareto_weights(preferences: Tensor, losses: Tensor, slopes: Tensor) -> Tensor:
    """The convex mix of each member's gradients to descend along, as (member, objective).

    It evens out `preferences * losses` without raising the largest, and once they are even it
    lowers them all. `slopes` is (member, objective, parameter).
    """
    weighted = preferences * losses.clamp(min=SMALLEST_LOSS)
    shares = weighted / weighted.sum(1, keepdim=True)
    excess = (shares * shares.shape[1]).log()
    divergence = (shares * excess).sum(1, keepdim=True)
    adjustments = preferences * (excess - divergence)

    # Under a mix, loss j falls at the rate (gram @ mix)[j].
    gram = slopes @ slopes.mT
    gram = gram / gram.amax((1, 2), keepdim=True).clamp(min=1e-30)
    evening = (gram @ adjustments[..., None])[..., 0]
    balancing = divergence > BALANCED
    largest = weighted == weighted.amax(1, keepdim=True)
    may_rise = balancing & ~largest & (evening > 0).any(1, keepdim=True)
    least_falls = evening.where(evening <= 0, -torch.inf).where(may_rise, 0.0)
    mixes = _best_mixes(evening.where(balancing, gram.sum(2)), gram, least_falls)
    return preferences if mixes is None else mixes


def _best_mixes(gains: Tensor, gram: Tensor, least_falls: Tensor) -> Tensor | None:
    """Solves all members' linear programmes as one block-diagonal programme.

    The mix of least norm always meets the bounds, so only rounding can leave no solution.
    """
    members, objectives = gains.shape
    gains = gains / gains.abs().amax(1, keepdim=True).clamp(min=1e-30)
    sums = sparse.block_diag([sparse.coo_array(np.ones((1, objectives)))] * members)
    falls = sparse.block_diag([sparse.coo_array(block) for block in gram.numpy()])
    constraints = [
        LinearConstraint(sums, 1, 1),
        LinearConstraint(falls, least_falls.numpy().ravel()),  # pyright: ignore[reportArgumentType]
    ]
    solution = milp(-gains.numpy().ravel(), constraints=constraints).x
    return None if solution is None else torch.from_numpy(solution).view(members, objectives)
