"""The rider: where they touch the bike, where their joints are, and how well they fit."""

import math
from dataclasses import dataclass

import numpy as np

from ..schemas.errors import BikeforgeError
from ..schemas.units import WRONG_UNITS_MM
from .arrays import Array, Columns, Point, at_least, namespace
from .frame import CRANK_LENGTH_MM, Frame, bar_centre, saddle_point

HIP_ABOVE_SADDLE_MM = 27.0
WAIST_ABOVE_HIP_MM = 60.0  # the torso pivots here
ELBOW_RAD = math.radians(160)
# A foot is about 15% of a person's height, and the ball is just over half a foot from the ankle.
FOOT_SHARE_OF_HEIGHT = 0.08
# From the bar's clamp, by `Handlebar style`: the brake hoods, the flat bar's grip, the horns.
GRIP_OFFSETS = (Point(105.0, 30.0), Point(-12.0, 17.0), Point(110.0, 26.0))

SHORTEST_LIMB_MM, LONGEST_LIMB_MM = 100.0, 1500.0
USE_CASES = ("road", "mtb", "commute")
# The ideal angle for each use case, and how far from it is as good.
KNEE_TARGETS_DEG, KNEE_TOLERANCE_DEG = (37.5, 37.5, 37.5), 10.0
BACK_TARGETS_DEG, BACK_TOLERANCE_DEG = (45.0, 50.0, 52.0), 5.0
SHOULDER_TARGETS_DEG, SHOULDER_TOLERANCE_DEG = (90.0, 90.0, 85.0), 5.0


@dataclass(frozen=True)
class Rider:
    """One rider or a batch. The default is the average rider of the drag data, 1.74 m tall."""

    upper_leg_mm: Array = 397.0
    lower_leg_mm: Array = 517.0  # knee to sole
    arm_length_mm: Array = 637.0
    torso_length_mm: Array = 525.0
    neck_and_head_length_mm: Array = 305.0
    torso_width_mm: Array = 341.0

    def check(self) -> None:
        """Refuse lengths that no person has."""
        rows = np.column_stack(np.broadcast_arrays(*vars(self).values()))
        human = (rows >= SHORTEST_LIMB_MM) & (rows <= LONGEST_LIMB_MM)
        if not human.all():
            row, column = np.argwhere(~human)[0]
            height_mm = Rider(*rows[row]).height_mm
            units = [name for name, mm in WRONG_UNITS_MM.items() if 900 < height_mm * mm < 2250]
            raise BikeforgeError(
                f"Rider {row + 1} has {list(vars(self))[column]} = {rows[row, column]:g}"
                f"{', which seems to be in ' * bool(units)}{' or '.join(units)}. Lengths are in "
                f"millimetres, from {SHORTEST_LIMB_MM:g} to {LONGEST_LIMB_MM:g}."
            )

    @property
    def height_mm(self) -> Array:
        legs_mm = self.upper_leg_mm + self.lower_leg_mm
        return legs_mm + self.torso_length_mm + self.neck_and_head_length_mm

    @property
    def foot_mm(self) -> Array:
        """From below the ankle to the ball of the foot, which is on the pedal."""
        return self.height_mm * FOOT_SHARE_OF_HEIGHT

    @property
    def reach_mm(self) -> Array:
        """Shoulder to hand, with the elbow slightly bent."""
        return self.arm_length_mm * math.sin(ELBOW_RAD / 2)


@dataclass(frozen=True)
class ContactPoints:
    """Where the bike holds the rider. The hip, behind the bottom bracket, has a negative x."""

    hand: Point
    hip: Point
    crank_mm: Array = CRANK_LENGTH_MM

    @property
    def waist(self) -> Point:
        return Point(self.hip.x, self.hip.y + WAIST_ABOVE_HIP_MM)


@dataclass(frozen=True)
class JointAngles:
    knee_deg: Array  # the least bend in a turn of the cranks; 0 is a straight leg
    back_deg: Array  # the torso's slope above the horizontal
    shoulder_deg: Array  # between the torso and the line to the hand


@dataclass(frozen=True)
class Joints:
    """One side of a rider. Limbs keep their lengths, so one that cannot reach falls short."""

    hip: Point
    knee: Point
    heel: Point  # the sole below the ankle
    ball: Point  # of the foot
    waist: Point
    shoulder: Point
    elbow: Point
    hand: Point
    crown: Point  # of the head


def contact_points(design: Columns, frame: Frame) -> ContactPoints:
    style = design["Handlebar style"]
    grip = Point(
        _pick(style, tuple(offset.x for offset in GRIP_OFFSETS)),
        _pick(style, tuple(offset.y for offset in GRIP_OFFSETS)),
    )
    saddle = saddle_point(frame, design["Saddle height"])
    return ContactPoints(bar_centre(frame) + grip, Point(saddle.x, saddle.y + HIP_ABOVE_SADDLE_MM))


