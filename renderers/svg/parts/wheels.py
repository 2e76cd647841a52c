"""Tyres, rims, spokes and disc brakes."""

import cmath
import math
from functools import lru_cache

from ..bike import Bike, at
from ..shapes import (
    NOTHING,
    Shape,
    arc,
    area,
    circle,
    disc,
    group,
    heading,
    line,
    pen,
    polar,
    ring,
    xy,
)
from . import colours

SPOKE_HOLES_RADIUS_MM = 19.0
SPOKE_CROSSINGS = 3
BLADE_FILLET_MM = 30.0

_VENTS = "".join(f"M{xy(polar(55, deg), polar(65, deg + 8))}" for deg in range(0, 360, 10))
_ROTOR = group(
    ring(51.5, 70.3, "#8c8c8c"),
    ring(52.2, 69.6, "#bfbfbf"),
    Shape(line(_VENTS, "#fff", 3.2).markup),
)
_CALIPERS = {
    "front": area("M46 18L52 -6L66 -26L78 -22L72 -8L90 6Q94 14 86 20L62 26Z", colours.CHARCOAL),
    "rear": area("M44 -4L56 -18L82 -20L82 -6L72 -4L88 14Q86 24 76 22L52 14Z", colours.CHARCOAL),
}


def wheel(bike: Bike, side: str, turn: complex) -> Shape:
    design, document = bike.design, bike.document
    radius_mm = design[f"Wheel diameter {side}"] / 2
    rim_mm = min(document.number(f"BSD {side}") / 2 + 6, radius_mm)
    bed_mm = max(rim_mm - document.number(f"Rim depth {side}"), rim_mm / 10)
    tread_mm = (radius_mm + rim_mm) / 2
    match design[f"RIM_STYLE {side}"]:
        case "DISC":
            centre = disc(rim_mm, colours.DISC_WHEEL)
        case "TRISPOKE":
            count = design[f"SPOKES composite {side}"] + 2
            centre = _composite(rim_mm, bed_mm, count, design[f"SBLADEW {side}"])
        case _:
            count = 4 * (document.integer(f"SPOKES {side}", range(50)) + 1)
            nipples_mm = min(max(document.number(f"ERD {side}") / 2, bed_mm), rim_mm)
            rim = ring(bed_mm - 0.3, rim_mm - 5, colours.DARK_ALLOY)
            centre = group(_spokes(count, round(nipples_mm)), rim)
    # Each ring reaches under the next, so that no background shows through their seam.
    return group(
        group(centre, turn=turn),
        disc(22.5, colours.ALLOY),
        ring(rim_mm - 10, min(rim_mm + 2, radius_mm), colours.POLISHED),
        ring(rim_mm, min(tread_mm + 2, radius_mm), colours.SIDEWALL),
        ring(tread_mm, radius_mm, colours.RUBBER),
        name=f"{side}-wheel",
        origin=_axle(bike, side),
    )


def brake(bike: Bike, side: str) -> Shape:
    if not bike.document.flag(f"{side.upper()}ROTOR_INCLUDE"):
        return NOTHING
    if side == "front":
        towards_caliper = bike.steering * polar(1, 132)
    else:
        towards_caliper = heading(_axle(bike, side), 0) * polar(1, 21)
    caliper = group(_CALIPERS[side], turn=towards_caliper)
    return group(_ROTOR, caliper, name=f"{side}-brake", origin=_axle(bike, side))


def _axle(bike: Bike, side: str) -> complex:
    return at(bike.frame.front_axle if side == "front" else bike.frame.rear_axle)


@lru_cache(maxsize=512)
def _spokes(count: int, nipples_mm: int) -> Shape:
    """Pairs of spokes lead and trail by turns, each leaving the hub at a slant."""
    step_deg = 360 / count
    paths = []  # one each, which rasterises much faster than a path that crosses itself
    for index in range(count):
        rim_deg = (index + 2) * step_deg
        slant_deg = 2 * SPOKE_CROSSINGS * step_deg * (1 if index % 4 < 2 else -1)
        hole = polar(SPOKE_HOLES_RADIUS_MM, rim_deg + slant_deg)
        paths.append(Shape(f'<path d="M{xy(hole, polar(nipples_mm, rim_deg))}"/>'))
    return group(*paths, style=f" {pen(colours.SPOKE, 2.7)}")


def _composite(rim_mm: float, bed_mm: float, count: int, blade_mm: float) -> Shape:
    """A disc with a round-cornered window between each pair of blades."""
    half_rad = math.pi / count
    for fillet_mm in (BLADE_FILLET_MM, BLADE_FILLET_MM / 3, 0):
        # The centres of the corners' arcs, for the window above a blade along the x axis.
        clear_mm = blade_mm / 2 + fillet_mm
        if clear_mm / math.sin(half_rad) < bed_mm - fillet_mm:
            break
    else:
        return disc(rim_mm, colours.COMPOSITE)
    inner = complex(clear_mm / math.tan(half_rad), clear_mm)
    outer = complex(math.sqrt((bed_mm - fillet_mm) ** 2 - clear_mm**2), clear_mm)
    half_window = (inner - fillet_mm * 1j, outer - fillet_mm * 1j, outer / abs(outer) * bed_mm)
    data = circle(rim_mm)
    for index in range(count):
        blade, next_blade = (cmath.rect(1, 2 * half_rad * i) for i in (index, index + 1))
        a, b, c = (point * blade for point in half_window)
        f, e, d = (point.conjugate() * next_blade for point in half_window)
        data += f"M{xy(a, b)}{arc(fillet_mm, c, 90)}{arc(bed_mm, d, 90)}{arc(fillet_mm, e, 90)}"
        data += f"L{xy(f)}{arc(fillet_mm, a, 90)}Z"
    return Shape(f'<path d="{data}" fill="{colours.COMPOSITE}"/>')
