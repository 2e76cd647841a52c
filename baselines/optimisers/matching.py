"""Gives finished designs to the conditions that they suit."""

import numpy as np
import torch
from scipy.optimize import linear_sum_assignment
from torch.nn import functional

from ...geometry.frame import solve_frame
from ...geometry.rider import Rider, contact_points, fit_errors, joint_angles
from ...models.embedding import EmbeddingSurrogate
from ...schemas.design_files import Matrix
from ...schemas.encoding import decode, named_columns
from ...scoring import Conditions
from ..task import Task

BLOCK_DESIGNS = 500  # matched exactly among themselves; the cost is cubic in this


def hand_out(task: Task, population: Matrix) -> Matrix:
    """`task.count` decoded designs in the order of the conditions, with members used in turn.

    Using each equally often leaves the population's validity and similarity as they are.
    """
    designs = decode(population)[np.arange(task.count) % len(population)]
    if len(task.conditions) == 1:
        return designs
    looks = EmbeddingSurrogate.load(task.evaluator.folder / "embedding")
    for start in range(0, task.count, BLOCK_DESIGNS):
        rows = slice(start, start + BLOCK_DESIGNS)
        _, chosen = linear_sum_assignment(_mismatch(task.conditions[rows], designs[rows], looks))
        designs[rows] = designs[rows][chosen]
    return designs


def _mismatch(conditions: Conditions, designs: Matrix, looks: EmbeddingSurrogate) -> Matrix:
    """For each condition and design, the joint errors and aesthetics, each over its own mean."""
    columns = named_columns(designs)
    rider = Rider(*conditions.riders_mm.T[:, :, None])
    angles = joint_angles(contact_points(columns, solve_frame(columns)), rider, rider.foot_mm)
    errors = list(fit_errors(angles, conditions.use_cases[:, None]).values())
    if (targets := conditions.targets(looks.clip_model)) is not None:
        predicted = functional.normalize(looks.forward(torch.from_numpy(designs)))
        errors.append(1 - (functional.normalize(torch.tensor(targets)) @ predicted.T).numpy())
    return sum((error / (error.mean() or 1) for error in errors), np.zeros((len(designs),) * 2))
