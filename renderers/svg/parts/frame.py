"""The painted tubes."""

import math

from ...bikecad.writing import paint_bytes
from ..bike import Bike, at
from ..shapes import OUTLINE_MM, Shape, area, box, disc, group, heading, mm, polygon, tube
from . import colours

# Where the stays end, from the rear axle.
CHAIN_STAY_END, SEAT_STAY_END = 15 - 5j, 10 + 18j
THINNEST_WEB_MM = 6.0  # of an aero seat tube that the wheel's cut would sever

_DROPOUT = "M-17 -16L-17 6Q-15 17 -3 22L8 27L19 19L17 8L25 4L23 -15L6 -16L-2 -31L-16 -31Z"
_AXLE = box(-5, -18, 10, 23, colours.ALLOY, round_mm=5)


def main_triangle(bike: Bike) -> Shape:
    return group(*main_tubes(bike), name="frame", style=_outline(bike))


def main_tubes(bike: Bike) -> tuple[Shape, ...]:
    frame, tubes, paint = bike.frame, bike.tubes, bike.paint
    top = tube(at(frame.top_tube_rear), at(frame.top_tube_front), *tubes.top[:2], paint)
    return (
        group(top, name="top-tube"),
        group(_down_tube(bike), name="down-tube"),
        group(_seat_tube(bike), name="seat-tube", origin=bike.seat_foot, turn=bike.seating),
        group(_head_tube(bike), name="head-tube", origin=at(frame.head_bottom), turn=bike.steering),
        group(disc(bike.design["BB diameter"] / 2, paint), name="bottom-bracket"),
    )


def seat_stay(bike: Bike) -> Shape:
    start = at(bike.frame.rear_axle) + SEAT_STAY_END
    end, (bottom_mm, top_mm) = seat_stay_top(bike), bike.tubes.seat_stay[:2]
    mitre = heading(start, end) * top_mm * 0.6  # so that both edges reach the seat tube
    stay = tube(start, end + mitre, bottom_mm, top_mm, bike.paint)
    return group(stay, name="seat-stay", style=_outline(bike))


def dropout(bike: Bike) -> Shape:
    return group(area(_DROPOUT, bike.paint), _AXLE, name="dropout", origin=at(bike.frame.rear_axle))


def seat_stay_top(bike: Bike) -> complex:
    """The stays meet the seat tube's surface, so the closer they are the further back they end."""
    radius_mm = bike.tubes.seat.end_mm / 2
    behind_mm = math.sqrt(max(radius_mm**2 - bike.design["SSTopZOFFSET"] ** 2, 0))
    return at(bike.frame.seat_stay_top) - behind_mm * bike.seating


def chain_stay(bike: Bike) -> Shape:
    start = at(bike.frame.rear_axle) + CHAIN_STAY_END
    along = heading(start, 0)
    full = start + along * min(max(bike.document.number("Chain stay taper"), 0), abs(start))
    thin, thick = (along * 0.5j * width_mm for width_mm in bike.tubes.chain_stay[:2])
    corners = (start + thin, full + thick, thick, -thick, full - thick, start - thin)
    return group(polygon(corners, bike.paint), name="chain-stay", style=_outline(bike))


def _outline(bike: Bike) -> str:
    """Paint that is nearly as pale as the background gets a heavier line, so that it shows."""
    paleness = (min(paint_bytes(bike.design)) - 205) / 70
    return f' stroke-width="{mm(OUTLINE_MM + paleness)}"' if paleness > 0 else ""


def _down_tube(bike: Bike) -> Shape:
    (foot, front), (rear_mm, front_mm, tail_mm, _) = bike.down_tube, bike.tubes.down
    lift = heading(foot, front) * 0.5j * tail_mm
    return tube(foot + lift, front + lift, rear_mm + tail_mm, front_mm + tail_mm, bike.paint)


def _head_tube(bike: Bike) -> Shape:
    length_mm = bike.design["Head tube length textfield"]
    bottom_mm, top_mm, tail_mm, _ = bike.tubes.head
    stations = ((bottom_mm, 0), (bottom_mm, 0.2), (top_mm, 0.8), (top_mm, 1))
    front = [complex(width_mm / 2, share * length_mm) for width_mm, share in stations]
    back = [-point.conjugate() - tail_mm for point in reversed(front)]
    return polygon(front + back, bike.paint)


def _seat_tube(bike: Bike) -> Shape:
    length_mm = bike.design["Seat tube length"]
    bottom_mm, top_mm, tail_mm, _ = bike.tubes.seat
    if not tail_mm:
        return tube(0, length_mm * 1j, bottom_mm, top_mm, bike.paint)
    front_x, back_x = top_mm / 2, -top_mm / 2 - tail_mm
    axle = (at(bike.frame.rear_axle) - bike.seat_foot) / bike.seating
    cut_mm = bike.design["Wheel cut"] / 2

    def back_edge(y: float) -> complex:
        inside_mm2 = cut_mm**2 - (y - axle.imag) ** 2
        cut_x = axle.real + math.sqrt(inside_mm2) if inside_mm2 > 0 else back_x
        return complex(max(back_x, min(cut_x, front_x - THINNEST_WEB_MM)), y)

    half_chord_mm = math.sqrt(max(cut_mm**2 - max(back_x - axle.real, 0) ** 2, 0))
    cut_ys = [axle.imag + half_chord_mm * step / 10 for step in range(-10, 11) if half_chord_mm]
    back = [back_edge(y) for y in (0, *(y for y in cut_ys if 0 < y < length_mm), length_mm)]
    return polygon([*back, complex(front_x, length_mm), front_x], bike.paint)
