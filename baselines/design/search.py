"""Takes the starting bikes along different trade-offs, and keeps the best of each."""

from collections import Counter
from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn.functional import normalize

from ...geometry.frame import solve_frame
from ...geometry.rider import contact_points
from ...models.clip.model import Clip
from ...models.surrogates.drag import DragSurrogate
from ...models.surrogates.layers import Extent
from ...models.surrogates.usability import UsabilitySurrogate
from ...renderers import design_to_xml, svg_to_png, xml_to_svg
from ...schemas.design_files import Matrix
from ...schemas.encoding import from_one_hot, named_columns
from ...schemas.errors import BikeforgeError
from ...scoring import Evaluator
from ...scoring.corrected.criteria import CHECK_NAMES, OBJECTIVE_NAMES
from ..repair.optimiser import Population, Problem, evenly
from .brief import Brief
from .starts import starting_point

STARTS_PER_BIKE, FEWEST_STARTS, FINALISTS_PER_BIKE = 4, 24, 2
STEPS, MENDING_STEPS, MORE_STEPS = 40, 5, 120
SLIGHT_MOVE = 0.1  # in standard deviations; it is undone, if the bike stays valid
PULL, ORIGIN_PULL = 0.04, 0.1
MOST_FIT_ERROR_DEG = 5.0
FIT_ERRORS = ("knee_error", "hip_error", "arm_error")
SURROGATES = ("structure", "validity", "usability", "drag", "embedding")
MARGIN_NAMES = (
    *CHECK_NAMES,
    *(f"{name} of at most {MOST_FIT_ERROR_DEG:g} degrees" for name in FIT_ERRORS),
    *(f"the training range of the {name} surrogate" for name in ("usability", "drag", *SURROGATES)),
)
_COMPLIANCES = OBJECTIVE_NAMES[-3:]
# For each objective, the value that halves its gain, and its usual weight.
SCALES = {
    **{"usability": (0.5, 0.5), "drag": (10, 1), "aesthetics": (0.3, 10), "mass": (2, 3)},
    **dict.fromkeys(FIT_ERRORS, (10, 1)),
    **dict.fromkeys(_COMPLIANCES, (1, 0.4)),
}
# Each trade-off multiplies some weights.
AIMS: dict[str, dict[str, float]] = {
    "balanced": {},
    "lighter": {"mass": 4},
    "stiffer": dict.fromkeys(_COMPLIANCES, 4),
    "faster": {"drag": 10, "hip_error": 0.3},
    "easier": {"usability": 10},
    "lighter and faster": {"mass": 3, "drag": 8, "hip_error": 0.3},
    "stiffer and easier": {"usability": 6, **dict.fromkeys(_COMPLIANCES, 2)},
    "closer in looks": {"aesthetics": 4},
}
# In choosing finalists, a cosine of CLIP's and a distance between pictures beside the log gains.
LIKENESS_WORTH, DIFFERENCE_WORTH = 30.0, 15.0


@dataclass(frozen=True)
class Found:
    designs: Matrix
    aims: list[str]
    pictures: list[bytes]
    cosines: list[float]  # of CLIP's embeddings of each picture and of the target


def find_bikes(brief: Brief, evaluator: Evaluator, clip: Clip, count: int, seed: int) -> Found:
    size = max(count * STARTS_PER_BIKE, FEWEST_STARTS)
    rows, slots = torch.arange(size), torch.arange(size) % count  # each slot gives one bike
    starts, space = starting_point(brief, evaluator, slots, seed)
    judge = _Judge(brief, evaluator)
    problem = Problem(space, lambda cases: judge)
    aims = [list(AIMS)[slot % len(AIMS)] for slot in slots]
    weights = torch.stack([_weights(aim, brief.wishes.emphases) for aim in aims])
    pulls = torch.full([size], PULL)
    if brief.origin is not None:  # the starts are alike, so only this sets them apart
        pulls = ORIGIN_PULL * 2 ** torch.linspace(1, -1, size)
    tether = space.tether(starts, pulls)
    members = problem.improved(starts, rows, evenly(STEPS), weights, tether, 0.3)
    members.admit(problem.mended(members.designs, rows, evenly(MENDING_STEPS)))
    if members.valid.sum() < 1.5 * count:
        tether = space.tether(starts, pulls / 4)
        members = problem.improved(members.designs, rows, evenly(MORE_STEPS), weights, tether)
    if not members.valid.any():
        raise BikeforgeError(_conflict(brief, members))
    slight = space.standardised(members.designs - starts).abs() < SLIGHT_MOVE
    members.admit(problem.judged(starts.where(slight, members.designs), rows))

    merits = (weights * members.gains.log()).sum(1) - tether(members.designs)
    merits = merits.where(members.valid, -torch.inf)
    places = ((slots[:, None] == slots) & (merits[:, None] < merits)).sum(1)
    finalists = rows[members.valid][places[members.valid].argsort(stable=True)]
    finalists = finalists[: count * FINALISTS_PER_BIKE]
    designs = members.designs[finalists].numpy()
    pictures = [svg_to_png(xml_to_svg(design_to_xml(d))) for d in from_one_hot(designs).to_pylist()]
    looks = normalize(torch.tensor(clip.embed_images(pictures)))
    cosines = looks @ normalize(torch.tensor(brief.conditions.embeddings))[0]
    kept = _one_for_each(
        slots[finalists], merits[finalists] + LIKENESS_WORTH * cosines, looks, count
    )
    return Found(
        designs[kept],
        [aims[finalists[row]] for row in kept],
        [pictures[row] for row in kept],
        cosines[kept].tolist(),
    )


