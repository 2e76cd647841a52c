"""Cranks, sprockets, chain or belt, and derailleurs."""

import cmath
import math
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

from ....schemas.errors import BikeforgeError
from ...bikecad.measuring import phase
from ..bike import Bike, at
from ..shapes import (
    NOTHING,
    Shape,
    arc,
    area,
    box,
    circle,
    disc,
    group,
    heading,
    pen,
    polar,
    tube,
    xy,
)
from . import colours

PITCH_MM = 12.7
PULLEY_TEETH = 11
CAGE_MM = 50.0  # between the derailleur's pulleys
BELT_SAG = 0.22  # of the lower run's length, at its control point
# The chain leaves the cog this far past the direction from the bottom bracket to the axle.
CHAIN_EXIT_DEG = 72.5

_PEDAL = area("M-42 -14L10 -14Q24 -14 42 2L48 2L48 16L38 16L38 9L-42 15Z", colours.DARK_ALLOY)
_CAGE = group(
    area("M0 8L30 6L64 16Q78 4 68 -12L52 -24L40 -14L0 -10Z", colours.STEEL),
    disc(9, colours.CHARCOAL, 58 - 2j),
)
_FRONT_DERAILLEUR = group(
    area("M-26 14L-26 32L-32 40L-36 70L-27 70L-21 52L-4 44L-4 14Z", colours.STEEL),
    area("M18 20L18 2Q-40 6 -92 -14L-92 -6Q-60 10 -26 20Z", colours.STEEL),
    box(11, 33, 9, 8, colours.STEEL),
)


class Sprocket(NamedTuple):
    centre: complex
    teeth: int

    @property
    def radius_mm(self) -> float:
        return PITCH_MM / 2 / math.sin(math.pi / self.teeth)


@dataclass(frozen=True)
class Drive:
    """The sprockets from the innermost outwards, and the two that the chain is on."""

    cogs: tuple[Sprocket, ...]
    rings: tuple[Sprocket, ...]
    cog: Sprocket
    ring: Sprocket

    @classmethod
    def of(cls, bike: Bike) -> Drive:
        def sprockets(kind: str, centre: complex) -> tuple[Sprocket, ...]:
            indices = range(bike.design[f"Number of {kind}s"], -1, -1)
            teeth = [bike.document.integer(f"Teeth on {kind} {index}") for index in indices]
            if max(teeth) < 6:
                raise BikeforgeError(f"cannot be drawn: no {kind} has 6 teeth or more")
            return tuple(Sprocket(centre, count) for count in teeth if count >= 6)

        def selected(options: tuple[Sprocket, ...], key: str) -> Sprocket:
            return options[min(max(bike.document.integer(key), 0), len(options) - 1)]

        cogs, rings = sprockets("cog", at(bike.frame.rear_axle)), sprockets("chainring", 0j)
        return cls(cogs, rings, selected(cogs, "SELECTEDCOG"), selected(rings, "SELECTEDRING"))

    @property
    def pulleys(self) -> tuple[Sprocket, Sprocket]:
        """Upper and lower. The derailleur drops to clear the cog that the chain is on."""
        drop = min(max(self.cog.teeth - 12, 0) / 3, 1)
        upper = self.cog.centre + 12 - 57j + drop * (-7 - 10j)
        lower = upper + polar(CAGE_MM, -25 - 42 * drop)
        return Sprocket(upper, PULLEY_TEETH), Sprocket(lower, PULLEY_TEETH)

    @property
    def wheel_turn(self) -> complex:
        """BikeCAD meshes the chain with both sprockets, and turns the wheels with the cog.

        A wheel's angle is that of the last pin on the cog, before the chain leaves it.
        """
        normal = _tangent(
            self.ring.centre, self.ring.radius_mm, self.cog.centre, self.cog.radius_mm
        )
        tangent_deg = math.degrees(phase(normal))
        run_mm = (self.cog.centre / normal).imag
        links = tangent_deg / 360 * self.ring.teeth + run_mm / PITCH_MM
        tooth_deg = 360 / self.cog.teeth
        pin_deg = tangent_deg + (0.035 - links) * tooth_deg
        exit_deg = math.degrees(phase(self.cog.centre)) + CHAIN_EXIT_DEG
        return polar(1, exit_deg - (exit_deg - pin_deg) % tooth_deg)


def cogs(drive: Drive) -> Shape:
    return group(*(_cog(cog.teeth) for cog in drive.cogs), name="cogs", origin=drive.cog.centre)


def chainrings(drive: Drive) -> Shape:
    return group(_chainrings(drive.rings), name="chainrings")


def front_derailleur(bike: Bike, drive: Drive) -> Shape:
    if not bike.document.flag("Display FRONT_DERAILLEUR"):
        return NOTHING
    origin = at(bike.frame.seat_axis) * (max(ring.radius_mm for ring in drive.rings) + 2)
    return group(_FRONT_DERAILLEUR, name="front-derailleur", origin=origin, turn=bike.seating)


def near_crank(bike: Bike) -> Shape:
    length_mm = bike.document.number("Crank length")
    arm = area(f"M{xy(20j, length_mm + 15j, length_mm - 15j, -20j)}", colours.ALLOY)
    return group(arm, group(_PEDAL, origin=length_mm), name="crank")


def far_crank(bike: Bike) -> Shape:
    end = complex(-bike.document.number("Crank length"))
    return group(
        group(_PEDAL, origin=end),
        disc(15, colours.ALLOY, end),
        tube(0, end, 40, 30, colours.ALLOY),
        disc(7, colours.DARK_ALLOY, end),
        name="far-crank",
    )


