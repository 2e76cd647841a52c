"""The leaderboard's rules as a problem for the optimiser, and the steps that our entries share."""

from dataclasses import replace

import numpy as np
import torch
from torch import Tensor

from ...geometry.frame import solve_frame
from ...geometry.plausible import PLAUSIBLE_RANGES
from ...geometry.rider import Rider
from ...schemas.design_files import Matrix
from ...schemas.revised import COLUMNS, decode_revised
from ...schemas.revised.columns import RENAMED
from ...scoring import Conditions
from ...scoring.leaderboard import Evaluator
from ...scoring.leaderboard.constraints import NEVER_NEGATIVE, SEAT_POST_MM, SEAT_TUBE_WALL
from ...scoring.leaderboard.criteria import FRAME_OBJECTIVES, REFERENCE_POINT
from ...scoring.leaderboard.posture import Body, Posture
from .optimiser import Cost, Judge, Population, Problem, Space, evenly, free
from .teams import VolumeWeights, widest

BATCH_MEMBERS = 1_000
REFERENCE = torch.tensor(list(REFERENCE_POINT.values()))
# The structure network extrapolates to zero, so a sound design keeps above these: a mass in kg,
# and three compliances, of which a usual frame has 1.
FRAME_FLOORS = dict(zip(FRAME_OBJECTIVES, (2.0, 0.1, 0.1, 0.1), strict=True))


class Search:
    """Knows only the evaluator and the real designs, unless it is to keep designs `sound`."""

    def __init__(
        self, evaluator: Evaluator, real: Matrix, sound: bool, seed: int, effort: float
    ) -> None:
        self.real, self.random = torch.from_numpy(real), torch.Generator().manual_seed(seed)
        self._evaluator, self._sound, self._effort = evaluator, sound, effort
        space = Space.around(real, decode_revised)
        self.space = _plausible(space) if sound else space

    def problem(self, conditions: Conditions) -> Problem:
        def judge(cases: Tensor) -> Judge:
            own = conditions[cases.numpy()]

            def verdict(designs: Tensor) -> tuple[Tensor, Tensor]:
                evaluation = self._evaluator(designs, own)
                margins = [evaluation.constraints.cpu()]
                if self._sound:
                    floors = [least - evaluation[name] for name, least in FRAME_FLOORS.items()]
                    margins += [torch.stack(floors, 1).cpu(), _mended_margins(designs, own)]
                return 1 - evaluation.objectives.cpu() / REFERENCE, torch.cat(margins, 1)

            return verdict

        return Problem(self.space, judge)

    def scaled(self, count: int) -> int:
        return max(round(count * self._effort), 2)

    def starts(self, count: int) -> Tensor:
        order = torch.randperm(len(self.real), generator=self.random)
        rows = order[torch.arange(self.scaled(count)) % len(order)]
        return self.real[rows].clamp(self.space.low, self.space.high)

    def scouts(self, conditions: Conditions, starts: Tensor, steps: int, cost: Cost) -> Tensor:
        """The designs, each taken along a trade-off of its own for one of the conditions."""
        weights = (0.5 * torch.randn(len(starts), len(REFERENCE), generator=self.random)).exp()
        cases, schedule = torch.arange(len(starts)) % len(conditions), evenly(self.scaled(steps))
        return self.problem(conditions).improved(starts, cases, schedule, weights, cost).designs

    def tried(self, conditions: Conditions, designs: Tensor) -> list[Population]:
        """All the designs under each condition."""
        problem, cases = self.problem(conditions), torch.arange(len(conditions))
        return [problem.judged(designs, case.expand(len(designs))) for case in cases]

    def teams(
        self, conditions: Conditions, size: int, steps: int, scouts: int, cost: Cost = free
    ) -> Tensor:
        """For each condition, the `size` scouts that suit it best, after raising its hypervolume.

        The result is indexed by condition, member and column.
        """
        tried = self.tried(conditions, self.scouts(conditions, self.starts(scouts), 200, cost))
        chosen = Population.joined(each[widest(each, size, self.random)] for each in tried)
        problem, schedule = self.problem(conditions), evenly(self.scaled(steps))
        batches = []
        for rows in torch.arange(len(chosen)).split(BATCH_MEMBERS // size * size):
            weights, members = VolumeWeights(size, self.random), chosen[rows]
            batches.append(
                problem.improved(members.designs, members.cases, schedule, weights, cost)
            )
        return Population.joined(batches).designs.unflatten(0, (-1, size))


def _mended_margins(designs: Tensor, conditions: Conditions) -> Tensor:
    design = dict(zip(COLUMNS, designs.T, strict=True))
    riders_mm = torch.from_numpy(conditions.riders_mm).T
    body, foot_m = Body(*riders_mm / 1000), Rider(*riders_mm).foot_mm / 1000
    reaches = Posture(design, solve_frame(design), body, foot_m).constraints().values()
    return torch.stack([*reaches, SEAT_POST_MM - design["std"] + 2 * design[SEAT_TUBE_WALL]], 1)


def _plausible(space: Space) -> Space:
    low, high = space.low.clone(), space.high.clone()
    ranges = {RENAMED.get(name, name): limits for name, limits in PLAUSIBLE_RANGES.items()}
    for column, name in enumerate(COLUMNS):
        least, most = ranges.get(name, (-np.inf, np.inf))
        least = max(least, 0) if name in NEVER_NEGATIVE else least
        low[column], high[column] = low[column].clamp(min=least), high[column].clamp(max=most)
    return replace(space, low=low, high=high)
