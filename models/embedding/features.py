"""What the picture of a design depends on, as numbers that a network learns from quickly."""

import math

import torch
from torch import Tensor

from ...geometry.frame import Frame, bar_centre, saddle_point, solve_frame
from ...schemas.encoding import named_columns
from ...schemas.parameters import COLOUR_NAMES, ONE_HOT_NAMES

# These never show from the side, or only on a composite wheel or an aero seat tube.
_LEFT_OUT = (
    "Wall thickness",
    "MATERIAL",
    "SEATSTAYbrdg",
    "CHAINSTAYbrdg",
    "BB length",
    "Dropout spacing",
    "Chain stay position on BB",
    "Down tube diameter",
    "SPOKES composite",
    "SBLADEW",
    "Wheel cut",
)
_PATCHES_ACROSS = 7
_PICTURE_ASPECT = 1070 / 679


def _columns(*names: str) -> list[int]:
    return [ONE_HOT_NAMES.index(name) for name in names]


_PLAIN = _columns(*(name for name in ONE_HOT_NAMES if not name.startswith(_LEFT_OUT)))
_COLOUR = _columns(*COLOUR_NAMES)
_COUNTS = _columns("SPOKES composite front", "SPOKES composite rear")
_GATED = _COUNTS + _columns("SBLADEW front", "SBLADEW rear", "Wheel cut")
_COMPOSITE = _columns("RIM_STYLE front OHCLASS: TRISPOKE", "RIM_STYLE rear OHCLASS: TRISPOKE")
_GATES = _COMPOSITE * 2 + _columns("Seat tube type OHCLASS: 0")
_GEARS = _columns("Number of cogs", "Number of chainrings")


def picture_features(one_hot: Tensor, frame: Frame | None = None) -> tuple[Tensor, Tensor]:
    """Measures, which need standardising, and waves and bumps, which already lie within ±1."""
    places = _places(one_hot, frame or solve_frame(named_columns(one_hot)))
    measures = torch.cat([one_hot[:, _PLAIN], one_hot[:, _GATED] * one_hot[:, _GATES], places], 1)

    # CLIP cuts the picture into patches, so where a part falls within its patch matters.
    phases = places * (2 * math.pi * _PATCHES_ACROSS)
    colour = one_hot[:, _COLOUR] / 255
    hue = colour - colour.roll(1, 1)
    blades = _bumps(one_hot[:, _COUNTS], 6) * one_hot[:, _COMPOSITE, None]
    bumps = (blades, _bumps(one_hot[:, _GEARS], 3), _bumps(colour * 6, 7), _bumps(hue * 4 + 4, 9))
    # A frame fades into the background, and grey takes on a tint, within a few levels of paint.
    ink = 255 * (1 - colour.clamp(0, 1))
    edges = ((-ink / 12).exp(), (-ink.sum(1, keepdim=True) / 30).exp(), (hue * 255 / 12).tanh())
    waves = (phases.sin(), phases.cos(), *edges, *(bump.flatten(1) for bump in bumps))
    return measures, torch.cat(waves, 1)


def _places(one_hot: Tensor, frame: Frame) -> Tensor:
    """Where the landmarks fall, as shares of the picture's width from its bottom left corner."""
    saddle = saddle_point(frame, one_hot[:, ONE_HOT_NAMES.index("Saddle height")])
    bar = bar_centre(frame)
    points = (
        frame.rear_axle,
        frame.front_axle,
        frame.head_top,
        frame.head_bottom,
        frame.seat_top,
        frame.top_tube_rear,
        frame.seat_stay_top,
        saddle,
        bar,
    )
    rear_mm = frame.rear_axle.x - frame.rear_radius_mm
    ground_mm = frame.rear_axle.y - frame.rear_radius_mm
    length_mm = frame.front_axle.x + frame.front_radius_mm - rear_mm
    bar_top_mm = bar.y + 70 - 35 * one_hot[:, ONE_HOT_NAMES.index("Handlebar style OHCLASS: 1")]
    height_mm = saddle.y.maximum(bar_top_mm) - ground_mm
    width_mm = length_mm.maximum(height_mm * _PICTURE_ASPECT).clamp(min=100)
    bottom_bracket = torch.zeros_like(rear_mm)
    x = torch.stack([bottom_bracket, *(point.x for point in points)]) - rear_mm
    y = torch.stack([bottom_bracket, *(point.y for point in points)]) - ground_mm
    return (torch.cat([x, y]) / width_mm).T


def _bumps(values: Tensor, count: int) -> Tensor:
    """A smooth one-hot code of each value, over the whole numbers below `count`."""
    distance = values[..., None] - torch.arange(count, device=values.device)
    return 1 / (1 + 3 * distance**2) ** 2
