"""What the style model sees of a design."""

import numpy as np
from numpy.typing import NDArray

from ...geometry.frame import solve_frame
from ...schemas.encoding import named_columns
from ...schemas.parameters import COLOUR_NAMES, ONE_HOT_NAMES

# The source table's walls are random numbers, and paint should not change a bike's type.
_SEEN = [not (name.startswith("Wall thickness") or name in COLOUR_NAMES) for name in ONE_HOT_NAMES]


def style_features(one_hot: NDArray[np.float64]) -> NDArray[np.float64]:
    """The parameters, then the proportions by which frame builders describe a bike."""
    design = named_columns(one_hot)
    with np.errstate(all="ignore"):
        frame = solve_frame(design)
        top_tube = frame.top_tube_front - frame.top_tube_rear
        proportions = {
            "trail": (design["FORK0R"] + frame.front_radius_mm * frame.head_axis.x)
            / -frame.head_axis.y,
            "reach": frame.head_top.x,
            "stack to reach": frame.head_top.y / frame.head_top.x,
            "top tube slope": top_tube.y / top_tube.x,
            "front centre": frame.front_axle.x,
            "wheelbase": frame.front_axle.x - frame.rear_axle.x,
            "bottom bracket height": frame.rear_radius_mm - frame.rear_axle.y,
            "room over the front tyre": frame.head_bottom.y
            - frame.front_axle.y
            - frame.front_radius_mm,
            "room before the rear tyre": design["CS textfield"] - frame.rear_radius_mm,
            "stack over seat tube": design["Stack"] - design["Seat tube length"],
            "saddle over stack": design["Saddle height"] - design["Stack"],
            "seat post shown": design["Saddle height"] - design["Seat tube length"],
            "seat tube to wheel": design["Seat tube length"] / frame.rear_radius_mm,
            "down tube over stack": design["DT Length"] - design["Stack"],
            "seat over head angle": design["Seat angle"] - design["Head angle"],
            "front over rear wheel": frame.front_radius_mm - frame.rear_radius_mm,
            "rear rim": design["Wheel diameter rear"] - design["RDBSD"],
            "front rim": design["Wheel diameter front"] - design["FDBSD"],
            "sprockets": design["Number of cogs"] + design["Number of chainrings"],
        }
    return np.nan_to_num(np.column_stack([one_hot[:, _SEEN], *proportions.values()]))


def ranks(features: NDArray[np.float64], quantiles: NDArray[np.float64]) -> NDArray[np.uint8]:
    """Each value's place among its feature's 127 quantiles, from 0 to 254."""
    places = [
        edges.searchsorted(values, "left") + edges.searchsorted(values, "right")
        for values, edges in zip(features.T, quantiles, strict=True)
    ]
    return np.column_stack(places).astype(np.uint8)
