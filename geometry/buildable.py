"""What a frame builder would refuse, beyond Bike-Bench's 12 closed-form constraints."""

from .arrays import Array, Columns, Point, at_least, namespace, worst
from .checks import closed_form_checks
from .frame import Frame, saddle_point, solve_frame

WALL_DIAMETERS = {
    "Wall thickness Bottom Bracket": "BB diameter",
    "Wall thickness Top tube": "ttd",
    "Wall thickness Head tube": "Head tube diameter",
    "Wall thickness Down tube": "dtd",
    "Wall thickness Chain stay": "csd",
    "Wall thickness Seat stay": "ssd",
    "Wall thickness Seat tube": "Seat tube diameter",
}
# Offsets and extensions may be zero; these may not.
POSITIVE_SIZES = (
    *WALL_DIAMETERS,
    *WALL_DIAMETERS.values(),
    "Down tube diameter",
    "SEATSTAYbrdgdia1",
    "CHAINSTAYbrdgdia1",
    "Head tube length textfield",
    "Seat tube length",
    "BB length",
    "Dropout spacing",
    "Wheel cut",
    "SBLADEW front",
    "SBLADEW rear",
    "Saddle length",
    "Seatpost LENGTH",
)
SMALLEST_SIZE_MM = 0.01
SMALLEST_RIM_MM = 140.0
RIM_FLANGE_MM = 6.0
HEADSET_MM = 12.0
AERO_SEAT_TUBE = 0
AERO_TAIL_MM = 40.9  # from an aero seat tube's axis back to its trailing edge
AERO_NOSE_MM = 16.0  # a cut-out may pass the axis by this much and leave a tube
SADDLE_NOSE = Point(165.0, -22.0)  # its underside, from the saddle point
BOTTOM_BRACKET = Point(0.0, 0.0)


def buildability_checks(design: Columns, frame: Frame) -> dict[str, Array]:
    """How far each design of a batch breaks each rule, in mm; zero or less is met."""
    return _sizes(design) | _joints(design, frame) | _clearances(design, frame)


def _sizes(design: Columns) -> dict[str, Array]:
    wheels = [
        (design["Wheel diameter front"], design["FDBSD"]),
        (design["Wheel diameter rear"], design["RDBSD"]),
    ]
    bores_mm = [design[tube] / 2 - design[wall] for wall, tube in WALL_DIAMETERS.items()]
    return {
        "size_not_positive": worst(*(SMALLEST_SIZE_MM - design[name] for name in POSITIVE_SIZES)),
        "wall_too_thick": worst(*(SMALLEST_SIZE_MM - bore for bore in bores_mm)),
        "rim_too_small": worst(*(SMALLEST_RIM_MM - (wheel - tyres) for wheel, tyres in wheels)),
        "rim_outside_tyre": worst(*(RIM_FLANGE_MM - tyres / 2 for _, tyres in wheels)),
    }


def _joints(design: Columns, frame: Frame) -> dict[str, Array]:
    head_mm, seat_mm = design["Head tube diameter"], design["Seat tube diameter"]
    top_tube = _direction(frame.top_tube_rear, frame.top_tube_front)
    down_tube = _direction(BOTTOM_BRACKET, frame.down_tube_front)
    head_up, seat_up = frame.head_axis, frame.seat_axis
    lowest_joint_mm = worst(design["Seat tube extension2"], design["Seat stay junction0"])
    head_lead_mm = (frame.top_tube_front - frame.top_tube_rear).dot(seat_up.clockwise)
    return {
        "head_tube_behind_seat_tube": (head_mm + seat_mm) / 2 - head_lead_mm,
        "joint_below_seat_tube": lowest_joint_mm - design["Seat tube length"],
        "top_tube_misses_seat_tube": _mitre_mm(top_tube, design["ttd"], seat_up, seat_mm)
        - design["Seat tube extension2"],
        "top_tube_misses_head_tube": _mitre_mm(top_tube * -1, design["ttd"], head_up, head_mm)
        - design["Head tube upper extension2"],
        "down_tube_misses_head_tube": _mitre_mm(down_tube, design["dtd"], head_up, head_mm)
        - design["Head tube lower extension2"],
        "chain_stays_cross": design["csd"] / 2
        + design["Chain stay position on BB"]
        - design["BB length"] / 2,
    }


def _clearances(design: Columns, frame: Frame) -> dict[str, Array]:
    xp = namespace(design["Stack"])
    rear_mm, front_mm = frame.rear_radius_mm, frame.front_radius_mm
    axle_to_seat_axis_mm = -frame.rear_axle.dot(frame.seat_axis.clockwise)
    cut_radius_mm = design["Wheel cut"] / 2
    aero = design["Seat tube type"] == AERO_SEAT_TUBE
    # An aero tube is clear if the wheel passes behind it or fits in its cut-out.
    aero_gap_mm = worst(axle_to_seat_axis_mm - AERO_TAIL_MM, cut_radius_mm) - rear_mm
    round_gap_mm = axle_to_seat_axis_mm - design["Seat tube diameter"] / 2 - rear_mm
    below_down_tube = _direction(BOTTOM_BRACKET, frame.down_tube_front).clockwise
    below_top_tube = _direction(frame.top_tube_rear, frame.top_tube_front).clockwise
    saddle_nose = saddle_point(frame, design["Saddle height"]) + SADDLE_NOSE
    axle_to_nose = saddle_nose - frame.rear_axle
    axle_to_saddle = Point(at_least(axle_to_nose.x - design["Saddle length"], 0), axle_to_nose.y)
    return {
        "seat_tube_in_wheel": -xp.where(aero, aero_gap_mm, round_gap_mm),
        "cut_out_severs_seat_tube": aero * (cut_radius_mm - axle_to_seat_axis_mm - AERO_NOSE_MM),
        "down_tube_in_wheel": front_mm + design["dtd"] / 2 - frame.front_axle.dot(below_down_tube),
        "head_tube_in_wheel": front_mm
        + HEADSET_MM
        - (frame.head_bottom - frame.front_axle).dot(frame.head_axis),
        "saddle_in_wheel": rear_mm - axle_to_saddle.length,
        "saddle_hits_top_tube": design["ttd"] / 2
        + (saddle_nose - frame.top_tube_rear).dot(below_top_tube),
        "saddle_hits_head_tube": design["Head tube diameter"] / 2
        + (saddle_nose - frame.head_top).dot(frame.head_axis.clockwise),
    }


def _direction(start: Point, end: Point) -> Point:
    return (end - start) * (1 / (end - start).length)


def _mitre_mm(tube: Point, tube_mm: Array, towards_end: Point, host_mm: Array) -> Array:
    """How far a tube's mitre runs along its host, from where their axes cross towards one end.

    `tube` points away from the host. Reversing both directions gives the same answer.
    """
    sine = at_least(abs(tube.dot(towards_end.clockwise)), 1e-3)
    return (tube_mm + host_mm * tube.dot(towards_end)) / (2 * sine)


def geometric_checks(design: Columns) -> dict[str, Array]:
    """The closed-form and the buildability checks together. A buildable design passes all."""
    frame = solve_frame(design)
    return closed_form_checks(design, frame) | buildability_checks(design, frame)


def is_buildable(design: Columns) -> Array:
    return worst(*geometric_checks(design).values()) <= 0
