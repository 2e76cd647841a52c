"""Everything that the parts need to draw themselves, read from a document and checked."""

from dataclasses import dataclass, replace
from typing import Any

from ...geometry.arrays import Point
from ...geometry.frame import Frame, bar_centre, saddle_point, solve_frame
from ...geometry.rider import ContactPoints, contact_points
from ...schemas.errors import BikeforgeError
from ..bikecad.keys import CHAINRING_TEETH, COG_TEETH, SIDES, STANDARD_PARTS, TYRE_NAMES
from ..bikecad.measuring import MAX_LENGTH_MM, down_tube_foot, stem_reach
from ..bikecad.properties import Document
from ..bikecad.reading import read_design
from ..bikecad.tubes import Tubes, read_tubes
from ..bikecad.writing import paint_bytes

MAX_COUNTS = {
    "Number of cogs": len(COG_TEETH) - 1,
    "Number of chainrings": len(CHAINRING_TEETH) - 1,
    **{f"SPOKES composite {side}": 30 for side in SIDES},
}
MAX_PART_SIZE = 1000  # mm, teeth or degrees
_POSITIVE = (
    "Wheel diameter front",
    "Wheel diameter rear",
    "Seat tube length",
    "Head tube length textfield",
    "Saddle height",
    "Saddle length",
)
_NOT_NEGATIVE = (
    "BB diameter",
    "Seatpost LENGTH",
    "SBLADEW front",
    "SBLADEW rear",
    "FDBSD",
    "RDBSD",
)


def at(point: Point) -> complex:
    """Drawing code holds points as complex numbers, which turn by multiplication."""
    return complex(point.x, point.y)


@dataclass(frozen=True)
class Bike:
    document: Document
    design: dict[str, Any]
    tubes: Tubes
    frame: Frame

    @property
    def paint(self) -> str:
        return f"#{bytes(paint_bytes(self.design)).hex()}"

    @property
    def steering(self) -> complex:
        """The turn that stands an upright part on the steering axis."""
        return at(self.frame.head_axis.clockwise)

    @property
    def seating(self) -> complex:
        """The turn that stands an upright part on the seat tube's axis."""
        return at(self.frame.seat_axis.clockwise)

    @property
    def bar_centre(self) -> complex:
        return at(self.frame.head_top) + stem_reach(self.document) * self.steering

    @property
    def saddle_top(self) -> complex:
        return at(saddle_point(self.frame, self.design["Saddle height"])) + self.seat_foot

    @property
    def seat_foot(self) -> complex:
        """Where the seat tube's axis is nearest to the bottom bracket."""
        return self.tubes.seat.offset_mm * self.seating

    @property
    def down_tube(self) -> tuple[complex, complex]:
        """The ends of its axis. One that passes above the bottom bracket ends at the seat tube."""
        front, offset_mm = at(self.frame.down_tube_front), self.tubes.down.offset_mm
        foot = down_tube_foot(front, offset_mm)
        foot_x, front_x = (((end - self.seat_foot) / self.seating).real for end in (foot, front))
        if offset_mm > 0 and foot_x < 0 < front_x:
            foot += (front - foot) * foot_x / (foot_x - front_x)
        return foot, front

    @property
    def contacts(self) -> ContactPoints:
        """Where a rider holds on and sits. A file may have its own stem and cranks."""
        standard = contact_points(self.design, self.frame)
        moved = self.bar_centre - at(bar_centre(self.frame))
        hand = standard.hand + Point(moved.real, moved.imag)
        hip = standard.hip + Point(self.seat_foot.real, self.seat_foot.imag)
        return replace(standard, hand=hand, hip=hip, crank_mm=self.document.number("Crank length"))

    @property
    def fork_crown(self) -> complex:
        """The top of the fork from the front axle, with the steering axis upright."""
        head_bottom = (at(self.frame.head_bottom) - at(self.frame.front_axle)) / self.steering
        return head_bottom - self.document.number("Lower stack height") * 1j


def read_bike(xml: str | bytes) -> Bike:
    """The bike of a document. Raises if a picture of it would lack a part."""
    document = Document(xml)
    tubes, design = read_tubes(document), read_design(document)
    frame = solve_frame(design)
    if tubes.seat.offset_mm:
        shift = frame.seat_axis.clockwise * tubes.seat.offset_mm
        on_seat_tube = ("seat_top", "top_tube_rear", "seat_stay_top")
        frame = replace(frame, **{name: getattr(frame, name) + shift for name in on_seat_tube})
    bike = Bike(document, design, tubes, frame)
    if reason := _fault(bike):
        raise BikeforgeError(f"cannot be drawn: {reason}")
    return bike


def _fault(bike: Bike) -> str | None:
    design = bike.design
    for name, value in design.items():
        if isinstance(value, float) and abs(value) > MAX_LENGTH_MM:
            return f"{name!r} is {value:g}, over the limit of {MAX_LENGTH_MM}"
    for name in (*_POSITIVE, *_NOT_NEGATIVE):
        if design[name] < 0 or (design[name] == 0 and name in _POSITIVE):
            return f"{name!r} is {design[name]:g} mm"
    for name, most in MAX_COUNTS.items():
        if not 0 <= design[name] <= most:
            return f"{name!r} is {design[name]}, not between 0 and {most}"
    for key in STANDARD_PARTS:
        if abs(size := bike.document.number(key)) > MAX_PART_SIZE:
            return f"{key!r} is {size:g}, over the limit of {MAX_PART_SIZE}"
    for name, tube in bike.tubes._asdict().items():
        if min(tube[:2]) < 0 or not 0 < tube.mean_mm + tube.tail_mm < MAX_PART_SIZE:
            label = name.replace("_", " ") if "_" in name else f"{name} tube"
            return f"the {label} is {tube.start_mm:g} to {tube.end_mm:g} mm wide"
    for side, name in TYRE_NAMES.items():
        if design[name] >= design[f"Wheel diameter {side}"]:
            return f"the {side} tyre leaves no room for a rim"
    if bike.fork_crown.imag <= 0:
        return "the head tube leaves no room for a fork above the front axle"
    return None
