"""Moves a whole population at once, each member along its own trade-off, within constraints.

It knows nothing of bikes or of rules: a `Problem` says what is good and what is allowed.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, fields
from typing import Any, Self

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import normalize

from ...schemas.design_files import Matrix

# Lengths are in the space's units, and each margin in what a step of one unit changes it by.
LAST_STEP, PROBE_STEP, PROBED_MEMBERS = 0.004, 0.02, 64
MOMENTUM, MEMORY = 0.7, 0.95
STIFFNESS, LEARNING, CLEARANCE = 3.0, 0.3, 0.01  # of the augmented Lagrangian
FOCUS = 0.03  # keeps parameters that hardly matter from moving as fast as those that do
CHOICES_SETTLE_AT = 0.6  # the progress after which flags, counts and categories stay
LEAST_GAIN = 0.02
OVERSHOOT, LONGEST_MENDING = 0.2, 1.5

type Judge = Callable[[Tensor], tuple[Tensor, Tensor]]
"""From designs to their gains, which are to rise to 1, and their margins, met at zero or less."""
type Cost = Callable[[Tensor], Tensor]
"""From designs to what each pays, in the logs of its gains, for being what it is."""


def free(designs: Tensor) -> Tensor:
    return designs.new_zeros(len(designs))


@dataclass(frozen=True)
class Space:
    """Where designs may go. Each tensor has a value for each column."""

    low: Tensor
    high: Tensor
    units: Tensor  # the size of a usual change; zero holds a column still
    choices: Tensor  # whether `decode` rounds the column
    decode: Callable[[Matrix], Matrix]

    @classmethod
    def around(
        cls, examples: Matrix, decode: Callable[[Matrix], Matrix], trimmed: float = 0.005
    ) -> Self:
        """The range of the examples, less a share at each end, where real tables hold slips."""
        choices = (decode(examples[:1] + 0.25) != examples[:1] + 0.25)[0]
        low, high = np.quantile(examples, [trimmed, 1 - trimmed], 0)
        low[choices], high[choices] = examples.min(0)[choices], examples.max(0)[choices]
        units = np.where(choices, examples.std(0).clip(min=0.5), examples.std(0))
        return cls(*map(torch.from_numpy, (low, high, units, choices)), decode=decode)

    def standardised(self, designs: Tensor) -> Tensor:
        return designs / self.units.where(self.units > 0, 1)

    def tether(self, origins: Tensor, pull: float | Tensor) -> Cost:
        """A cost of `pull` for each squared unit that a design moves from its origin."""
        return lambda designs: pull * self.standardised(designs - origins).square().sum(1)


@dataclass(frozen=True)
class Population:
    """Designs, each with the number of the case that it was judged for, and the verdict."""

    designs: Tensor
    cases: Tensor
    gains: Tensor
    margins: Tensor

    @property
    def valid(self) -> Tensor:
        return (self.margins <= 0).all(1)

    def __len__(self) -> int:
        return len(self.designs)

    def __getitem__(self, rows: Any) -> Population:
        return Population(*(getattr(self, field.name)[rows] for field in fields(self)))

    def admit(self, others: Population) -> None:
        """Puts each valid one in the row of its case."""
        for name, values in vars(others[others.valid]).items():
            getattr(self, name)[others.cases[others.valid]] = values

    @classmethod
    def joined(cls, parts: Iterable[Population]) -> Self:
        return cls(*map(torch.cat, zip(*(vars(part).values() for part in parts), strict=True)))


@dataclass(frozen=True)
class Problem:
    space: Space
    judge: Callable[[Tensor], Judge]
    """Gives the judge of designs that answer these cases, one each."""

    def judged(self, designs: Tensor, cases: Tensor) -> Population:
        return Population(designs, cases, *self.judge(cases)(designs))

    def improved(
        self,
        designs: Tensor,
        cases: Tensor,
        schedule: Iterable[float],
        weights: Tensor | Callable[[Tensor], Tensor],
        cost: Cost = free,
        first_step: float = 0.2,
    ) -> Population:
        """Each member's best valid form on a descent, or its least invalid one if it has none.

        A member raises the `weights`-weighted sum of the logs of its gains, less the `cost` of its
        design. Weights may be a function of all the gains. `schedule` gives each step's progress
        from 0 to 1. A member that starts outside the space may stay there, but goes no further.
        """
        space, judge = self.space, self.judge(cases)
        low, high = space.low.minimum(designs), space.high.maximum(designs)
        best = Population(designs, cases, *judge(designs))
        scales, prices = self._margin_scales(best), torch.zeros_like(best.margins)
        position, heading, spread = designs, torch.zeros_like(designs), torch.zeros_like(designs)

        for step, progress in enumerate(schedule, 1):
            designs = torch.from_numpy(space.decode(position.numpy())).requires_grad_()
            now = Population(designs, cases, *judge(designs))
            exponents = weights(now.gains.detach()) if callable(weights) else weights
            losses = cost(designs) - (exponents * _logs(now.gains)).sum(1)
            # Far from a constraint, its slope says only which way to go.
            excess = (now.margins / scales + CLEARANCE).asinh()
            forces = (prices + STIFFNESS * excess.detach()).relu()
            (slopes,) = torch.autograd.grad(losses.sum() + (forces * excess).sum(), designs)

            with torch.no_grad():
                prices = prices.lerp(forces, LEARNING)
                held = cost(best.designs) - (exponents * _logs(best.gains)).sum(1)
                shortfalls = [(p.margins / scales).relu().sum(1) for p in (now, best)]
                better = torch.where(best.valid, now.valid & (losses < held), torch.lt(*shortfalls))
                best = Population.joined([best, now])[torch.arange(len(best)) + len(best) * better]

                units = space.units * ~(space.choices & (progress > CHOICES_SETTLE_AT))
                slopes = slopes.nan_to_num() * units
                slopes *= torch.where(slopes < 0, position < high, position > low)
                heading = heading.lerp(slopes, max(1 - MOMENTUM, 1 / step))
                spread = spread.lerp(slopes.square(), max(1 - MEMORY, 1 / step))
                pace = (spread + FOCUS * spread.mean(1, True) + 1e-20).rsqrt()
                length = LAST_STEP + first_step * (1 - progress) ** 2
                position = (position - length * pace * heading * units).clamp(low, high)
        return best

    def mended(self, designs: Tensor, cases: Tensor, schedule: Iterable[float]) -> Population:
        """The members moved just past their constraints, with their choices as they are.

        Each step is Newton's for the summed excess, and only invalid members take one.
        """
        space, members = self.space, self.judged(designs.clone(), cases)
        if members.valid.all():
            return members
        scales, units = self._margin_scales(members), space.units * ~space.choices
        rows = (~members.valid).nonzero()[:, 0]
        for _ in schedule:
            if not len(rows):
                break
            designs = members.designs[rows].requires_grad_()
            now = self.judged(designs, cases[rows])
            excess = ((now.margins / scales + OVERSHOOT) * (now.margins > 0)).sum(1)
            slopes = torch.autograd.grad(excess.sum(), designs)[0].nan_to_num() * units
            with torch.no_grad():
                members.gains[rows], members.margins[rows] = now.gains, now.margins
                slopes *= torch.where(slopes < 0, designs < space.high, designs > space.low)
                length = (excess / slopes.norm(dim=1)).nan_to_num().clamp(max=LONGEST_MENDING)
                moved = designs - normalize(slopes) * length[:, None] * units
                members.designs[rows] = moved.clamp(
                    space.low.minimum(designs), space.high.maximum(designs)
                )
                rows = rows[~now.valid]
        return members

    def _margin_scales(self, members: Population) -> Tensor:
        """How fast each margin changes, measured by nudging members. It spares knowing units."""
        probed = members[torch.linspace(0, len(members) - 1, PROBED_MEMBERS).long()]
        noise = torch.randn(probed.designs.shape, generator=torch.Generator().manual_seed(0))
        nudged = probed.designs + PROBE_STEP * noise * self.space.units * ~self.space.choices
        changes = (self.judged(nudged, probed.cases).margins - probed.margins).abs() / PROBE_STEP
        return changes.where(changes > 0, torch.nan).nanquantile(0.6, 0).nan_to_num(1.0)


def evenly(steps: int) -> list[float]:
    """A schedule of that many steps."""
    return [step / steps for step in range(steps)]


def _logs(gains: Tensor) -> Tensor:
    """The logarithm, continued by a gentle slope where a gain is lost altogether."""
    return (
        gains.clamp(min=LEAST_GAIN).log() + (gains.clamp(max=LEAST_GAIN) / LEAST_GAIN - 1).asinh()
    )
