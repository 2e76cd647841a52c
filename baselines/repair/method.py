"""The method `repair` under the corrected rules: a lifelike crowd, led by a few pioneers."""

import math
from dataclasses import replace

import numpy as np
import torch
from torch import Tensor

from ...models.generator import Generator
from ...models.store import SHIPPED_MODELS
from ...schemas.design_files import Matrix
from ...schemas.encoding import decode, to_one_hot
from ...scoring.corrected.criteria import OBJECTIVE_NAMES
from ..optimisers.pacing import paced
from ..task import Task
from .optimiser import Judge, Population, Problem, Space, evenly
from .teams import VolumeWeights, widest

BATCH_DESIGNS, MOST_PASSES = 1_000, 4
CROWD_SHARE = 0.6  # of the time, at most
CROWD_PULL, CROWD_STEP = 0.03, 0.3
ROUNDS, LEADERS, SHORTLIST = 3, 3, 1_000
TEAM_SHARE, LARGEST_TEAM = 0.025, 64


def repair(task: Task, fitting_steps: int = 25, pioneer_steps: int = 500) -> Matrix:
    """Valid designs, fitted to their conditions, that as a set stay like the training designs."""
    reference = torch.tensor([task.reference_point[name] for name in OBJECTIVE_NAMES])

    def judge(cases: Tensor) -> Judge:
        conditions = task.conditions[cases.numpy() % len(task.conditions)]

        def verdict(designs: Tensor) -> tuple[Tensor, Tensor]:
            evaluation = task.evaluator(designs, conditions)
            return 1 - evaluation.objectives / reference, evaluation.margins

        return verdict

    problem = Problem(Space.around(to_one_hot(task.training_designs), decode), judge)
    random = torch.Generator().manual_seed(task.seed)
    designs, rows = _crowd(task, problem, fitting_steps), torch.arange(task.count)
    size = min(math.ceil(TEAM_SHARE * task.count), LARGEST_TEAM)
    for number in range(ROUNDS):
        if task.seconds_left <= 0:
            break
        members = problem.judged(designs, rows)
        if number and len(task.conditions) > 1:
            members = _challenged(problem, members, random)
        team = _best(members, size, random)
        schedule = paced(task, pioneer_steps, 0.95 / (ROUNDS - number))
        team = problem.improved(team.designs, team.cases, schedule, VolumeWeights(size, random))
        designs[team.cases[team.valid]] = team.designs[team.valid]
    return designs.numpy()


def _crowd(task: Task, problem: Problem, steps: int) -> Tensor:
    """The generator's designs, each mended and fitted to its row's condition by small changes.

    A row that stays invalid gets a fresh design. When time runs out, it repeats a valid one.
    """
    generator = Generator.load(SHIPPED_MODELS / "generator")
    space = replace(problem.space, units=problem.space.units * ~problem.space.choices)
    fitting, drawn = replace(problem, space=space), 0

    def fresh(count: int) -> Tensor:
        nonlocal drawn
        drawn += count
        return torch.from_numpy(to_one_hot(generator.designs(task.seed, drawn - count, drawn)[0]))

    designs, waiting = fresh(task.count), torch.arange(task.count)
    for _ in paced(task, MOST_PASSES * math.ceil(task.count / BATCH_DESIGNS), CROWD_SHARE):
        if not len(rows := waiting[:BATCH_DESIGNS]):
            break
        schedule, tether = paced(task, steps, CROWD_SHARE), space.tether(designs[rows], CROWD_PULL)
        fitted = fitting.improved(designs[rows], rows, schedule, torch.ones(()), tether, CROWD_STEP)
        failed = rows[~fitted.valid]
        designs[rows] = fitted.designs
        designs[failed], waiting = fresh(len(failed)), torch.cat([waiting[len(rows) :], failed])
    if len(done := np.setdiff1d(range(task.count), waiting)):
        designs[waiting] = designs[np.resize(done, len(waiting))]
    return designs


def _challenged(problem: Problem, members: Population, random: torch.Generator) -> Population:
    """For each row, its own design or a leader's, whichever does best under its condition."""
    leaders = _best(members, LEADERS, random).designs
    rivals = [problem.judged(it.expand_as(members.designs), members.cases) for it in leaders]
    everyone = Population.joined([members, *rivals])
    winners = _volumes(everyone).view(-1, len(members)).argmax(0)
    return everyone[winners * len(members) + members.cases]


def _best(members: Population, count: int, random: torch.Generator) -> Population:
    shortlist = members[_volumes(members).argsort(descending=True)[:SHORTLIST]]
    return shortlist[widest(shortlist, count, random)]


def _volumes(members: Population) -> Tensor:
    return members.gains.clamp(min=0).prod(1) * members.valid