def joint_angles(contacts: ContactPoints, rider: Rider, foot_mm: Array) -> JointAngles:
    """The angles of a rider whose ankle is square, with the pedal `foot_mm` ahead of it.

    Where a limb cannot span a distance, its angle runs on past straight or folded by one radian
    per metre missing, so that a worse fit always scores worse and has a gradient.
    """
    xp = namespace(contacts.hip.x)
    shin = Point(rider.lower_leg_mm, foot_mm)
    leg_mm = contacts.hip.length + contacts.crank_mm
    knee_rad = math.pi - _extended_corner(shin.length, rider.upper_leg_mm, leg_mm)
    to_hand = contacts.hand - contacts.waist
    span_mm = to_hand.length
    back_rad = _extended_corner(span_mm, rider.torso_length_mm, rider.reach_mm)
    return JointAngles(
        knee_deg=xp.rad2deg(knee_rad + _bearing(shin)),
        back_deg=xp.rad2deg(back_rad + _bearing(to_hand)),
        shoulder_deg=xp.rad2deg(_extended_corner(rider.reach_mm, rider.torso_length_mm, span_mm)),
    )


def fit_errors(angles: JointAngles, use_case: Array) -> dict[str, Array]:
    """Degrees outside each joint's ideal range. `use_case` indexes `USE_CASES`."""

    def error(angle_deg: Array, targets_deg: tuple[float, ...], tolerance_deg: float) -> Array:
        return at_least(abs(angle_deg - _pick(use_case, targets_deg)) - tolerance_deg, 0)

    return {
        "knee_error": error(angles.knee_deg, KNEE_TARGETS_DEG, KNEE_TOLERANCE_DEG),
        "hip_error": error(angles.back_deg, BACK_TARGETS_DEG, BACK_TOLERANCE_DEG),
        "arm_error": error(angles.shoulder_deg, SHOULDER_TARGETS_DEG, SHOULDER_TOLERANCE_DEG),
    }


def joints(contacts: ContactPoints, rider: Rider, crank_deg: float = 0.0) -> Joints:
    """The pose that `joint_angles` measures, with this side's crank `crank_deg` above forward."""
    pedal = _polar(contacts.crank_mm, math.radians(crank_deg))
    shin = Point(rider.lower_leg_mm, rider.foot_mm)
    knee = _bend(contacts.hip, pedal, rider.upper_leg_mm, shin.length)
    to_pedal_rad = _bearing(pedal - knee)
    shoulder = _bend(contacts.waist, contacts.hand, rider.torso_length_mm, rider.reach_mm)
    to_hand_rad = _bearing(contacts.hand - shoulder)
    neck_rad = (_bearing(shoulder - contacts.waist) + math.pi / 2) / 2  # halfway to upright
    return Joints(
        hip=contacts.hip,
        knee=knee,
        heel=knee + _polar(rider.lower_leg_mm, to_pedal_rad - _bearing(shin)),
        ball=knee + _polar(shin.length, to_pedal_rad),
        waist=contacts.waist,
        shoulder=shoulder,
        elbow=shoulder + _polar(rider.arm_length_mm / 2, to_hand_rad - (math.pi - ELBOW_RAD) / 2),
        hand=shoulder + _polar(rider.reach_mm, to_hand_rad),
        crown=shoulder + _polar(rider.neck_and_head_length_mm, neck_rad),
    )


def _pick(index: Array, options: tuple[float, ...]) -> Array:
    return sum((index == position) * option for position, option in enumerate(options))


def _polar(length_mm: Array, bearing_rad: Array) -> Point:
    xp = namespace(bearing_rad)
    return Point(xp.cos(bearing_rad), xp.sin(bearing_rad)) * length_mm


def _bearing(direction: Point) -> Array:
    # The nudge keeps the gradient finite for a direction of no length.
    x = direction.x + 1e-3 * (direction.dot(direction) < 1e-8)
    return namespace(x).arctan2(direction.y, x)


def _corner(side: Array, other: Array, opposite: Array) -> Array:
    """A triangle's angle between two sides: about 0 or pi where the three cannot meet."""
    cosine = (side**2 + other**2 - opposite**2) / (2 * side * other)
    xp = namespace(cosine)
    return xp.arccos(xp.clip(cosine, -1 + 1e-6, 1 - 1e-6))


def _extended_corner(side: Array, other: Array, opposite: Array) -> Array:
    gap_mm = at_least(opposite - side - other, 0) - at_least(abs(side - other) - opposite, 0)
    return _corner(side, other, opposite) + gap_mm / 1000


def _bend(start: Point, end: Point, first_mm: Array, second_mm: Array) -> Point:
    """The joint of two links that lead from `start` to `end`, anticlockwise of the direct line."""
    line = end - start
    return start + _polar(first_mm, _bearing(line) + _corner(first_mm, line.length, second_mm))