def chain(drive: Drive, has_derailleur: bool) -> Shape:
    pulleys = zip(drive.pulleys, (-1, 1), strict=True) if has_derailleur else ()
    data, cover = _loop((drive.ring, 1), (drive.cog, 1), *pulleys)
    links = (
        f'<path d="{data}" {pen("#5a5a5a", 7.8)}/>'
        f'<path d="{data}" {pen(colours.BRIGHT_STEEL, 4.4)} stroke-dasharray="8.7 4"/>'
    )
    return group(Shape(links, cover), name="chain")


def rear_derailleur(drive: Drive) -> Shape:
    axle, (upper, lower) = drive.cog.centre, (pulley.centre for pulley in drive.pulleys)
    return group(
        disc(21, colours.CHARCOAL, upper),
        disc(21, colours.CHARCOAL, lower),
        group(_CAGE, origin=upper, turn=heading(upper, lower)),
        tube(axle - 11 - 22j, axle - 16 - 48j, 19, 20, colours.STEEL),
        tube(axle - 26 - 46j, upper + 25 - 3j, 28, 27, colours.STEEL),
        disc(7, colours.ALLOY, axle - 11 - 25j),
        name="rear-derailleur",
    )


def belt(drive: Drive) -> Shape:
    front, rear = drive.ring, drive.cog
    front_mm, rear_mm = front.radius_mm + 2, rear.radius_mm + 2
    top = _tangent(0, front_mm, rear.centre, rear_mm)
    sag = rear.centre * (0.5 + BELT_SAG * 1j) - (front_mm + rear_mm) / 2 * top
    leave, arrive = _tangent(rear.centre, rear_mm, sag, 0), _tangent(sag, 0, 0, front_mm)
    data = (
        f"M{xy(top * front_mm, rear.centre + top * rear_mm)}"
        f"{_wrap(rear.centre, rear_mm, top, leave)}"
        f"Q{xy(sag, arrive * front_mm)}{_wrap(0, front_mm, arrive, top)}"
    )
    markup = (
        f'<path d="{data}" {pen(colours.BLACK, 3.5)}/>'
        f'<path d="{data}" {pen(colours.BLACK, 6.5)} stroke-dasharray="5.5"/>'
    )
    belly = (rear.centre + leave * rear_mm + arrive * front_mm) / 4 + sag / 2
    cover = ((0j, front_mm + 4), (rear.centre, rear_mm + 4), (belly, 30))
    return group(Shape(markup, cover), name="belt")


def _tangent(start: complex, start_mm: float, end: complex, end_mm: float) -> complex:
    """The outward normal of a line that runs anticlockwise from one circle to the next.

    A circle that is wrapped clockwise has a negative radius.
    """
    span_mm, span_rad = abs(end - start), phase(end - start)
    cosine = min(max((start_mm - end_mm) / max(span_mm, 1), -1), 1)
    return cmath.rect(1, span_rad - math.acos(cosine))


def _wrap(centre: complex, radius_mm: float, arrive: complex, leave: complex) -> str:
    sweep_deg = math.degrees(phase(leave / arrive)) % math.copysign(360, radius_mm)
    return arc(abs(radius_mm), centre + leave * radius_mm, sweep_deg)


def _loop(*wraps: tuple[Sprocket, int]) -> tuple[str, tuple[tuple[complex, float], ...]]:
    """The path of a taut chain, and its cover. A sprocket is wrapped anticlockwise (1) or not."""
    circles = [(sprocket.centre, sprocket.radius_mm * sense) for sprocket, sense in wraps]
    normals = [_tangent(*circles[index - 1], *circle) for index, circle in enumerate(circles)]
    data = "".join(
        f"L{xy(centre + arrive * radius_mm)}{_wrap(centre, radius_mm, arrive, leave)}"
        for (centre, radius_mm), arrive, leave in zip(
            circles, normals, normals[1:] + normals[:1], strict=True
        )
    )
    return f"M{data[1:]}Z", tuple((centre, abs(radius_mm) + 5) for centre, radius_mm in circles)


def _teeth(sprocket: Sprocket) -> str:
    """Path data for a sprocket's toothed edge, around the origin."""
    radius_mm, step_deg = sprocket.radius_mm, 360 / sprocket.teeth
    profile = ((-3.8, -0.2), (-3.8, 0.2), (3.2, 0.5))  # from the pitch circle, and in pitches
    corners = [
        polar(radius_mm + out_mm, (tooth + along) * step_deg)
        for tooth in range(sprocket.teeth)
        for out_mm, along in profile
    ]
    return f"M{xy(*corners)}Z"


@lru_cache(maxsize=128)
def _cog(teeth: int) -> Shape:
    cog = Sprocket(0, teeth)
    return Shape(area(_teeth(cog), colours.ALLOY).markup, ((0j, cog.radius_mm + 4),))


@lru_cache(maxsize=32)
def _chainrings(rings: tuple[Sprocket, ...]) -> Shape:
    shapes = []
    for sprocket in rings:
        hole_mm = sprocket.radius_mm * 0.78
        data = _teeth(sprocket) + circle(hole_mm)
        shapes.append(Shape(f'<path d="{data}" fill="{colours.ALLOY}"/>'))
    outer_mm = max(sprocket.radius_mm for sprocket in rings)
    tip_mm = outer_mm * 0.8
    corners = (34 - 14j, tip_mm - 13j, tip_mm + 13j, 34 + 14j)
    spider = [corner * polar(1, 36 + 72 * arm) for arm in range(5) for corner in corners]
    markup = group(*shapes, area(f"M{xy(*spider)}Z", colours.ALLOY)).markup
    return Shape(markup, ((0j, outer_mm + 4),))
