"""The Arrow schemas of the five source datasets, with units, descriptions and credit."""

import pyarrow as pa

from ..encoding import DESIGN_SCHEMA
from ..parameters import BY_NAME

SPLITS = ("train", "test")
FRAME_MATERIALS = ("Steel", "Aluminum", "Titanium")

_BIKE_BENCH = (
    "Published with Bike-Bench by Regenwetter, Abu Obaideh, Chiotti, Lykourentzou and Ahmed "
    "(2025, arXiv:2508.00830), whose repository states no licence."
)
_FRAMED = f"Frames and simulations from FRAMED (MIT licence). {_BIKE_BENCH}"


def _field(name: str, unit: str, description: str, kind: pa.DataType | None = None) -> pa.Field:
    metadata = {"description": description, "unit": unit}
    return pa.field(name, kind or pa.float64(), metadata=metadata)


def _schema(credit: str, *fields: pa.Field) -> pa.Schema:
    keys = [
        _field("id", "", "The row's id in the published table", pa.int64()),
        _field("split", "", "train or test, as published", pa.string()),
    ]
    return pa.schema([*keys, *fields], metadata={"credit": credit})


# Each of FRAMED's inputs, and the design parameter that means the same.
FRAME_PARAMETERS = {
    "SSB_Include": "SEATSTAYbrdgCheck",
    "CSB_Include": "CHAINSTAYbrdgCheck",
    "CS Length": "CS textfield",
    "BB Drop": "BB textfield",
    "Stack": "Stack",
    "SS E": "Seat stay junction0",
    "ST Angle": "Seat angle",
    "BB OD": "BB diameter",
    "TT OD": "ttd",
    "HT OD": "Head tube diameter",
    "DT OD": "dtd",
    "CS OD": "csd",
    "SS OD": "ssd",
    "ST OD": "Seat tube diameter",
    "CS F": "Chain stay position on BB",
    "HT LX": "Head tube lower extension2",
    "ST UX": "Seat tube extension2",
    "HT UX": "Head tube upper extension2",
    "HT Angle": "Head angle",
    "HT Length": "Head tube length textfield",
    "ST Length": "Seat tube length",
    "BB Length": "BB length",
    "Dropout Offset": "Dropout spacing",
    "SSB OD": "SEATSTAYbrdgdia1",
    "CSB OD": "CHAINSTAYbrdgdia1",
    "SSB Offset": "SEATSTAYbrdgshift",
    "CSB Offset": "CHAINSTAYbrdgshift",
    "SS Z": "SSTopZOFFSET",
    "SS Thickness": "Wall thickness Seat stay",
    "CS Thickness": "Wall thickness Chain stay",
    "TT Thickness": "Wall thickness Top tube",
    "BB Thickness": "Wall thickness Bottom Bracket",
    "HT Thickness": "Wall thickness Head tube",
    "ST Thickness": "Wall thickness Seat tube",
    "DT Thickness": "Wall thickness Down tube",
    "DT Length": "DT Length",
}


def _frame_field(name: str) -> pa.Field:
    parameter = BY_NAME[FRAME_PARAMETERS[name]]
    kind = pa.bool_() if parameter.kind == "boolean" else pa.float64()
    return _field(name, parameter.unit.replace("mm", "m"), parameter.description, kind)


FRAME_FIELDS = (
    _field("Material", "", "Steel, Aluminum or Titanium", pa.string()),
    *map(_frame_field, FRAME_PARAMETERS),
)
_RELATIVE = "displacement as a multiple of the table's mean"
STRUCTURE_FIELDS = (
    _field("Mass", "kg", "Mass of the frame"),
    _field("Planar Compliance", "", f"Load in the frame's plane: {_RELATIVE}"),
    _field("Transverse Compliance", "", f"Sideways load: {_RELATIVE}"),
    _field("Eccentric Compliance", "", f"Load on one pedal: {_RELATIVE}"),
    _field("Planar Safety Factor", "", "Yield stress over peak stress, load in the frame's plane"),
    _field("Eccentric Safety Factor", "", "Yield stress over peak stress, load on one pedal"),
)
CONTACT_FIELDS = (
    _field("hand_x", "m", "Grip, ahead of the bottom bracket"),
    _field("hand_y", "m", "Grip, above the bottom bracket"),
    _field("hip_x", "m", "Saddle, behind the bottom bracket, plus 0.2"),
    _field("hip_y", "m", "Saddle, above the bottom bracket"),
    _field("crank_length", "m", "Crank length"),
)
RIDER_FIELDS = (
    _field("upper_leg", "m", "Rider's hip to knee"),
    _field("lower_leg", "m", "Rider's knee to heel"),
    _field("arm_length", "m", "Rider's shoulder to hand"),
    _field("torso_length", "m", "Rider's hip to shoulder"),
    _field("neck_and_head_length", "m", "Rider's shoulder to crown"),
    _field("torso_width", "m", "Width of the rider's torso"),
)
USABILITY_INPUTS = ("Saddle height", "Stack", "CS textfield")

SCHEMAS: dict[str, pa.Schema] = {
    "real_designs": _schema(f"Designs from BIKED (MIT licence). {_BIKE_BENCH}", *DESIGN_SCHEMA),
    "frame_structure": _schema(_FRAMED, *FRAME_FIELDS, *STRUCTURE_FIELDS),
    "frame_validity": _schema(
        _FRAMED,
        *FRAME_FIELDS,
        _field("invalid", "", "The frame's CAD model failed to build", pa.bool_()),
    ),
    "drag": _schema(
        f"Flow simulations of posed riders. {_BIKE_BENCH}",
        *CONTACT_FIELDS,
        *RIDER_FIELDS,
        _field("drag", "N", "Drag on the rider in a 10 m/s headwind"),
    ),
    "usability": _schema(
        f"Ratings of BIKED designs by people recruited through Prolific. {_BIKE_BENCH}",
        *map(DESIGN_SCHEMA.field, USABILITY_INPUTS),
        _field("rating", "", "Share of raters who found the bike easy to use"),
        _field("usable", "", "The verdict of at least 70% of raters; null without one", pa.bool_()),
    ),
}
