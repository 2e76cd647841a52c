"""The method `repair` under the corrected rules: a lifelike crowd, led by a few pioneers."""

import math
from collections.abc import Iterable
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
from .optimiser import Judge, Population, Problem, Space
from .teams import VolumeWeights, widest

BATCH_DESIGNS, MOST_PASSES, MENDING_STEPS = 1_000, 4, 7
CROWD_SHARE, PIONEER_SHARE = 0.55, 0.9  # of the time that is left, at most
CROWD_PULL = 0.1  # for each squared standard deviation; a weaker pull costs similarity
ROUNDS, LEADERS, SHORTLIST = 2, 3, 1_000
TEAM_SHARE, LARGEST_TEAM = 0.025, 128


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
    members = _crowd(task, problem)
    pioneers = _push_pioneers(task, problem, members, pioneer_steps)
    for rows in members.cases[~pioneers].split(BATCH_DESIGNS):
        if task.seconds_left > 0 and len(rows):
            _fit(problem, members, rows, paced(task, fitting_steps, 0.9))
    return members.designs.numpy()


def _crowd(task: Task, problem: Problem) -> Population:
    """The generator's designs, mended. A row that stays invalid gets a fresh design.

    When time runs out, it repeats a valid one.
    """
    generator, drawn = Generator.load(SHIPPED_MODELS / "generator"), 0

    def fresh(count: int) -> Tensor:
        nonlocal drawn
        drawn += count
        return torch.from_numpy(to_one_hot(generator.designs(task.seed, drawn - count, drawn)[0]))

    designs, waiting = fresh(task.count), torch.arange(task.count)
    for _ in paced(task, MOST_PASSES * math.ceil(task.count / BATCH_DESIGNS), CROWD_SHARE):
        if not len(rows := waiting[:BATCH_DESIGNS]):
            break
        mended = problem.mended(designs[rows], rows, paced(task, MENDING_STEPS, CROWD_SHARE))
        failed = rows[~mended.valid]
        designs[rows] = mended.designs
        designs[failed], waiting = fresh(len(failed)), torch.cat([waiting[len(rows) :], failed])
    if len(done := np.setdiff1d(range(task.count), waiting)):
        designs[waiting] = designs[torch.from_numpy(np.resize(done, len(waiting)))]
    return problem.judged(designs, torch.arange(task.count))


def _push_pioneers(task: Task, problem: Problem, members: Population, steps: int) -> Tensor:
    """In each round, the best members raise their hypervolume together. Gives which have."""
    random, pushed = (
        torch.Generator().manual_seed(task.seed),
        torch.zeros(len(members), dtype=torch.bool),
    )
    size = min(math.ceil(TEAM_SHARE * task.count), LARGEST_TEAM)
    for number in range(ROUNDS):
        if task.seconds_left <= 0:
            break
        rivals = number and len(task.conditions) > 1
        team = _best(_challenged(problem, members, random) if rivals else members, size, random)
        schedule = paced(task, steps, PIONEER_SHARE / (ROUNDS - number))
        team = problem.improved(team.designs, team.cases, schedule, VolumeWeights(size, random))
        members.admit(team)
        pushed[team.cases] = True
    return pushed


def _fit(problem: Problem, members: Population, rows: Tensor, schedule: Iterable[float]) -> None:
    """Fits members to their conditions by small changes of size."""
    space, designs = problem.space, members.designs[rows]
    sizing = replace(problem, space=replace(space, units=space.units * ~space.choices))
    tether = space.tether(designs, CROWD_PULL)
    members.admit(sizing.improved(designs, rows, schedule, torch.ones(()), tether))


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
