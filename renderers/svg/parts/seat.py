"""Seat post, its clamp and the saddle."""

from ..bike import Bike, at
from ..shapes import Shape, area, box, disc, group, line, mm, polygon
from . import colours

NOSE_MM = 165.0  # ahead of the point that `Saddle height` measures
RAIL_CLAMP = 12.8 - 54.5j  # from that point

_RAIL_CLAMP = area("M-6 -53L4 -41L16 -39L36 -47L36 -62L26 -69L10 -69L-6 -60Z", colours.DARK_ALLOY)


def post(bike: Bike) -> Shape:
    head = (bike.saddle_top - bike.seat_foot + RAIL_CLAMP) / bike.seating
    half_mm = bike.document.number("Seatpost diameter") / 2
    neck_y = head.imag - 14
    foot_y = min(max(head.imag - bike.design["Seatpost LENGTH"], 0), neck_y)
    foot = [complex(x, foot_y) for x in (-half_mm, half_mm)]
    top = [complex(half_mm, neck_y), head + 28 - 3j, head + 6j, head - 8j, -half_mm + neck_y * 1j]
    shaft = polygon(foot + top, colours.DARK_ALLOY)
    return group(shaft, name="seat-post", origin=bike.seat_foot, turn=bike.seating)


def clamp(bike: Bike) -> Shape:
    half_mm = bike.tubes.seat.end_mm / 2 + 2.5
    return group(
        box(-half_mm, -9, 2 * half_mm, 12, colours.CHARCOAL),
        disc(5.5, colours.BRIGHT_STEEL, -half_mm - 3j),
        name="seat-clamp",
        origin=at(bike.frame.seat_top),
        turn=bike.seating,
    )


def saddle(bike: Bike) -> Shape:
    tail_x = NOSE_MM - bike.design["Saddle length"]

    def aft(share: float) -> str:
        """The rear of the shell stretches with the saddle's length."""
        return mm(25 + (tail_x - 25) * share)

    shell = (
        f"M{aft(0.92)} 0L110 0Q165 -2 165 -21Q165 -27 150 -27L25 -30Q{aft(0.2)} -40 {aft(0.35)} -40"
        f"Q{aft(0.6)} -36 {aft(0.95)} -13Q{aft(1.06)} -2 {aft(0.92)} 0Z"
    )
    rail = f"M{aft(0.58)} -30L{aft(0.37)} -58Q{aft(0.33)} -62 {aft(0.26)} -60L48 -49L105 -26"
    return group(
        line(rail, colours.DARK_ALLOY, 7),
        _RAIL_CLAMP,
        area(shell, colours.BLACK),
        name="saddle",
        origin=bike.saddle_top,
    )
