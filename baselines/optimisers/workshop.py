"""The small changes that `repair` makes to designs, and the rules that they must keep."""

from collections.abc import Callable, Iterable

import torch
from torch import Tensor
from torch.nn import functional

from ...geometry.buildable import WALL_DIAMETERS, geometric_checks
from ...models.surrogates.structure.frame_beams import LOAD_REVERSAL_DROP_M
from ...models.surrogates.structure.surrogate import REQUIRED_SAFETY_FACTOR
from ...schemas.encoding import named_columns, to_one_hot
from ...schemas.parameters import COLOUR_NAMES, ONE_HOT_NAMES
from ...scoring import Conditions, Evaluation
from ..task import Task
from .ranges import usual_ranges

# What a frame builder chooses. Wheels and other bought parts keep their standard sizes.
ADJUSTABLE = (
    *("CS textfield", "BB textfield", "Stack", "DT Length", "Head angle", "Seat angle"),
    *("Head tube length textfield", "Head tube upper extension2", "Head tube lower extension2"),
    *("Seat tube length", "Seat tube extension2", "Seat stay junction0"),
    *("Chain stay position on BB", "SSTopZOFFSET", "Saddle height", "Seatpost LENGTH"),
    *WALL_DIAMETERS,
    *WALL_DIAMETERS.values(),
    *COLOUR_NAMES,
)
# FRAMED's planar load is about three times as severe above this drop, and no gradient shows it.
DEEPEST_DROP_MM = LOAD_REVERSAL_DROP_M * 1000 - 0.1
# Thinner walls pass the safety factors, which know nothing of buckling, dents or welding.
THINNEST_WALL_MM = 0.5
DROP = ONE_HOT_NAMES.index("BB textfield")
WALLS = [ONE_HOT_NAMES.index(name) for name in WALL_DIAMETERS]

CLEARING_ROUNDS, CLEARANCE_MM = 4, 0.3
MENDING_STEPS, MENDING_OVERSHOOT = 10, 0.08
LONGEST_STEP = 1.0  # lengths of steps are in the training designs' standard deviations
FIRST_STEP, LAST_STEP = 1.0, 0.03
MOMENTUM = 0.6
SAFETY_WEIGHT, SAFETY_SOFTNESS = 4.0, 0.03

type Cost = Callable[[Tensor, Tensor], Tensor]
"""From (n, 90) designs and their (n, 10) objectives to (n,)."""


