"""Bottles, fenders and the rack."""

from ..bike import Bike, at
from ..shapes import NOTHING, Shape, arc, area, box, group, heading, line, pen, polar, xy
from . import colours
from .frame import SEAT_STAY_END, seat_stay_top

FENDER_GAP_MM = 10.0
FENDER_SPANS_DEG = {"front": (80, 190), "rear": (-10, 180)}
FENDER_STRUTS_DEG = {"front": (175,), "rear": (135, 170)}
RACK_HEIGHT_MM = 350.0  # above the axle, unless the wheel needs more

# Lying on a tube whose surface is the x axis, with the bottom bracket at x = 0.
_BOTTLE = group(
    area(
        "M193 14L316 14Q324 14 328 21Q336 27 344 19L351 14L351 87.5L344 82.5Q336 74.5 328 80.5"
        "Q324 87.5 316 87.5L193 87.5Q185 87.5 185 79.5L185 22Q185 14 193 14Z",
        colours.BOTTLE,
    ),
    area(
        "M351 14L367 14L371 18L371 44L386 42L386 60L371 58L371 83.5L367 87.5L351 87.5Z",
        colours.BOTTLE_CAP,
    ),
    line(
        "M322 20L310 12L196 12Q185 12 185 24L185 58Q186 76 204 71L262 48Q280 42 280 60L279 88",
        colours.BLACK,
        5.5,
    ),
    line("M200 0L200 11M264 0L264 11", colours.BLACK, 14),
)


def bottles(bike: Bike) -> list[Shape]:
    shapes = []
    if bike.design["bottle SEATTUBE0 show"]:
        axis = at(bike.frame.seat_axis)
        mirrored = Shape(
            f'<g transform="scale(1 -1)">{_BOTTLE.markup}</g>',
            tuple((point.conjugate(), radius_mm) for point, radius_mm in _BOTTLE.cover),
        )
        surface = bike.seat_foot + axis * -0.5j * bike.tubes.seat.mean_mm
        shapes.append(group(mirrored, name="seat-tube-bottle", origin=surface, turn=axis))
    if bike.design["bottle DOWNTUBE0 show"]:
        axis = heading(*bike.down_tube)
        down = bike.tubes.down
        surface = bike.down_tube[0] + axis * 0.5j * (down.mean_mm + 2 * down.tail_mm)
        shapes.append(group(_BOTTLE, name="down-tube-bottle", origin=surface, turn=axis))
    return shapes


def fender(bike: Bike, side: str) -> Shape:
    if not bike.design[f"{side.title()} Fender include"]:
        return NOTHING
    outer_mm = bike.design[f"Wheel diameter {side}"] / 2 + FENDER_GAP_MM + 3
    inner_mm = max(outer_mm - 30, outer_mm / 2)
    start_deg, end_deg = FENDER_SPANS_DEG[side]
    sweep_deg = end_deg - start_deg
    data = (
        f"M{xy(polar(outer_mm, start_deg))}{arc(outer_mm, polar(outer_mm, end_deg), sweep_deg)}"
        f"L{xy(polar(inner_mm, end_deg))}{arc(inner_mm, polar(inner_mm, start_deg), -sweep_deg)}Z"
    )
    extremes = [angle for angle in (0, 90, 180) if start_deg < angle < end_deg]
    cover = tuple((polar(outer_mm, angle), 0) for angle in (start_deg, *extremes, end_deg))
    struts = "".join(f"M0 0L{xy(polar(inner_mm, angle))}" for angle in FENDER_STRUTS_DEG[side])
    return group(
        Shape(f'<path d="{struts}" {pen(colours.DARK_ALLOY, 3.5)}/>'),
        Shape(f'<path d="{data}" fill="{colours.DARK_ALLOY}"/>', cover),
        name=f"{side}-fender",
        origin=at(bike.frame.front_axle if side == "front" else bike.frame.rear_axle),
    )


def rack(bike: Bike) -> Shape:
    if not bike.design["Display RACK"]:
        return NOTHING
    axle = at(bike.frame.rear_axle)
    deck = max(RACK_HEIGHT_MM, bike.frame.rear_radius_mm + FENDER_GAP_MM + 15) * 1j
    front, foot = deck + 130, -4 + 22j
    stay = seat_stay_top(bike) - axle - SEAT_STAY_END
    mount = SEAT_STAY_END + stay * min(max(deck.imag / max(stay.imag, 1), 0.3), 0.9)
    tubing = (
        f"M{xy(deck - 200, front - 15)}Q{xy(front, front + polar(15, 70))}"
        f"L{xy(front + polar(56, 70))}"
        f"M{xy(deck - 170, foot, deck + 90)}M{xy(foot, deck - 40)}"
    )
    return group(
        line(f"M{xy(front - 20, mount)}", colours.CHARCOAL, 6),
        line(tubing, colours.CHARCOAL, 10),
        box(-11, 10, 14, 24, colours.CHARCOAL, round_mm=4),
        name="rack",
        origin=axle,
    )
