"""The sizes and proportions within which a design counts as a bicycle."""

import numpy as np

from .arrays import Array, Columns, at_least, namespace, worst
from .buildable import WALL_DIAMETERS, buildability_checks
from .frame import Frame, saddle_point, solve_frame

# The least and the most, in each parameter's own unit. They are round numbers that hold over 99%
# of the real designs, which run from children's bikes to recumbents.
PLAUSIBLE_RANGES: dict[str, tuple[float, float]] = {
    "CS textfield": (0, 1500),
    "BB textfield": (-450, 200),
    "Stack": (50, 1000),
    "Head angle": (30, 90),
    "Seat angle": (15, 110),
    "Head tube length textfield": (10, 900),
    "Seat tube length": (0, 1000),
    "DT Length": (100, 1300),
    "FORK0R": (-40, 150),
    "Seat stay junction0": (-10, 500),
    "Seat tube extension2": (-70, 650),
    "Head tube upper extension2": (-30, 350),
    "Head tube lower extension2": (-50, 300),
    "Chain stay position on BB": (0, 80),
    "SSTopZOFFSET": (-5, 80),
    "Dropout spacing": (100, 260),
    "BB length": (0, 200),
    "BB diameter": (20, 100),
    "Head tube diameter": (0, 90),
    **dict.fromkeys(("ttd", "dtd", "Down tube diameter", "Seat tube diameter"), (0, 140)),
    "csd": (0, 110),
    "ssd": (0, 75),
    **dict.fromkeys(("SEATSTAYbrdgshift", "CHAINSTAYbrdgshift"), (200, 600)),
    **dict.fromkeys(("SEATSTAYbrdgdia1", "CHAINSTAYbrdgdia1"), (1, 55)),
    **dict.fromkeys(WALL_DIAMETERS, (0, 150)),
    **dict.fromkeys(("Wheel diameter front", "Wheel diameter rear"), (240, 1300)),
    **dict.fromkeys(("FDBSD", "RDBSD"), (-20, 320)),
    "Wheel cut": (0, 1350),
    **dict.fromkeys(("SBLADEW front", "SBLADEW rear"), (5, 200)),
    **dict.fromkeys(("SPOKES composite front", "SPOKES composite rear"), (0, 12)),
    "Number of cogs": (0, 13),
    "Number of chainrings": (0, 3),
    "Saddle length": (120, 500),
    "Saddle height": (0, 1200),
    "Seatpost LENGTH": (0, 700),
}
_LIMITS = np.array(list(PLAUSIBLE_RANGES.values()), float).T

# What an optimiser does within those ranges, because beams do not dent, buckle or need welding:
# walls of foil, stays of wire, and tubes far wider than the ones that they are mitred to.
THINNEST_WALL_MM, MOST_DIAMETER_PER_WALL = 0.3, 150.0
THINNEST_MM = {
    "ssd": 8.0,
    "csd": 12.0,
    "ttd": 12.0,
    "dtd": 20.0,
    "Seat tube diameter": 20.0,
    "Head tube diameter": 25.0,
    "BB length": 50.0,
}
WIDEST_AT_JOINTS = (  # a tube, what it joins, and the largest ratio of the two
    ("dtd", "Head tube diameter", 1.75),
    ("ttd", "Head tube diameter", 1.75),
    ("ttd", "Seat tube diameter", 2.0),
    ("ssd", "Seat tube diameter", 1.25),
    ("dtd", "BB length", 1.1),
    ("Seat tube diameter", "BB length", 1.1),
    ("csd", "BB diameter", 1.1),
)


def added_checks(design: Columns, frame: Frame | None = None) -> dict[str, Array]:
    """What a valid design passes besides Bike-Bench's constraints; zero or less is met."""
    frame = frame or solve_frame(design)
    return buildability_checks(design, frame) | {
        "outside_range": _outside_range(design),
        "wall_too_thin": worst(
            *(
                at_least(design[tube] / MOST_DIAMETER_PER_WALL, THINNEST_WALL_MM) - design[wall]
                for wall, tube in WALL_DIAMETERS.items()
            )
        ),
        "tube_too_thin": worst(*(least - design[name] for name, least in THINNEST_MM.items())),
        "tube_wider_than_joint": worst(
            *(design[tube] - design[host] * most for tube, host, most in WIDEST_AT_JOINTS)
        ),
        "saddle_behind_axle": frame.rear_axle.x - saddle_point(frame, design["Saddle height"]).x,
    }


def _outside_range(design: Columns) -> Array:
    """The summed excess in widths of the ranges, or minus the distance to the nearest limit."""
    xp = namespace(design["Stack"])
    sizes = xp.stack([design[name] for name in PLAUSIBLE_RANGES]).T
    least, most = xp.asarray(_LIMITS, device=sizes.device)
    excess = xp.maximum(least - sizes, sizes - most) / (most - least)
    total = at_least(excess, 0).sum(1)
    return xp.where(total > 0, total, xp.amax(excess, 1))
