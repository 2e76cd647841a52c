"""Solves a document's frame from the keys that drive it in each of BikeCAD's measuring modes.

The other keys keep stale values. Points are complex numbers: mm from the bottom bracket, with
the real axis forward and the imaginary one up.
"""

import cmath
import math
from typing import NamedTuple

from ...geometry.arrays import Columns
from ...schemas.errors import BikeforgeError
from .properties import Document
from .tubes import Tubes

MAX_LENGTH_MM = 10_000
_FRAME_LENGTHS = (
    "CS textfield",
    "BB textfield",
    "Stack",
    "DT Length",
    "FORK0R",
    "Head tube length textfield",
    "Head tube lower extension2",
    "Seat tube length",
    "Wheel diameter front",
    "Wheel diameter rear",
)


class Extensions(NamedTuple):
    """From the ends of the head and seat tubes to the centre lines of the tubes that join them."""

    upper_mm: float
    lower_mm: float
    seat_mm: float


_EXTENSION_KEYS = ("Head tube upper extension", "Head tube lower extension", "Seat tube extension")


def phase(point: complex) -> float:
    """Like `cmath.phase`, which raises when the angle underflows."""
    return math.atan2(point.imag, point.real)


def check_frame(design: Columns) -> None:
    """Raise unless the frame's triangles close."""
    for name in _FRAME_LENGTHS:
        if abs(design[name]) > MAX_LENGTH_MM:
            raise _impossible(f"{name!r} is {design[name]:g} mm, over the limit of {MAX_LENGTH_MM}")
    head_axis = _axis("Head angle", design["Head angle"])
    _axis("Seat angle", design["Seat angle"])
    if design["CS textfield"] <= abs(design["BB textfield"]):
        raise _impossible("the chain stay is no longer than the bottom bracket's drop")
    above_joint_mm = design["Head tube length textfield"] - design["Head tube lower extension2"]
    if design["DT Length"] < abs(design["Stack"] - above_joint_mm * head_axis.imag) + 1e-3:
        raise _impossible("the down tube is too short to reach the head tube")


def stem_reach(document: Document) -> complex:
    """From the head tube's top to the bar's centre: ahead of the steering axis, and along it."""
    number = document.number
    angle_rad = math.radians(number("Stem angle"))
    collar_mm = number("Collar height") / 2 - number("Collar diameter") / 2 * math.tan(angle_rad)
    rise_mm = number("Upper stack height") + number("Headset spacers") + collar_mm
    return rise_mm * 1j + cmath.rect(number("Stem length"), angle_rad)


def down_tube_foot(joint: complex, offset_mm: float) -> complex:
    """Where the axis of a down tube that ends at `joint` is nearest to the bottom bracket."""
    if abs(offset_mm) >= abs(joint):
        raise _impossible("the down tube's offset is more than its length")
    return cmath.rect(offset_mm, phase(joint) + math.acos(offset_mm / abs(joint)))


def measure_frame(document: Document, tubes: Tubes) -> dict[str, float]:
    """The geometric parameters, as the frame is drawn."""
    solver = _Solver(document, tubes)
    if document.flag("Display SEATTUBEEXTENSION"):  # despite its name: measured to tubes' edges
        extensions = solver.from_edges(Extensions(*map(document.number, _EXTENSION_KEYS)))
    else:
        extensions = Extensions(*(document.number(f"{key}2") for key in _EXTENSION_KEYS))
    head_bottom, head_top = solver.head_tube(extensions)
    down_tube_front = head_bottom + extensions.lower_mm * solver.head_axis
    if down_tube_front.real <= 0:
        raise _impossible("the down tube meets the head tube behind the bottom bracket")
    return {
        "BB textfield": solver.drop_mm,
        "CS textfield": solver.chain_stay_mm(),
        "Stack": head_top.imag,
        "DT Length": abs(down_tube_front),
        "FORK0R": solver.offset_mm,
        "Head tube length textfield": ((head_top - head_bottom) / solver.head_axis).real,
        "Seat tube length": solver.seat_tube_mm(extensions),
        **{f"{key}2": value for key, value in zip(_EXTENSION_KEYS, extensions, strict=True)},
    }


