"""Our own method: sample plausible bikes, then change each as little as will do."""

import math

import numpy as np
import torch
from torch import Tensor

from ...models.generator import Generator
from ...models.store import SHIPPED_MODELS
from ...schemas.design_files import Matrix
from ...schemas.encoding import to_one_hot
from ...scoring import Conditions
from ...scoring.corrected.criteria import OBJECTIVE_NAMES
from ..quality import AggregateQuality
from ..task import Task
from .matching import hand_out
from .pacing import paced
from .resemblance import most_alike
from .workshop import Workshop

BATCH_DESIGNS = 1_000
SPARE_FACTOR = 1.5  # sound designs made for each one kept, if time allows
MOST_DRAWS_FACTOR = 10
# Shares of the time left when a stage starts. Having enough sound designs comes before all else.
MENDING_SHARE, SPARES_SHARE, PIONEER_SHARE, FITTING_SHARE = 0.8, 0.2, 0.4, 0.95
PULL = 0.02  # the cost of a squared standard deviation of change; a usual bike costs 1
PIONEERS = 0.03  # share of the designs that go after hypervolume, with no pull
TRADE_OFF_EVENNESS = 0.5  # of the Dirichlet distribution of their exponents


def repair(task: Task, fitting_steps: int = 30, pioneer_steps: int = 200) -> Matrix:
    """Valid and buildable designs, fitted to their conditions, that stay like the training set."""
    workshop = Workshop(task)
    candidates = _sound_designs(task, workshop).numpy()
    chosen = most_alike(candidates, task.count, task.training_designs, task.seed)
    designs = torch.from_numpy(hand_out(task, chosen))
    if task.seconds_left <= 0:
        return designs.numpy()

    scales = AggregateQuality.for_task(task).weights[: len(OBJECTIVE_NAMES)].cpu()
    pioneers = _push_pioneers(task, workshop, designs, pioneer_steps)
    others = sorted(set(range(task.count)) - set(pioneers))
    for start in range(0, len(others), BATCH_DESIGNS):
        rows = others[start : start + BATCH_DESIGNS]
        schedule = paced(task, fitting_steps, FITTING_SHARE * len(rows) / (len(others) - start))

        def cost(moved: Tensor, objectives: Tensor, origin: Tensor = designs[rows]) -> Tensor:
            return (objectives / scales).mean(1) + PULL * workshop.change(origin, moved)

        designs[rows] = workshop.improve(designs[rows], _conditions(task, rows), cost, schedule)
    return designs.numpy()


def _sound_designs(task: Task, workshop: Workshop) -> Tensor:
    """Mended samples that are valid, buildable and inside the surrogates' training data.

    With no time for enough of them, plain samples make up the count.
    """
    generator = Generator.load(SHIPPED_MODELS / "generator")
    batch = min(BATCH_DESIGNS, max(task.count, 50))
    batches: list[Tensor] = []

    def samples(count: int) -> Tensor:
        start = len(batches) * batch
        return torch.from_numpy(to_one_hot(generator.designs(task.seed, start, start + count)[0]))

    for wanted, share in ((task.count, MENDING_SHARE), (task.count * SPARE_FACTOR, SPARES_SHARE)):
        for _ in paced(task, math.ceil(MOST_DRAWS_FACTOR * task.count / batch), share):
            if sum(map(len, batches)) >= wanted:
                break
            mended, sound = workshop.mend(samples(batch))
            batches.append(mended[sound & workshop.inside(mended)])
    return torch.cat([*batches, samples(max(task.count - sum(map(len, batches)), 0))])


def _push_pioneers(task: Task, workshop: Workshop, designs: Tensor, steps: int) -> list[int]:
    """Moves the most promising designs, in place, each along its own trade-off. Gives their rows.

    A design alone dominates the product of its margins to the reference point. Each pioneer
    raises that product with its own random exponents.
    """
    reference = torch.tensor([task.reference_point[name] for name in OBJECTIVE_NAMES])
    count, random = math.ceil(PIONEERS * task.count), np.random.default_rng(task.seed)
    exponents = torch.from_numpy(random.dirichlet([TRADE_OFF_EVENNESS] * len(reference), count))

    def log_margins(objectives: Tensor) -> Tensor:
        return (1 - objectives / reference).clamp(min=1e-3).log()

    rows: list[int] = []
    for promise in (
        exponents @ log_margins(workshop.evaluate(designs, task.conditions).objectives).T
    ):
        promise[rows] = -torch.inf
        rows.append(int(promise.argmax()))
    designs[rows] = workshop.improve(
        designs[rows],
        _conditions(task, rows),
        lambda _, objectives: -len(reference) * (exponents * log_margins(objectives)).sum(1),
        paced(task, steps, PIONEER_SHARE),
    )
    return rows


def _conditions(task: Task, rows: list[int]) -> Conditions:
    return task.conditions if len(task.conditions) == 1 else task.conditions[rows]
