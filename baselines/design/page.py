"""One self-contained page: the rider on each bike, the trade-offs and the frames' dimensions."""

from base64 import b64encode
from pathlib import Path

import jinja2
import numpy as np
import pandas as pd
import pyarrow as pa

from ...geometry.buildable import WALL_DIAMETERS
from ...geometry.frame import solve_frame
from ...geometry.rider import USE_CASES
from ...renderers import design_to_xml, xml_to_svg
from ...schemas.parameters import BY_NAME
from ...scoring.corrected.criteria import OBJECTIVES
from .brief import Brief

PICTURE_SIZE = (640, 560)
DIMENSIONS = (
    *("Stack", "Head angle", "Seat angle", "Head tube length textfield", "Seat tube length"),
    *("DT Length", "CS textfield", "BB textfield", "FORK0R", "Saddle height"),
    *("Wheel diameter front", "Wheel diameter rear"),
    *(name for wall, tube in WALL_DIAMETERS.items() for name in (tube, wall)),
)


def page(
    brief: Brief,
    table: pd.DataFrame,
    changes: list[list[str]],
    gains: list[list[str]],
    notes: list[str],
) -> str:
    bikes = pa.table(table).to_pylist()
    drawings = (xml_to_svg(design_to_xml(bike), PICTURE_SIZE, brief.rider) for bike in bikes)
    frame = solve_frame({name: table[name].to_numpy() for name in BY_NAME})
    dimensions: list[tuple[str, str, np.ndarray]] = [
        ("Reach", "mm", frame.head_top.x),
        ("Wheelbase", "mm", frame.front_axle.x - frame.rear_axle.x),
        *((BY_NAME[n].description, BY_NAME[n].unit, table[n].to_numpy()) for n in DIMENSIONS),
    ]
    template = Path(__file__).with_name("page.html.jinja").read_text(encoding="utf-8")
    return jinja2.Template(template, autoescape=True, trim_blocks=True).render(
        brief=brief,
        use_case=USE_CASES[brief.conditions.use_cases[0]],
        bikes=bikes,
        pictures=[b64encode(drawing.encode()).decode() for drawing in drawings],
        objectives=OBJECTIVES,
        dimensions=dimensions,
        changes=changes,
        gains=gains,
        notes=notes,
    )