def _weights(aim: str, emphases: list[str]) -> Tensor:
    weights = {name: SCALES[name][1] * AIMS[aim].get(name, 1) for name in OBJECTIVE_NAMES}
    for emphasis in emphases:
        weights |= {name: weights[name] * factor**0.6 for name, factor in AIMS[emphasis].items()}
    values = torch.tensor(list(weights.values()))
    return values / (values.sum() / sum(weight for _, weight in SCALES.values())).sqrt()


def _one_for_each(slots: Tensor, merits: Tensor, looks: Tensor, count: int) -> list[int]:
    """Each slot's best finalist that looks unlike those before. A slot with none borrows one."""
    kept: list[int] = []
    for slot in range(min(count, len(slots))):
        difference = (1 - looks @ looks[kept].T).amin(1) if kept else 0
        worth = merits + DIFFERENCE_WORTH * difference + 1e3 * (slots == slot)
        worth[kept] = -torch.inf
        kept.append(int(worth.argmax()))
    return kept


class _Judge:
    """The corrected rules, and besides them a good fit and the surrogates' training range."""

    def __init__(self, brief: Brief, evaluator: Evaluator) -> None:
        self._evaluator, self._conditions, self._rider = evaluator, brief.conditions, brief.rider
        self._usability = UsabilitySurrogate.load(evaluator.folder / "usability")
        self._drag = DragSurrogate.load(evaluator.folder / "drag")
        self._halving = torch.tensor([SCALES[name][0] for name in OBJECTIVE_NAMES])

    def __call__(self, designs: Tensor) -> tuple[Tensor, Tensor]:
        evaluation = self._evaluator(designs, self._conditions)
        fit = [evaluation[name] - MOST_FIT_ERROR_DEG for name in FIT_ERRORS]
        # `outside` has the last word but no slope. Searches mostly meet these two ranges.
        columns, usability = named_columns(designs), self._usability
        rating = usability.standardise.forward(designs) @ usability.linear_weights
        rated = torch.column_stack([designs[:, usability.main_inputs], rating])
        pose = self._drag.table_inputs(contact_points(columns, solve_frame(columns)), self._rider)
        edges = [_beyond(usability.extent, rated), _beyond(self._drag.extent, pose[:, :4])]
        # With the average rider, since no bike mends a rider that the drag data lacks.
        outside = torch.tensor(self._evaluator.outside(designs)[list(SURROGATES)].to_numpy())
        margins = torch.column_stack([evaluation.margins, *fit, *edges, outside])
        return self._halving / (self._halving + evaluation.objectives), margins


def _beyond(extent: Extent, inputs: Tensor) -> Tensor:
    """How far the first inputs lie outside their training range, in standard deviations."""
    low, high, scale = (
        it[: inputs.shape[1]] for it in (extent.box.low, extent.box.high, extent.box.scale)
    )
    return (torch.maximum(low - inputs, inputs - high) / scale).amax(1)


def _conflict(brief: Brief, members: Population) -> str:
    """Names what the members that came nearest still break."""
    broken = ~(members.margins <= 0)
    nearest = broken[broken.sum(1).argsort()[: len(members) // 3]]
    counts = Counter(MARGIN_NAMES[column] for column in nearest.nonzero()[:, 1])
    names = [name for name, times in counts.most_common() if times >= max(counts.values()) / 3]
    asked = [f"{name}={value}" for name, value in brief.fixed.items()] + brief.wishes.understood
    asked.append(f"a rider of {brief.rider.height_mm / 1000:.2f} m")
    return (
        f"Found no valid bike. The brief ({', '.join(asked)}) conflicts with: {', '.join(names)}."
    )
