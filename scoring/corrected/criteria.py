"""The 25 criteria, as data. Objectives are minimised, and a constraint is met at zero or less."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
import pyarrow as pa

from ...geometry.plausible import added_checks
from ...schemas.encoding import named_columns
from ...schemas.parameters import ONE_HOT_NAMES

# Raised when a formula changes, so that stored criteria and reference points go stale.
CRITERIA_VERSION = 2
RULES = "corrected"


@dataclass(frozen=True)
class Criterion:
    name: str
    unit: str
    description: str
    needs: Literal["", "rider", "rider and use case", "target"] = ""


OBJECTIVES = (
    Criterion("usability", "", "Share of people who would not call the bike easy to use"),
    Criterion("drag", "N", "Drag on the rider in a 10 m/s headwind", "rider"),
    Criterion("knee_error", "deg", "Least knee bend, outside its range", "rider and use case"),
    Criterion("hip_error", "deg", "Slope of the back, outside its range", "rider and use case"),
    Criterion("arm_error", "deg", "Shoulder angle, outside its range", "rider and use case"),
    Criterion("aesthetics", "", "(1 - cosine) / 2 to the target's CLIP embedding", "target"),
    Criterion("mass", "kg", "Mass of the frame"),
    Criterion("planar_compliance", "", "Flex under an in-plane load; FRAMED's mean is 1"),
    Criterion("transverse_compliance", "", "Flex under a sideways load; FRAMED's mean is 1"),
    Criterion("eccentric_compliance", "", "Flex under a pedalling load; FRAMED's mean is 1"),
)
CONSTRAINTS = (
    Criterion("planar_safety", "", "1.5 minus the safety factor under the in-plane load"),
    Criterion("eccentric_safety", "", "1.5 minus the safety factor under the pedalling load"),
    Criterion("saddle_too_low", "mm", "The saddle is less than 40 mm above the seat tube"),
    Criterion("seat_post_too_short", "mm", "The seat post does not reach the seat tube"),
    Criterion("lower_extension_too_long", "mm", "The down tube meets the head tube above its top"),
    Criterion("extensions_overlap", "mm", "The top tube and the down tube cross"),
    Criterion("negative_parameter", "", "Sum of the sizes, counts and colours below zero"),
    Criterion("chain_stay_in_wheel", "mm", "The chain stays are shorter than the wheel's radius"),
    Criterion("drop_exceeds_chain_stay", "mm", "The drop is longer than the chain stays"),
    Criterion("seat_stay_in_wheel", "mm", "The seat stays are shorter than the wheel's radius"),
    Criterion("down_tube_too_short", "mm", "The down tube does not reach the head tube"),
    Criterion("pedal_hits_wheel", "mm", "The pedal is less than 40 mm from the front wheel"),
    Criterion("crank_hits_ground", "mm", "The crank reaches below the ground"),
    Criterion("colour_out_of_range", "", "Red, green and blue above 255"),
    Criterion("frame_invalid", "", "Probability that the frame fails to build in CAD, minus 0.5"),
)
CRITERIA = OBJECTIVES + CONSTRAINTS

OBJECTIVE_NAMES = tuple(criterion.name for criterion in OBJECTIVES)
CONSTRAINT_NAMES = tuple(criterion.name for criterion in CONSTRAINTS)
CRITERION_NAMES = OBJECTIVE_NAMES + CONSTRAINT_NAMES
# A valid design passes all of these: the paper's constraints, then those that the rules add.
ADDED_CHECK_NAMES = tuple(added_checks(named_columns(np.ones((1, len(ONE_HOT_NAMES))))))
CHECK_NAMES = CONSTRAINT_NAMES + ADDED_CHECK_NAMES

# The 20 that need no condition, as `design_criteria` returns them.
DESIGN_CRITERIA_SCHEMA = pa.schema(
    pa.field(c.name, pa.float32(), metadata={"description": c.description, "unit": c.unit})
    for c in CRITERIA
    if not c.needs
)
