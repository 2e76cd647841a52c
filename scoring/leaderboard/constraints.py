"""The 31 constraints that follow from a design alone, with their authors' faults kept."""

import math

import numpy as np

from ...geometry.arrays import Array, Columns, Point, at_least, namespace
from ...geometry.buildable import WALL_DIAMETERS
from ...geometry.frame import Frame
from ...schemas.parameters import COLOUR_NAMES
from ...schemas.revised.columns import NUMERIC, RENAMED

SEAT_TUBE_WALL, SEAT_POST_MM = "Wall thickness Seat tube", 27.2
WALLS = {wall: RENAMED.get(tube, tube) for wall, tube in WALL_DIAMETERS.items()}
NEVER_NEGATIVE = tuple(
    p.name
    for p in NUMERIC
    if p.kind != "boolean" and p.name not in ("BB textfield", "Saddle height", "Saddle length")
)
# The authors stop a mitre's angle at pi - 1e-9, which in float32 is just past pi.
WIDEST_MITRE_RAD = float(np.float32(math.pi))


def design_constraints(design: Columns, frame: Frame) -> dict[str, Array]:
    return _sizes(design, frame) | _wheels(design, frame) | _joints(design, frame)


def is_chosen(design: Columns, category: str, level: int) -> Array:
    """Whether one of a category's three indicators is strictly the largest."""
    own, second, third = (design[f"{category} OHCLASS: {(level + n) % 3}"] for n in range(3))
    return (own > second) & (own > third)


def saddle_mm(design: Columns, frame: Frame) -> Point:
    """The saddle, `Saddle height` from the bottom bracket. Its x is positive backward."""
    xp, distance = namespace(design["Stack"]), design["Saddle height"]
    sine, cosine = frame.seat_axis.y, -frame.seat_axis.x
    setback_rad = sine * (21 - 55 * cosine + 10 * sine) / (distance - 55 * sine - 10 * cosine)
    bearing_rad = xp.deg2rad(design["Seat angle"]) - setback_rad
    return Point(xp.cos(bearing_rad), xp.sin(bearing_rad)) * distance


def _sizes(design: Columns, frame: Frame) -> dict[str, Array]:
    xp = namespace(design["Stack"])
    saddle, post = design["Saddle height"], design["Seatpost LENGTH"]
    seat_tube = design["Seat tube length"]
    saddle_stack = 55 * frame.seat_axis.y + 10 * frame.seat_axis.x
    extensions = design["Head tube upper extension2"] + design["Head tube lower extension2"]
    over_255 = [design[name] - 255 for name in COLOUR_NAMES]
    colour_excess: Array = sum(at_least(channel, 0) for channel in over_255)
    six_walls = (design[w] - design[t] / 2 for w, t in WALLS.items() if w != SEAT_TUBE_WALL)
    return {
        "Saddle Height Too Small": 100 - saddle,
        "Saddle Collides With Seat Tube": seat_tube + 40 - saddle,
        "Saddle Too Short": 228 - design["Saddle length"],
        "Head Angle Over Limit": design["Head angle"] - 180,
        "Seat Angle Over Limit": design["Seat angle"] - 180,
        "Seat Post Too Short": saddle - seat_tube - post - saddle_stack + 10,
        "Seat Post Too Long": saddle_stack + post - saddle,
        "Seat Tube Extension Longer Than Seat Tube": design["Seat tube extension2"] - seat_tube,
        "Head Tube Upper Extension And Lower Extension Overlap": extensions
        - design["Head tube length textfield"],
        "Seat Stay Junction Longer Than Seat Tube": design["Seat stay junction0"] - seat_tube,
        "Non-negative Parameter Is Negative": -xp.stack([design[n] for n in NEVER_NEGATIVE]).sum(0),
        "Chain Stay Shorter Than BB Drop": design["BB textfield"] - design["CS textfield"],
        "Down Tube Can't Reach Head Tube": frame.down_tube_front.y - design["DT Length"],
        "RGB Value Greater Than 255": xp.where(colour_excess > 0, colour_excess, sum(over_255)),
        "Chain Stays Intersect": design["csd"] / 2
        + design["Chain stay position on BB"]
        - design["BB length"] / 2,
        "Tube Wall Thickness Exceeds Radius": sum(at_least(excess, 0) for excess in six_walls),
        "Seat Tube Too Narrow For Seat Post": SEAT_POST_MM
        - (design["std"] - design[SEAT_TUBE_WALL]),
    }