class _Solver:
    def __init__(self, document: Document, tubes: Tubes) -> None:
        number = document.number
        self.document, self.tubes = document, tubes
        self.head_axis = _axis("Head angle", number("Head angle"))
        self.seat_axis = _axis("Seat angle", number("Seat angle"))
        self.rear_radius_mm = number("Wheel diameter rear") / 2
        self.drop_mm = number("BB textfield")
        if document.integer("BB measure style", range(2)) == 1:  # height above the ground
            self.drop_mm = self.rear_radius_mm - self.drop_mm
        self.axle_y = self.drop_mm - self.rear_radius_mm + number("Wheel diameter front") / 2
        fork = document.integer("Fork type", range(3))
        self.offset_mm = number(f"FORK{fork}R")
        sag_mm = number("Fork sag") if fork == 1 else 0
        fork_mm = number(f"FORK{fork}L") + number("Lower stack height") - sag_mm
        self.axle_to_head = (fork_mm + self.offset_mm * 1j) * self.head_axis

    def chain_stay_mm(self) -> float:
        value_mm = self.document.number("CS textfield")
        if self.document.integer("CS measure style", range(2)) == 0:
            return value_mm
        # The value is the gap between the tyre and the seat tube's rear edge, near its foot.
        seat = self.tubes.seat
        back_mm = seat.start_mm / 2 + seat.tail_mm - seat.offset_mm
        to_axis_mm = self.rear_radius_mm + value_mm + back_mm
        behind_mm = (to_axis_mm - self.drop_mm * self.seat_axis.real) / self.seat_axis.imag
        return math.hypot(behind_mm, self.drop_mm)

    def seat_tube_mm(self, extensions: Extensions) -> float:
        to_top_tube = self.document.integer("ST measure style", range(2)) == 0
        return self.document.number("Seat tube length") + to_top_tube * extensions.seat_mm

    def top_tube_rear(self, extensions: Extensions) -> complex:
        along_mm = self.seat_tube_mm(extensions) - extensions.seat_mm
        return (along_mm - self.tubes.seat.offset_mm * 1j) * self.seat_axis

    def head_tube(self, extensions: Extensions) -> tuple[complex, complex]:
        """Its bottom and top."""
        number, axis = self.document.number, self.head_axis
        value_mm = number("FCD textfield")
        match self.document.integer("Top tube front center measure style", range(4)):
            case 0:  # effective top tube
                slope = cmath.rect(1, math.radians(number("Top tube angle textfield")))
                length_mm = value_mm * self.seat_axis.imag / _sine(slope, self.seat_axis)
                top_tube_front = self.top_tube_rear(extensions) + length_mm * slope
                top = top_tube_front + extensions.upper_mm * axis
            case 1:  # front centre
                if value_mm <= abs(self.axle_y):
                    raise _impossible("the front centre is too short to reach the front axle")
                axle_x = math.sqrt((value_mm - self.axle_y) * (value_mm + self.axle_y))
                bottom = complex(axle_x, self.axle_y) + self.axle_to_head
                return bottom, bottom + number("Head tube length textfield") * axis
            case 2:  # the handlebar's position
                bar = complex(value_mm, number("Handlebar Y textfield"))
                top = bar - stem_reach(self.document) * axis / 1j
            case _:  # reach and stack
                top = complex(value_mm, number("Stack"))
        length_mm = (top.imag - self.axle_y - self.axle_to_head.imag) / axis.imag
        return top - length_mm * axis, top

    def from_edges(self, edges: Extensions) -> Extensions:
        """The tubes' slopes depend on the answer, so this repeats until it has settled."""
        tubes, head_axis, seat_axis = self.tubes, self.head_axis, self.seat_axis
        # Both tubes meet the head tube's rear edge, which an aero tail moves back.
        head_bottom_mm, head_top_mm = (width + 2 * tubes.head.tail_mm for width in tubes.head[:2])
        centres = edges
        for _ in range(30):
            bottom, top = self.head_tube(centres)
            top_tube = top - centres.upper_mm * head_axis - self.top_tube_rear(centres)
            joint = bottom + centres.lower_mm * head_axis
            down_tube = joint - down_tube_foot(joint, tubes.down.offset_mm)
            centres = Extensions(
                edges.upper_mm + _mitre(top_tube, tubes.top.end_mm, head_axis, head_top_mm),
                edges.lower_mm + _mitre(down_tube, tubes.down.end_mm, head_axis, -head_bottom_mm),
                edges.seat_mm + _mitre(top_tube, tubes.top.start_mm, seat_axis, -tubes.seat.end_mm),
            )
        return centres


def _mitre(tube: complex, tube_mm: float, host_axis: complex, host_mm: float) -> float:
    """Along a host tube, from the edge of a tube that joins it to that tube's centre line."""
    cosine = -math.cos(phase(host_axis) - phase(tube))
    return (tube_mm + host_mm * cosine) / (2 * _sine(tube, host_axis))


def _sine(tube: complex, host_axis: complex) -> float:
    sine = math.sin(phase(host_axis) - phase(tube))
    if abs(sine) < 1e-6:
        raise _impossible("two tubes that must meet are parallel")
    return sine


def _axis(name: str, angle_deg: float) -> complex:
    if not 1 <= angle_deg <= 179:
        raise _impossible(f"{name!r} is {angle_deg:g}, not between 1 and 179 degrees")
    return cmath.rect(1, math.pi - math.radians(angle_deg))


def _impossible(reason: str) -> BikeforgeError:
    return BikeforgeError(f"impossible geometry: {reason}")
