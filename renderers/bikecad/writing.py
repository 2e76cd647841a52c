"""A design as a short BikeCAD document: the keys that define it and its parts."""

import math
from collections.abc import Mapping
from typing import Any

from ...geometry.frame import solve_frame
from ...schemas.errors import BikeforgeError
from ...schemas.parameters import COLOUR_NAMES, PARAMETERS, Parameter
from .keys import (
    DIRECT_NAMES,
    GROUP_SWITCHES,
    MEASURING_MODES,
    PAINT_KEY,
    STANDARD_PARTS,
    TYRE_NAMES,
)
from .measuring import check_frame
from .properties import write_entries

type Design = Mapping[str, Any]

_FIXED_ENTRIES = {
    **MEASURING_MODES,
    **dict.fromkeys(GROUP_SWITCHES.values(), "true"),
    **STANDARD_PARTS,
    "bikeforge format": "1",
}
_TUBE_ENDS = ("rear diameter", "rear dia2", "front diameter", "front dia2")
_DIAMETER_KEYS = {
    "ttd": ("Top tube diameter", *(f"Top tube {end}" for end in _TUBE_ENDS)),
    "dtd": tuple(f"Down tube {end}" for end in _TUBE_ENDS),
    "csd": tuple(f"Chain stay {end} diameter" for end in ("back", "vertical", "horizontal")),
    "ssd": ("Seat stay bottom diameter", "SEATSTAY_HR", "SEATSTAY_HF", "SEATSTAY_VF"),
    "Seat tube diameter": ("Seat tube front diameter", "Seat tube front dia2"),
    "Head tube diameter": ("Head tube D",),
}


def design_to_xml(design: Design) -> str:
    """The document of one design, at full precision. Raises if its frame cannot exist."""
    values = {parameter.name: _checked(parameter, design) for parameter in PARAMETERS}
    check_frame(values)
    # Paint keeps its fractions under the parameters' own names; BikeCAD ignores unknown keys.
    entries = {name: _text(values[name]) for name in (*DIRECT_NAMES, *COLOUR_NAMES)}
    entries["BELTorCHAIN"] = str(int(values["BELTorCHAIN"]))
    entries[PAINT_KEY] = str(int.from_bytes(bytes([255, *paint_bytes(values)]), signed=True))
    for name, keys in _DIAMETER_KEYS.items():
        entries |= dict.fromkeys(keys, repr(values[name]))
    derived = _front_end(values) | _shaped_tubes(values) | _rims(values)
    entries |= {key: repr(float(value)) for key, value in derived.items()}
    return write_entries(entries | _FIXED_ENTRIES)


def paint_bytes(design: Design) -> list[int]:
    return [min(max(round(design[name]), 0), 255) for name in COLOUR_NAMES]


def _checked(parameter: Parameter, design: Design) -> Any:
    name, kind = parameter.name, parameter.kind
    value = design.get(name)
    if value is None:
        raise BikeforgeError(f"no value for {name!r}")
    if kind == "categorical":
        if value not in parameter.levels:
            raise BikeforgeError(f"{name!r} is {value!r}, not one of {parameter.levels}")
        return value if isinstance(value, str) else int(value)
    if isinstance(value, str) or not math.isfinite(value):
        raise BikeforgeError(f"{name!r} is {value!r}, not a finite number")
    if kind == "continuous":
        return float(value)
    return round(float(value)) if kind == "integer" else bool(value > 0.5)


def _text(value: object) -> str:
    return str(value).lower() if isinstance(value, bool) else str(value)


def _front_end(design: Design) -> dict[str, float]:
    """BikeCAD places the head tube from the front axle and the fork, not from the stack."""
    frame = solve_frame(design)
    if frame.front_axle.x <= 0:
        raise BikeforgeError("impossible geometry: the front axle is behind the bottom bracket")
    to_head_tube_mm = (frame.head_bottom - frame.front_axle).dot(frame.head_axis)
    fork_mm = to_head_tube_mm - float(STANDARD_PARTS["Lower stack height"])
    return {
        "FCD textfield": math.hypot(frame.front_axle.x, frame.front_axle.y),
        "FORK0L": fork_mm,
        "FORK1L": fork_mm + float(STANDARD_PARTS["Fork sag"]),
        "FORK2L": fork_mm,
        "FORK1R": design["FORK0R"],
        "FORK2R": design["FORK0R"],
    }


def _shaped_tubes(design: Design) -> dict[str, float]:
    """Tapered and aero tubes keep the standard proportions, so that their diameters show."""
    head_mm, seat_mm = design["Head tube diameter"], design["Seat tube diameter"]
    return {
        "Head tube d": head_mm * 0.8,
        "Head tube chord": head_mm + 15,
        "Seat tube rear diameter": seat_mm * 0.9,
        "Seat tube rear dia2": seat_mm * 0.9,
        "Seat tube chord length textfield": seat_mm + 28.2,
    }


def _rims(design: Design) -> dict[str, float]:
    rims = {}
    for side, tyre_name in TYRE_NAMES.items():
        bead_seat_mm = design[f"Wheel diameter {side}"] - design[tyre_name]
        rims |= {f"BSD {side}": bead_seat_mm, f"ERD {side}": bead_seat_mm - 40}
    return rims
