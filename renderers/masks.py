"""Which part each pixel of a drawing shows, and where its key points lie."""

import math
from collections.abc import Iterator
from itertools import groupby

import numpy as np
from numpy.typing import NDArray

from .raster.rasterisers import DEFAULT_RASTERISER, RASTERISERS
from .svg.bike import Bike, at, read_bike
from .svg.drawing import DEFAULT_SIZE, View, parts_of
from .svg.parts import frame
from .svg.shapes import Shape, bounds, group

# Each part, and the ids of its groups in the drawing.
_GROUPS = {
    "background": (),
    "top_tube": ("top-tube",),
    "down_tube": ("down-tube",),
    "seat_tube": ("seat-tube", "bottom-bracket"),
    "head_tube": ("head-tube",),
    "seat_stay": ("seat-stay",),
    "chain_stay": ("chain-stay", "dropout"),
    "fork": ("fork",),
    "front_wheel": ("front-wheel",),
    "rear_wheel": ("rear-wheel",),
    "saddle": ("saddle",),
    "seat_post": ("seat-post", "seat-clamp"),
    "bars": ("handlebar", "aerobars"),
    "stem": ("stem", "headset"),
    "drivetrain": (
        *("crank", "far-crank", "chainrings", "cogs", "chain", "belt"),
        *("front-derailleur", "rear-derailleur"),
    ),
    "brakes": ("front-brake", "rear-brake"),
    "accessories": ("front-fender", "rear-fender", "rack", "seat-tube-bottle", "down-tube-bottle"),
}
PART_NAMES = tuple(_GROUPS)
KEY_POINT_NAMES = ("rear_axle", "front_axle", "bottom_bracket", "saddle", "hands")

_LABELS = {name: label for label, names in enumerate(_GROUPS.values()) for name in names}
_HALF_COVERED = 0x80000000
_TILE_PX = 64  # ThorVG's binding keeps a class for every size of canvas, so there must be few


def part_mask(xml: str | bytes, size: tuple[int, int] = DEFAULT_SIZE) -> NDArray[np.uint8]:
    """For each pixel of `xml_to_svg(xml, size)`, an index into `PART_NAMES`.

    A pixel belongs to the foremost part that covers at least half of it. Each part is drawn
    alone, so that no edge blends two labels into a third.
    """
    bike = read_bike(xml)
    parts = parts_of(bike)
    view = View.fitting(group(*parts), size)
    mask = np.zeros(size[::-1], np.uint8)
    for label, neighbours in groupby(_pieces(bike, parts), lambda piece: _LABELS[piece.name]):
        _paint(mask, label, group(*neighbours), view)
    return mask


def key_points(xml: str | bytes, size: tuple[int, int] = DEFAULT_SIZE) -> NDArray[np.float64]:
    """For each of `KEY_POINT_NAMES`, x and y in pixels from the picture's top left corner."""
    bike = read_bike(xml)
    view = View.fitting(group(*parts_of(bike)), size)
    axles = at(bike.frame.rear_axle), at(bike.frame.front_axle)
    pixels = map(view.pixel, (*axles, 0j, bike.saddle_top, at(bike.contacts.hand)))
    return np.array([(pixel.real, pixel.imag) for pixel in pixels])


def _pieces(bike: Bike, parts: list[Shape]) -> Iterator[Shape]:
    for part in parts:
        if part.name == "frame":
            yield from frame.main_tubes(bike)
        elif part.markup:
            yield part


def _paint(mask: NDArray[np.uint8], label: int, shape: Shape, view: View) -> None:
    left, bottom, right, top = bounds(shape)
    first, last = view.pixel(complex(left, top)), view.pixel(complex(right, bottom))
    x, y = (max(int(edge - 1 - view.px_per_mm), 0) for edge in (first.real, first.imag))
    width, height = (
        math.ceil((extent + 1 + view.px_per_mm) / _TILE_PX) * _TILE_PX
        for extent in (last.real - x, last.imag - y)
    )
    cropped = view._replace(origin_px=view.origin_px - complex(x, y))
    pixels = RASTERISERS[DEFAULT_RASTERISER](cropped.svg(shape.markup, (width, height)))
    window = mask[y : y + height, x : x + width]
    window[pixels[: len(window), : window.shape[1]] >= _HALF_COVERED] = label
