"""The bikes that a search starts from, and how far it may take them."""

from dataclasses import replace

import numpy as np
import torch
from torch import Tensor

from ...geometry.buildable import WALL_DIAMETERS
from ...geometry.frame import solve_frame
from ...geometry.rider import contact_points, fit_errors, joint_angles
from ...models.embedding import EmbeddingSurrogate
from ...models.generator import Generator
from ...models.store import SHIPPED_MODELS
from ...models.style import StyleModel
from ...schemas.design_files import Matrix
from ...schemas.encoding import ONE_HOT_GROUPS, decode, named_columns, to_one_hot
from ...schemas.parameters import BY_NAME, COLOUR_NAMES, ONE_HOT_NAMES
from ...schemas.sources.columns import FRAME_PARAMETERS
from ...scoring import Evaluator
from ..repair.optimiser import Space
from .brief import Brief
from .vocabulary import KINDS, Settings

SAMPLES, SHORTLIST_FACTOR = 5_000, 3
# Thinner walls pass the safety factors, which know nothing of buckling, dents or welding.
THINNEST_WALL_MM, STARTING_WALL_MM = 0.7, 1.2
NEUTRAL_PAINT, BACKDROP = (60, 90, 160), (255, 255, 255)
NEAR_COLOUR = 130  # a distance in red, green and blue
# The surrogates take any other material for steel.
MATERIALS = ("STEEL", "TITANIUM", "ALUMINIUM", "TITANIUM", "ALUMINIUM")
# What a frame builder chooses. Wheels and other bought parts keep their sizes.
_MADE = {*FRAME_PARAMETERS.values(), "Saddle height", "Seatpost LENGTH", "FORK0R"}
_MADE -= {"Dropout spacing", "BB length"}
# No criterion judges handling, so these stay nearer than the rest to the start's.
_HANDLING = (
    "Head angle",
    "Seat angle",
    "FORK0R",
    "BB textfield",
    "CS textfield",
    "Seat tube length",
)
HANDLING_FREEDOM = 0.35
FIT_WORTH = 2e-4  # of a degree's error in a start, as a cosine
PAINT = [ONE_HOT_NAMES.index(name) for name in COLOUR_NAMES]
_WALLS = [ONE_HOT_NAMES.index(name) for name in WALL_DIAMETERS]


def starting_point(
    brief: Brief, evaluator: Evaluator, slots: Tensor, seed: int
) -> tuple[Tensor, Space]:
    """For each of `slots`, a bike that has what the brief names; and a space that keeps it."""
    count = len(slots)
    samples = to_one_hot(Generator.load(SHIPPED_MODELS / "generator").designs(seed, 0, SAMPLES)[0])
    samples = samples[~evaluator.outside(samples).to_numpy().any(1)]
    space, wishes = Space.around(samples, decode), brief.wishes
    low, high = space.low.numpy(), space.high.numpy()
    low[_WALLS] = low[_WALLS].clip(min=THINNEST_WALL_MM)
    kind = KINDS[wishes.kind] if wishes.kind else None
    paint = dict(zip(COLOUR_NAMES, wishes.colour or (), strict=False))
    settings = {**(kind.settings if kind else {}), **wishes.parts, **paint, **brief.fixed}

    if brief.origin is None:
        samples[:, _WALLS] = STARTING_WALL_MM  # the real designs' walls are random numbers
        if kind:
            types, certainties = StyleModel.load().predict(samples)
            suited = np.isin(types, kind.styles) * (1 + certainties)
            most = max(np.count_nonzero(suited) // 2, count * SHORTLIST_FACTOR)
            samples = samples[np.argsort(-suited)[: min(most, np.count_nonzero(suited) or most)]]
        designs = _most_promising(
            brief, evaluator, _set(samples.clip(low, high), settings), space, count
        )
    else:
        trusted = not evaluator.outside(brief.origin).to_numpy().any()
        origin = brief.origin if trusted else brief.origin.clip(samples.min(0), samples.max(0))
        designs = _set(origin.repeat(count, 0), settings)
        designs[:, _WALLS] = designs[:, _WALLS].clip(min=THINNEST_WALL_MM)
    for row in range(count // 2 if brief.origin is not None else 0, count):
        designs[row] = _set(designs[[row]], {"MATERIAL": MATERIALS[slots[row] % len(MATERIALS)]})

    for name, setting in settings.items():
        if name in ONE_HOT_NAMES:
            column = ONE_HOT_NAMES.index(name)
            low[column], high[column] = np.broadcast_to(setting, 2)
    freedom = dict.fromkeys(_MADE, 1.0) | dict.fromkeys(_HANDLING, HANDLING_FREEDOM)
    freedom |= dict.fromkeys(COLOUR_NAMES, float(brief.from_picture))
    units = space.units * torch.tensor([freedom.get(name, 0.0) for name in ONE_HOT_NAMES])
    units *= ~space.choices & (space.low < space.high)
    return torch.from_numpy(_set(designs, settings)), replace(space, units=units)


def _set(designs: Matrix, settings: Settings) -> Matrix:
    designs = designs.copy()
    for name, setting in settings.items():
        if name in ONE_HOT_GROUPS:
            designs[:, ONE_HOT_GROUPS[name]] = [level == setting for level in BY_NAME[name].levels]
        else:
            column = ONE_HOT_NAMES.index(name)
            designs[:, column] = designs[:, column].clip(*np.broadcast_to(setting, 2))
    return designs


def _most_promising(
    brief: Brief, evaluator: Evaluator, designs: Matrix, space: Space, count: int
) -> Matrix:
    """Of those that look most like the target and nearly fit the rider, some that lie far apart."""
    seen = designs.copy()
    if not brief.from_picture:  # or else CLIP's taste would paint them all alike
        seen[:, PAINT] = brief.wishes.colour or NEUTRAL_PAINT
    looks = EmbeddingSurrogate.load(evaluator.folder / "embedding").forward(torch.tensor(seen))
    likeness = torch.cosine_similarity(looks, torch.tensor(brief.conditions.embeddings)).numpy()
    columns, rider = named_columns(designs), brief.rider
    angles = joint_angles(contact_points(columns, solve_frame(columns)), rider, rider.foot_mm)
    likeness -= FIT_WORTH * sum(fit_errors(angles, brief.conditions.use_cases).values())
    for colour in brief.wishes.refused_colours + [BACKDROP] * (not brief.from_picture):
        likeness -= np.linalg.norm(designs[:, PAINT] - colour, axis=1) < NEAR_COLOUR
    shortlist = designs[
        np.argsort(-likeness)[: count * (1 if brief.from_picture else SHORTLIST_FACTOR)]
    ]
    points = space.standardised(torch.from_numpy(shortlist)).asinh()
    distances, rows = torch.cdist(points, points), [0]
    while len(rows) < count:
        rows.append(int(distances[rows].amin(0).argmax()))
    return shortlist[rows]
