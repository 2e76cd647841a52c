"""The rider on the bike, as the revision has it. Lengths are in metres unless named otherwise."""

import math
from typing import NamedTuple

import numpy as np

from ...geometry.arrays import Array, Columns, Point, namespace
from ...geometry.frame import CRANK_LENGTH_MM, Frame
from ...geometry.rider import ELBOW_RAD, JointAngles, fit_errors
from .constraints import is_chosen, saddle_mm

CRANK, WAIST_ABOVE_HIP = CRANK_LENGTH_MM / 1000, 0.06
LARGEST_COSINE = float(np.float32(1 - 1e-6))
STEM_MM, HEADSET_MM = 100.0, 44.33
GRIPS_MM = (Point(26.613, -125.203), Point(-20.200, 16.153), Point(110.024, 26.166))


class Body(NamedTuple):
    thigh: Array
    shin: Array
    arm: Array
    torso: Array
    neck_and_head: Array
    width: Array


class Posture:
    """Where hands and hips are, and what follows. The hip's x is positive backward.

    The authors lay the headset along the stem, take the neck and head for the foot, and test the
    arms' reach from the hip instead of the waist. Given `foot`, all three are mended.
    """

    def __init__(self, design: Columns, frame: Frame, body: Body, foot: Array = None) -> None:
        xp = self._xp = namespace(design["Stack"])
        mended = foot is not None
        stem_rad = xp.deg2rad(85 - design["Head angle"])
        stem = Point(xp.cos(stem_rad), xp.sin(stem_rad))
        headset = frame.head_axis if mended else Point(-stem.x, stem.y)
        hand_mm = frame.head_top + stem * STEM_MM + headset * HEADSET_MM
        x_mm, y_mm = hand_mm.x, hand_mm.y - 23
        for style, grip in enumerate(GRIPS_MM):
            held = is_chosen(design, "Handlebar style", style)
            x_mm, y_mm = xp.where(held, x_mm + grip.x, x_mm), xp.where(held, y_mm + grip.y, y_mm)
        saddle = saddle_mm(design, frame)

        self.body, self.foot = body, foot if mended else body.neck_and_head
        self.hand = Point(x_mm / 1000, y_mm / 1000)
        self.hip = Point(saddle.x / 1000, (saddle.y + 27) / 1000)
        self.hip_to_hand = Point(self.hand.x + self.hip.x, self.hand.y - self.hip.y)
        self.waist_to_hand = Point(self.hip_to_hand.x, self.hip_to_hand.y - WAIST_ABOVE_HIP)
        self.span = (self.waist_to_hand if mended else self.hip_to_hand).length
        self.reach = body.arm * math.sin(ELBOW_RAD / 2)
        self.knee_to_toe = xp.hypot(body.shin, self.foot)
        self.hip_to_pedal = self.hip.length + CRANK

    def constraints(self) -> dict[str, Array]:
        thigh, torso = self.body.thigh, self.body.torso
        return {
            "Arm Too Long for Bike": self.reach - self.span - torso,
            "Saddle Too Far From Handle": self.span - torso - self.reach,
            "Torso Too Long for Bike": torso - self.reach - self.span,
            "Saddle Too Far From Crank": self.hip_to_pedal - thigh - self.knee_to_toe,
            "Upper Leg Too Long for Bike": thigh - self.hip_to_pedal - self.knee_to_toe,
            "Lower Leg Too Long for Bike": self.knee_to_toe - self.hip_to_pedal - thigh,
        }

    def angle_errors(self, use_cases: Array) -> dict[str, Array]:
        xp, body, to_hand = self._xp, self.body, self.waist_to_hand
        span = to_hand.length

        def corner(*sides: Array) -> Array:
            return xp.arccos(_cosine(*sides).clip(-LARGEST_COSINE, LARGEST_COSINE))

        bend = math.pi - corner(self.knee_to_toe, body.thigh, self.hip_to_pedal)
        knee = bend + xp.arctan(self.foot / body.shin)
        back = corner(span, body.torso, self.reach) + xp.arctan2(to_hand.y, to_hand.x)
        shoulder = corner(self.reach, body.torso, span)
        errors = fit_errors(JointAngles(*map(xp.rad2deg, (knee, back, shoulder))), use_cases)
        joints = ("Knee", "Hip", "Arm")
        return {f"{j} Angle Error (deg.)": errors[f"{j.lower()}_error"] for j in joints}

    def drag_inputs(self) -> list[Array]:
        """The contact points, the rider and five areas, in which cosines stand in for angles."""
        xp, body, hip, to_hand = self._xp, self.body, self.hip, self.hip_to_hand
        lean = xp.arctan2(-to_hand.y, to_hand.x) + _cosine(self.span, body.torso, body.arm)
        torso = body.width * body.torso * lean
        arm = 0.1 * (body.torso * lean - to_hand.y)
        neck = 0.12 * (body.neck_and_head - 0.25)
        legs: Array = 0.0
        for height in (hip.y + CRANK, hip.y - CRANK):
            to_pedal = Point(hip.x, height).length
            slope = xp.arctan2(height, hip.x) - _cosine(to_pedal, body.thigh, body.shin)
            rise, width = xp.sin(slope), body.width / 4 + 0.06
            legs = legs + 0.12 * (height - rise) + rise * xp.where(slope > 0, width - 0.12, width)
        total = torso + legs + arm + neck + math.pi / 64
        contacts = [self.hand.x, self.hand.y, hip.x, hip.y, xp.full_like(hip.x, CRANK)]
        return [*contacts, *body, total, torso, legs, arm, neck]


def _cosine(side: Array, other: Array, opposite: Array) -> Array:
    return (side * side + other * other - opposite * opposite) / (2 * side * other)