def _wheels(design: Columns, frame: Frame) -> dict[str, Array]:
    xp = namespace(design["Stack"])
    rear, front, cut = frame.rear_radius_mm, frame.front_radius_mm, design["Wheel cut"] / 2
    axle_to_seat_tube = -frame.rear_axle.dot(frame.seat_axis.clockwise)
    overlap, aero = rear - axle_to_seat_tube, is_chosen(design, "Seat tube type", 0)
    seat_stay = (frame.seat_stay_top - frame.rear_axle).length
    down_tube = frame.down_tube_front
    axle_to_down_tube = frame.front_axle.dot(down_tube.clockwise) / down_tube.length
    return {
        "Rear Wheel Inner Diameter Too Small": 140 - (2 * rear - 2 * design["RDBSD"]),
        "Front Wheel Inner Diameter Too Small": 140 - (2 * front - 2 * design["FDBSD"]),
        "Chain Stay Smaller Than Rear Wheel Radius": rear - design["CS textfield"],
        "Seat Stay Smaller Than Rear Wheel Radius": rear - seat_stay,
        "Seat Tube Collides With Rear Wheel": xp.where(
            aero, xp.where(cut < rear, overlap + 40.9, rear - cut), overlap + design["std"] / 2
        ),
        "Rear Wheel Cutout Severs Seat Tube": xp.where(
            aero, cut - axle_to_seat_tube - 16, cut - 1e9
        ),
        "Foot Collides With Front Wheel": front**2
        - 120**2
        - (frame.front_axle.length - 268.5) ** 2,
        "Crank Hits Ground In Lowest Position": 187.5 + design["BB textfield"] - rear,
        "Down Tube Collides With Front Wheel": front + design["dtd"] / 2 - axle_to_down_tube,
    }


def _joints(design: Columns, frame: Frame) -> dict[str, Array]:
    xp = namespace(design["Stack"])
    head_rad, seat_rad = xp.deg2rad(design["Head angle"]), xp.deg2rad(design["Seat angle"])
    head_axis, low_joint, rear_joint = frame.head_axis, frame.down_tube_front, frame.top_tube_rear
    top_tube = frame.top_tube_front - rear_joint
    top_rad, down_rad = xp.arctan2(top_tube.y, top_tube.x), xp.arctan2(low_joint.y, low_joint.x)
    nose = saddle_mm(design, frame) - Point(165, 22)
    top_radius = design["ttd"] / 2
    steerer_radius = xp.where(nose.y > design["Stack"], 19.05, design["htd"] / 2)

    def mitre(tube: str, host: str, angle_rad: Array) -> Array:
        held_rad = angle_rad.clip(1e-9, WIDEST_MITRE_RAD)
        beyond_rad = at_least(-angle_rad, 0) + at_least(angle_rad - math.pi, 0)
        along = design[tube] / (2 * xp.sin(held_rad)) + design[host] / (2 * xp.tan(held_rad))
        return along + 1e6 * beyond_rad

    return {
        "Down Tube Improperly Joins Head Tube": mitre("dtd", "htd", math.pi - down_rad - head_rad)
        - design["Head tube lower extension2"],
        "Top Tube Improperly Joins Head Tube": mitre("ttd", "htd", top_rad + head_rad)
        - design["Head tube upper extension2"],
        "Top Tube Improperly Joins Seat Tube": mitre("ttd", "std", math.pi - top_rad - seat_rad)
        - (design["Seat tube extension2"] - 12),
        "Saddle Hits Top Tube": top_rad
        - xp.arctan2(
            nose.y - rear_joint.y - top_radius * xp.cos(top_rad),
            top_radius * xp.sin(top_rad) - rear_joint.x - nose.x,
        ),
        "Saddle Hits Head Tube": xp.arctan2(
            nose.y - low_joint.y - steerer_radius * head_axis.x,
            nose.x + low_joint.x - steerer_radius * head_axis.y,
        )
        - head_rad,
    }
