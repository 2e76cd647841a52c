"""SVG shapes that know how far they reach. Lengths are mm, y is up, and points are complex."""

import cmath
import math
import re
from collections.abc import Iterable
from typing import NamedTuple

from ..bikecad.measuring import phase

OUTLINE_MM = 0.5
_NUMBER = re.compile(r"-?[\d.]+")


class Shape(NamedTuple):
    markup: str = ""
    cover: tuple[tuple[complex, float], ...] = ()  # discs whose hull holds the shape
    name: str = ""


NOTHING = Shape()


def mm(length: float) -> str:
    return f"{length:.1f}".removesuffix(".0")


def xy(*points: complex) -> str:
    return " ".join([f"{point.real:.1f} {point.imag:.1f}" for point in points])


def polar(radius: float, angle_deg: float) -> complex:
    return cmath.rect(radius, math.radians(angle_deg))


def heading(start: complex, end: complex) -> complex:
    """The unit vector from `start` to `end`; forward if they are the same point."""
    return cmath.rect(1, phase(end - start))


def area(data: str, fill: str) -> Shape:
    """An outlined shape. Its path may use the absolute commands M, L, Q, C and Z."""
    return Shape(f'<path d="{data}" fill="{fill}"/>', _cover(data, 0))


def line(data: str, colour: str, width_mm: float, style: str = "") -> Shape:
    """A stroke along a path, written as for `area`."""
    markup = f'<path d="{data}" {pen(colour, width_mm)}{style}/>'
    return Shape(markup, _cover(data, width_mm / 2))


def polygon(points: Iterable[complex], fill: str) -> Shape:
    corners = tuple(points)
    markup = f'<path d="M{xy(*corners)}Z" fill="{fill}"/>'
    return Shape(markup, tuple((corner, 0) for corner in corners))


def tube(start: complex, end: complex, start_mm: float, end_mm: float, fill: str) -> Shape:
    side = heading(start, end) * 0.5j
    at_start, at_end = side * start_mm, side * end_mm
    return polygon((start + at_start, end + at_end, end - at_end, start - at_start), fill)


def box(
    left: float, bottom: float, width: float, height: float, fill: str, round_mm: float = 0
) -> Shape:
    corners = f' rx="{mm(round_mm)}"' if round_mm else ""
    size = f'width="{mm(max(width, 0))}" height="{mm(max(height, 0))}"'
    markup = f'<rect x="{mm(left)}" y="{mm(bottom)}" {size}{corners} fill="{fill}"/>'
    xs, ys = (left, left + width), (bottom, bottom + height)
    return Shape(markup, tuple((complex(x, y), 0) for x in xs for y in ys))


def disc(radius_mm: float, fill: str, centre: complex = 0) -> Shape:
    return Shape(f'{_circle(radius_mm, centre)} fill="{fill}"/>', ((centre, radius_mm),))


def ring(inner_mm: float, outer_mm: float, colour: str) -> Shape:
    """The band between two radii around the origin, without an outline."""
    inner_mm = max(inner_mm, 0)
    if outer_mm <= inner_mm:
        return NOTHING
    markup = f"{_circle((inner_mm + outer_mm) / 2, 0)} {pen(colour, outer_mm - inner_mm)}/>"
    return Shape(markup, ((0j, outer_mm),))


def arc(radius_mm: float, end: complex, sweep_deg: float) -> str:
    """Path data for an arc to `end`, anticlockwise if `sweep_deg` is positive."""
    flags = f"{abs(sweep_deg) > 180:d} {sweep_deg > 0:d}"
    return f"A{mm(radius_mm)} {mm(radius_mm)} 0 {flags} {xy(end)}"


def circle(radius_mm: float) -> str:
    """Path data for a circle around the origin."""
    return f"M{xy(radius_mm)}{arc(radius_mm, -radius_mm, 180)}{arc(radius_mm, radius_mm, 180)}Z"


def pen(colour: str, width_mm: float) -> str:
    return f'fill="none" stroke="{colour}" stroke-width="{mm(width_mm)}"'


def group(
    *shapes: Shape, name: str = "", origin: complex = 0, turn: complex = 1, style: str = ""
) -> Shape:
    """Shapes turned about their own origin by the unit vector `turn`, then moved to `origin`."""
    markup = "".join([shape.markup for shape in shapes])
    if not markup:
        return NOTHING
    moves = [f"translate({origin.real:.2f} {origin.imag:.2f})"] if origin else []
    if turn != 1:
        moves.append(f"rotate({math.degrees(phase(turn)):.2f})")
    attributes = (f' id="{name}"' if name else "") + style
    if moves:
        attributes += f' transform="{" ".join(moves)}"'
    cover = [(origin + point * turn, radius) for shape in shapes for point, radius in shape.cover]
    return Shape(f"<g{attributes}>{markup}</g>" if attributes else markup, tuple(cover), name)


def bounds(shape: Shape) -> tuple[float, float, float, float]:
    """Left, bottom, right and top."""
    return (
        min([point.real - radius for point, radius in shape.cover]),
        min([point.imag - radius for point, radius in shape.cover]),
        max([point.real + radius for point, radius in shape.cover]),
        max([point.imag + radius for point, radius in shape.cover]),
    )


def _circle(radius_mm: float, centre: complex) -> str:
    position = f' cx="{mm(centre.real)}" cy="{mm(centre.imag)}"' if centre else ""
    return f'<circle{position} r="{radius_mm:.2f}"'


def _cover(data: str, radius_mm: float) -> tuple[tuple[complex, float], ...]:
    numbers = map(float, _NUMBER.findall(data))
    return tuple((complex(x, y), radius_mm) for x, y in zip(numbers, numbers, strict=True))
