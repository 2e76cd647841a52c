"""Our four entries to the public leaderboard."""

import math
from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn.functional import normalize

from ...schemas.design_files import Matrix
from ...schemas.errors import BikeforgeError
from ...schemas.revised.tables import DESIGNS_PER_CONDITION, SUBMISSION_ROWS
from ...scoring import Conditions
from ...scoring.leaderboard import Benchmark, Evaluator
from .search import Search
from .teams import most_alike

BLOCK = DESIGNS_PER_CONDITION
PIONEERS, CROWD, CROWD_PULL = 12, 800, 0.02
LIBRARY_CONDITIONS, LIBRARY_TEAM = 800, 5
TYPICAL_PULLS = (0.002, 0.006, 0.02, 0.06)
RIDER_WEIGHT, USE_CASE_WEIGHT = 0.003, 0.02  # beside the cosine distance of two prompts


@dataclass(frozen=True)
class Entry:
    """A submission, and the labels that the leaderboard asks for."""

    designs: Matrix
    evaluations: int
    conditional: bool
    masked: bool
    gradient_free: bool = False

    @property
    def labels(self) -> dict[str, int | bool]:
        return {name: value for name, value in vars(self).items() if name != "designs"}


def make_entry(
    name: str = "sound",
    benchmark: Benchmark | None = None,
    *,
    count: int = SUBMISSION_ROWS,
    seed: int = 0,
    effort: float = 1.0,
) -> Entry:
    """The first `count` rows of a submission, which has 100 for each test condition.

    `effort` scales the numbers of scouts and steps. At 1, a whole entry takes just
    under 1,000,000 evaluations.
    """
    if name not in ENTRIES:
        raise BikeforgeError(f"There is no entry {name!r}. The entries are {', '.join(ENTRIES)}.")
    benchmark, conditional, masked = (
        benchmark or Benchmark(),
        name == "conditional",
        name == "masked",
    )
    evaluator = Evaluator(benchmark.sources, str(benchmark.evaluator.device), masked=masked)
    search = Search(evaluator, benchmark.designs(), name in ("sound", "conditional"), seed, effort)
    answered = slice(math.ceil(count / BLOCK))
    if conditional:
        known = benchmark.training_conditions(search.scaled(LIBRARY_CONDITIONS), seed)
        library = search.teams(known, LIBRARY_TEAM, steps=180, scouts=250)
        blocks = _looked_up(library, known, benchmark.conditions()[answered])
    else:
        blocks = _UNCONDITIONAL[name](search, benchmark.conditions()[answered])
    return Entry(blocks.flatten(0, 1)[:count].numpy(), evaluator.evaluations, conditional, masked)


def _sound(search: Search, conditions: Conditions) -> Tensor:
    """A few pioneers, among real designs that are mended and chosen to keep the whole lifelike."""
    pioneers = search.teams(conditions, PIONEERS, steps=500, scouts=600)
    starts = search.starts(CROWD)
    crowd = search.scouts(conditions, starts, 120, search.space.tether(starts, CROWD_PULL))
    deviations = search.real.std(0).clamp(min=1e-6)
    blocks = []
    for team, tried in zip(pioneers, search.tried(conditions, crowd), strict=True):
        fitting = crowd[tried.valid] if tried.valid.any() else crowd
        given, candidates, real = (it / deviations for it in (team, fitting, search.real))
        rows = most_alike(given, candidates, real, BLOCK - PIONEERS)
        blocks.append(torch.cat([team, fitting[rows]]))
    return torch.stack(blocks)


def _open(search: Search, conditions: Conditions) -> Tensor:
    return search.teams(conditions, BLOCK, steps=85, scouts=400)


def _masked(search: Search, conditions: Conditions) -> Tensor:
    """Real designs mostly meet the hidden constraints, so straying from them has a cost.

    Nothing says how far is too far, so each quarter of a block pays a different price.
    """
    sizes = search.space.standardised(search.real)[:, ~search.space.choices]
    covariance = sizes.T.cov() + 0.01 * torch.eye(sizes.shape[1])
    centre, whitening = sizes.mean(0), torch.linalg.cholesky(covariance.inverse())

    def strangeness(designs: Tensor) -> Tensor:
        offsets = search.space.standardised(designs)[:, ~search.space.choices] - centre
        return (offsets @ whitening).square().sum(1)

    size = BLOCK // len(TYPICAL_PULLS)
    quarters = [
        search.teams(conditions, size, 85, 100, lambda designs, p=pull: p * strangeness(designs))
        for pull in TYPICAL_PULLS
    ]
    return torch.cat(quarters, 1)


def _looked_up(library: Tensor, known: Conditions, asked: Conditions) -> Tensor:
    """For each condition, the teams of the nearest known ones. Nothing is evaluated."""

    def places(conditions: Conditions) -> Tensor:
        riders, use_cases, looks = torch.from_numpy(conditions.to_matrix()).split([6, 3, 512], 1)
        riders = riders / torch.from_numpy(known.riders_mm.std(0)) * RIDER_WEIGHT**0.5
        return torch.cat([riders, use_cases * USE_CASE_WEIGHT**0.5, normalize(looks)], 1)

    nearest = torch.cdist(places(asked), places(known)).argsort(1)
    return library[nearest[:, torch.arange(BLOCK // LIBRARY_TEAM) % len(known)]].flatten(1, 2)


_UNCONDITIONAL = {"sound": _sound, "open": _open, "masked": _masked}
ENTRIES = (*_UNCONDITIONAL, "conditional")