class Workshop:
    """Moves one-hot designs by the shortest way, as measured in standardised parameters."""

    def __init__(self, task: Task) -> None:
        self._evaluator = task.evaluator
        self._random = torch.Generator().manual_seed(task.seed)
        training = to_one_hot(task.training_designs)
        covered = training[self.inside(torch.from_numpy(training)).numpy()]
        ranges = usual_ranges(covered if len(covered) else training)
        self._low, self._high = map(torch.from_numpy, ranges)
        self._high[DROP] = self._high[DROP].clamp(max=DEEPEST_DROP_MM)
        self._low[WALLS] = self._low[WALLS].clamp(min=THINNEST_WALL_MM)
        self._units = torch.from_numpy(training.std(0) * [n in ADJUSTABLE for n in ONE_HOT_NAMES])

    def evaluate(self, designs: Tensor, conditions: Conditions | None = None) -> Evaluation:
        return self._evaluator(designs, conditions)

    def inside(self, designs: Tensor) -> Tensor:
        """Whether every surrogate has training data around each design, with the average rider."""
        return torch.tensor(~self._evaluator.outside(designs).to_numpy().any(1))

    def change(self, before: Tensor, after: Tensor) -> Tensor:
        """The squared distance that each design has moved."""
        return ((after - before) / self._units.where(self._units > 0, 1)).square().sum(1)

    def mend(self, designs: Tensor) -> tuple[Tensor, Tensor]:
        """The designs moved just past the constraints, and which are now valid and buildable.

        Each step is Newton's for the summed shortfall, and only unfinished designs take one.
        """
        designs = designs.clone()
        designs[:, WALLS] = designs[:, WALLS].clamp(min=THINNEST_WALL_MM)
        sound = self.evaluate(designs).valid & _buildable(designs)
        designs[~sound, DROP] = designs[~sound, DROP].clamp(max=DEEPEST_DROP_MM)
        for _ in range(MENDING_STEPS):
            if sound.all():
                break
            rows = (~sound).nonzero()[:, 0]
            unsound = self._cleared(designs[rows]).requires_grad_()
            evaluation = self.evaluate(unsound)
            done = evaluation.valid & _buildable(unsound)
            shortfall = (_shortfalls(evaluation) + MENDING_OVERSHOOT).relu().sum(1)
            designs[rows] = unsound.detach().where(done[:, None], self._solved(unsound, shortfall))
            sound[rows] = done
        return designs, sound

    def improve(
        self, designs: Tensor, conditions: Conditions, cost: Cost, schedule: Iterable[float]
    ) -> Tensor:
        """Each design's cheapest valid and buildable form on a descent, or itself if it has none.

        `schedule` gives each step's progress from 0 to 1.
        """
        best, least_cost = designs, torch.full((len(designs),), torch.inf)
        heading, blocked = torch.zeros_like(designs), torch.zeros(len(designs), 1, dtype=torch.bool)
        for progress in schedule:
            designs = designs.detach().requires_grad_()
            evaluation = self.evaluate(designs, conditions)
            costs = cost(designs, evaluation.objectives)
            better = evaluation.valid & _buildable(designs) & (costs < least_cost)
            best = designs.detach().where(better[:, None], best)
            least_cost = costs.detach().where(better, least_cost)

            danger = functional.softplus(_shortfalls(evaluation), beta=1 / SAFETY_SOFTNESS).sum(1)
            downhill = self._downhill(designs, costs + SAFETY_WEIGHT * danger)
            heading = functional.normalize(downhill).lerp(heading, MOMENTUM)
            # The edge of the training data has no gradient. A design that met it feels its way
            # along, by moving a random half of its parameters.
            held = blocked & (torch.rand(designs.shape, generator=self._random) < 0.5)
            length = FIRST_STEP * (LAST_STEP / FIRST_STEP) ** progress
            proposed = self._cleared(self._moved(designs, heading * ~held * length))
            blocked = ~self.inside(proposed)[:, None]
            designs = designs.where(blocked, proposed)
        return best

    def _cleared(self, designs: Tensor) -> Tensor:
        """The designs moved out of their geometric clashes, which needs no surrogate."""
        designs = designs.clone()
        for _ in range(CLEARING_ROUNDS):
            rows = ~_buildable(designs)
            if not rows.any():
                break
            clashing = designs[rows].requires_grad_()
            clashes_mm = torch.stack(_geometric_checks(clashing), 1)
            total_mm = ((clashes_mm + CLEARANCE_MM) * (clashes_mm > 0)).sum(1)
            designs[rows] = self._solved(clashing, total_mm)
        return designs

    def _solved(self, designs: Tensor, excess: Tensor) -> Tensor:
        """The nearest designs at which `excess` would be zero if it were linear."""
        downhill = self._downhill(designs, excess)
        length = (excess.detach() / downhill.norm(dim=1)).nan_to_num().clamp(max=LONGEST_STEP)
        return self._moved(designs, functional.normalize(downhill) * length[:, None])

    def _downhill(self, designs: Tensor, values: Tensor) -> Tensor:
        """The steepest descent in standardised parameters, less those that are at their limit."""
        downhill = -torch.autograd.grad(values.sum(), designs)[0] * self._units
        return downhill * torch.where(downhill > 0, designs < self._high, designs > self._low)

    def _moved(self, designs: Tensor, steps: Tensor) -> Tensor:
        """A parameter that starts beyond its usual range may stay there, but goes no further."""
        designs = designs.detach()
        moved = designs + steps * self._units
        return moved.clamp(self._low.minimum(designs), self._high.maximum(designs))


def _geometric_checks(designs: Tensor) -> list[Tensor]:
    return list(geometric_checks(named_columns(designs)).values())


def _buildable(designs: Tensor) -> Tensor:
    return (torch.stack(_geometric_checks(designs.detach())) <= 0).all(0)


def _shortfalls(evaluation: Evaluation) -> Tensor:
    """The three learned constraints as log ratios, in which they are far more nearly linear."""
    safety = torch.stack([evaluation["planar_safety"], evaluation["eccentric_safety"]], 1)
    strength = 1 - safety / REQUIRED_SAFETY_FACTOR
    failure = 1 + 2 * evaluation["frame_invalid"][:, None]
    return torch.cat([-strength.clamp(min=1e-6).log(), failure.clamp(min=1e-6).log()], 1)
