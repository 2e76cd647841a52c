"""Coordinates in which a bicycle's relations are built in, so that CTGAN need not learn them.

Six parameters give way to rim sizes, clearances and differences.
"""

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from ...geometry.arrays import Columns, Point
from ...geometry.frame import solve_frame, tube_axis
from ...schemas.encoding import named_columns, to_one_hot
from ...schemas.parameters import BY_NAME, COLOUR_NAMES, NAMES

type Matrix = NDArray[np.float64]
type Batch = dict[str, Matrix]  # a column for each name; a category is the index of its level

DECIMALS = 6  # rounds away the noise of sums, so that equal sizes stay equal
_REPLACED = {
    "Wheel diameter rear": "rear rim",
    "Wheel diameter front": "front rim over rear",
    "FDBSD": "front tyre over rear",
    "Stack": "fork beyond tyre",
    "DT Length": "room behind front tyre",
    "Seat tube length": "saddle above seat tube",
}
COORDINATES = tuple(_REPLACED.get(name, name) for name in NAMES)
CHOICES = tuple(name for name in NAMES if BY_NAME[name].kind in ("boolean", "categorical"))
SIZES = tuple(name for name in COORDINATES if name not in CHOICES)

# Coordinates that designers pick together. Each group's usual combinations become categories.
GROUPS: tuple[tuple[str, ...], ...] = (
    ("rear rim", "RDBSD"),
    ("front rim over rear", "front tyre over rear"),
    (
        "RIM_STYLE front",
        "RIM_STYLE rear",
        "SPOKES composite front",
        "SPOKES composite rear",
        "SBLADEW front",
        "SBLADEW rear",
    ),
    (
        "Front Fender include",
        "Rear Fender include",
        "SEATSTAYbrdgCheck",
        "CHAINSTAYbrdgCheck",
        "CHAINSTAYbrdgshift",
    ),
    ("bottle SEATTUBE0 show", "bottle DOWNTUBE0 show", "Display RACK"),
    ("BELTorCHAIN", "Number of cogs", "Number of chainrings"),
    ("Fork type", "Handlebar style", "Display AEROBARS"),
    ("ttd", "dtd", "csd", "ssd"),
    ("Head tube diameter", "Seat tube diameter", "Down tube diameter"),
    ("Head tube type", "Seat tube type"),
    ("MATERIAL",),
    ("Stem kind",),
    COLOUR_NAMES,
)


def as_batch(designs: pa.Table) -> Batch:
    columns = named_columns(to_one_hot(designs))
    return {name: columns[name].astype(float) for name in NAMES}


def as_rows(designs: Batch) -> Matrix:
    return np.column_stack([designs[name] for name in NAMES])


def to_coordinates(design: Columns) -> Batch:
    frame = solve_frame(design)
    rear_rim_mm = design["Wheel diameter rear"] - design["RDBSD"]
    fork_mm = (frame.head_bottom - frame.front_axle).dot(frame.head_axis)
    derived = {
        "rear rim": rear_rim_mm,
        "front rim over rear": design["Wheel diameter front"] - design["FDBSD"] - rear_rim_mm,
        "front tyre over rear": design["FDBSD"] - design["RDBSD"],
        "fork beyond tyre": fork_mm - frame.front_radius_mm,
        "room behind front tyre": frame.front_axle.x - frame.front_radius_mm,
        "saddle above seat tube": design["Saddle height"] - design["Seat tube length"],
    }
    return _merged(design, derived, COORDINATES)


def to_parameters(point: Columns) -> Batch:
    rear_mm = point["rear rim"] + point["RDBSD"]
    front_mm = rear_mm + point["front rim over rear"] + point["front tyre over rear"]
    axis = tube_axis(point["Head angle"])
    front_axle = Point(
        point["room behind front tyre"] + front_mm / 2,
        point["BB textfield"] + (front_mm - rear_mm) / 2,
    )
    fork_mm = point["fork beyond tyre"] + front_mm / 2
    head_bottom = front_axle - axis.clockwise * point["FORK0R"] + axis * fork_mm
    derived = {
        "Wheel diameter rear": rear_mm,
        "Wheel diameter front": front_mm,
        "FDBSD": point["RDBSD"] + point["front tyre over rear"],
        "Stack": (head_bottom + axis * point["Head tube length textfield"]).y,
        "DT Length": (head_bottom + axis * point["Head tube lower extension2"]).length,
        "Seat tube length": point["Saddle height"] - point["saddle above seat tube"],
    }
    return _merged(point, derived, NAMES)


def _merged(kept: Columns, derived: Columns, names: tuple[str, ...]) -> Batch:
    return {
        name: derived[name].round(DECIMALS) if name in derived else kept[name].astype(float)
        for name in names
    }
