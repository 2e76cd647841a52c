"""Which valid designs stay valid when they cannot lean on the faults of the rules."""

import numpy as np
import pandas as pd

from ...geometry.frame import solve_frame
from ...geometry.plausible import PLAUSIBLE_RANGES
from ...geometry.rider import Rider
from ...schemas.design_files import Matrix
from ...schemas.revised import COLUMNS, decode_revised
from ...schemas.revised.columns import RENAMED
from ..conditions import Conditions
from ..evaluation import Evaluation
from .constraints import NEVER_NEGATIVE, SEAT_POST_MM, SEAT_TUBE_WALL, WALLS
from .criteria import FRAME_OBJECTIVES
from .evaluator import Evaluator
from .posture import Body, Posture

ROUNDING_MM = 1e-4  # a 28.6 mm tube with a 0.7 mm wall takes a 27.2 mm post, in float32 too


def flaws(
    evaluator: Evaluator, matrix: Matrix, conditions: Conditions, submitted: Evaluation
) -> pd.DataFrame:
    """A row per design, and a flag for each way in which a valid one can be unsound.

    The mended rim constraints are missing because they are looser than the authors' own.
    """
    decoded = decode_revised(matrix)
    evaluation = evaluator(decoded, conditions)
    design = dict(zip(COLUMNS, decoded.T, strict=True))
    riders_mm = conditions.riders_mm.T
    with np.errstate(all="ignore"):
        body, foot_m = Body(*riders_mm / 1000), Rider(*riders_mm).foot_mm / 1000
        reaches = Posture(design, solve_frame(design), body, foot_m).constraints()
    sizes = {RENAMED.get(name, name): limits for name, limits in PLAUSIBLE_RANGES.items()}
    outside = [
        (design[name] < least) | (design[name] > most)
        for name, (least, most) in sizes.items()
        if name in design
    ]
    floors = [e[name].cpu() <= 0 for e in (submitted, evaluation) for name in FRAME_OBJECTIVES]
    bore_mm = design["std"] - 2 * design[SEAT_TUBE_WALL] + ROUNDING_MM
    flawed = {
        "invalid_when_decoded": ~evaluation.valid.cpu().numpy(),
        "negative_wall": np.any([design[name] < 0 for name in WALLS], 0),
        "negative_size": np.any([design[name] < 0 for name in NEVER_NEGATIVE], 0),
        # With two walls counted, this also catches a seat tube whose wall exceeds its radius.
        "seat_post_does_not_fit": bore_mm < SEAT_POST_MM,
        "rider_does_not_fit": np.any([excess > 0 for excess in reaches.values()], 0),
        "outside_plausible_range": np.any(outside, 0),
        "structure_at_floor": np.any([rows.numpy() for rows in floors], 0),
    }
    return pd.DataFrame(flawed)
