"""Bike-Bench's 12 closed-form constraints."""

from ..schemas.parameters import BY_NAME, COLOUR_NAMES, NUMERIC_NAMES
from .arrays import Array, Columns, at_least, namespace
from .frame import CRANK_LENGTH_MM, Frame

TOE_CLEARANCE_MM = 40.0
NEVER_NEGATIVE = tuple(
    name for name in NUMERIC_NAMES if BY_NAME[name].kind != "boolean" and name != "BB textfield"
)


def closed_form_checks(design: Columns, frame: Frame) -> dict[str, Array]:
    """How far each design of a batch breaks each constraint, in mm; zero or less is met."""
    xp = namespace(design["Stack"])
    seat_tube_mm, saddle_mm = design["Seat tube length"], design["Saddle height"]
    chain_stay_mm, drop_mm = design["CS textfield"], design["BB textfield"]
    lower_overrun_mm = design["Head tube lower extension2"] - design["Head tube length textfield"]
    pedal_reach_mm = CRANK_LENGTH_MM + TOE_CLEARANCE_MM

    sizes = xp.stack([design[name] for name in NEVER_NEGATIVE])
    over_255 = xp.stack([design[name] for name in COLOUR_NAMES]) - 255
    colour_excess = at_least(over_255, 0).sum(0)
    return {
        "saddle_too_low": seat_tube_mm + 40 - saddle_mm,
        "seat_post_too_short": saddle_mm - seat_tube_mm - design["Seatpost LENGTH"] - 30,
        "lower_extension_too_long": lower_overrun_mm,
        "extensions_overlap": design["Head tube upper extension2"] + lower_overrun_mm,
        "negative_parameter": at_least(-sizes, 0).sum(0),
        "chain_stay_in_wheel": frame.rear_radius_mm - chain_stay_mm,
        "drop_exceeds_chain_stay": drop_mm - chain_stay_mm,
        "seat_stay_in_wheel": frame.rear_radius_mm - (frame.seat_stay_top - frame.rear_axle).length,
        "down_tube_too_short": frame.down_tube_front.y - design["DT Length"],
        "pedal_hits_wheel": pedal_reach_mm + frame.front_radius_mm - frame.front_axle.length,
        "crank_hits_ground": CRANK_LENGTH_MM + drop_mm - frame.rear_radius_mm,
        "colour_out_of_range": xp.where(colour_excess > 0, colour_excess, over_255.sum(0)),
    }
