"""A translucent rider, posed on the joints that the fit is scored with."""

from itertools import pairwise

from ....geometry.rider import Joints, Rider, joints
from ..bike import Bike, at
from ..shapes import Shape, disc, group, heading, tube
from . import colours

_TRANSLUCENT = ' opacity="0.58" stroke="none"'


def rider_sides(bike: Bike, rider: Rider) -> tuple[Shape, Shape]:
    """The leg behind the bike, and the rest of the rider in front of it."""
    rider.check()
    far, near = joints(bike.contacts, rider, 180), joints(bike.contacts, rider, 0)
    return (
        group(_leg(far), name="rider-far-leg", style=_TRANSLUCENT),
        group(_leg(near), _upper_body(near), name="rider", style=_TRANSLUCENT),
    )


def _leg(pose: Joints) -> Shape:
    knee, heel, ball = at(pose.knee), at(pose.heel), at(pose.ball)
    up = heading(heel, knee)
    ankle = heel + up * 75
    return group(
        _limb((at(pose.hip) + 45j, 75), (knee, 52), (ankle, 30)),
        _limb((ankle, 32), (heel + up * 36, 34), (ball + (ball - heel) * 0.4 + up * 26, 18)),
    )


def _upper_body(pose: Joints) -> Shape:
    waist, shoulder, crown = at(pose.waist), at(pose.shoulder), at(pose.crown)
    neck = crown - shoulder
    head_mm = abs(neck) * 0.31
    skull = shoulder + neck * 0.69
    return group(
        _limb((waist + 10j, 92), (waist + (shoulder - waist) * 0.72, 100), (shoulder, 62)),
        _limb((shoulder, 48), (skull, 42)),
        _limb((skull, head_mm), (skull + neck * (-0.16 - 0.14j), head_mm * 0.6)),
        _limb((shoulder, 50), (at(pose.elbow), 38), (at(pose.hand), 25)),
        disc(38, colours.RIDER, at(pose.hand)),
    )


def _limb(*knots: tuple[complex, float]) -> Shape:
    """Discs of given radii at the joints, and tapers between them."""
    tapers = [
        tube(start, end, 2 * start_mm, 2 * end_mm, colours.RIDER)
        for (start, start_mm), (end, end_mm) in pairwise(knots)
    ]
    return group(*tapers, *(disc(radius_mm, colours.RIDER, point) for point, radius_mm in knots))
