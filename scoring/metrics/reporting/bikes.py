"""Places bikes in parameter, performance or CLIP space."""

import logging
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from ....models.store import SHIPPED_MODELS
from ....renderers import design_to_xml, xml_to_svg
from ....schemas.design_files import column_key, converted, design_matrix
from ....schemas.encoding import from_one_hot, to_one_hot
from ....schemas.errors import BikeforgeError
from ....schemas.parameters import BY_NAME, NAMES, ONE_HOT_NAMES
from ....schemas.units import check_units
from ...corrected.criteria import CONSTRAINT_NAMES, DESIGN_CRITERIA_SCHEMA, OBJECTIVE_NAMES, RULES
from .problem import Problem
from .reading import find_column, vector_columns

DESIGN_OBJECTIVES = tuple(name for name in OBJECTIVE_NAMES if name in DESIGN_CRITERIA_SCHEMA.names)
DESIGN_WIDTHS = (len(NAMES), len(ONE_HOT_NAMES))

log = logging.getLogger(__name__)


def holds_bikes(frame: pd.DataFrame) -> bool:
    """Whether the columns are most of a bike's parameters, or its criteria."""
    keys = set(map(column_key, frame.columns))
    parameters = keys & set(map(column_key, NAMES))
    return len(parameters) > len(NAMES) / 2 or keys >= set(map(column_key, DESIGN_OBJECTIVES))


def bike_problem(problem: Problem) -> Problem:
    """The problem in bikes' columns. In performance space, those default to the design criteria."""
    if problem.space != "performance":
        ignored = [BY_NAME[name] for it in problem.ignore if (name := find_column(it, NAMES))]
        levels = [name for parameter in ignored for name in parameter.one_hot_names]
        return replace(problem, ignore=[*problem.ignore, *levels])
    return replace(
        problem,
        objectives=problem.objectives or DESIGN_OBJECTIVES,
        constraints=problem.constraints or CONSTRAINT_NAMES,
    )


def in_space(
    frame: pd.DataFrame, problem: Problem, name: str, rows_before: int, is_file: bool
) -> pd.DataFrame:
    """The columns of the problem's space and roles. Those that the frame lacks are worked out."""
    roles = {role: find_column(role, list(frame.columns)) for role in problem.role_columns}
    criteria = [it for it in DESIGN_CRITERIA_SCHEMA.names if it in roles and roles[it] is None]
    unnamed = all(map(str.isdecimal, frame.columns))
    if problem.space == "clip" and unnamed and frame.shape[1] not in DESIGN_WIDTHS:
        frame = frame.add_prefix("embedding_")
    embedded = problem.space == "clip" and "embedding_0" in frame
    if not criteria and (embedded or problem.space == "performance"):
        return frame
    try:
        given = design_matrix(frame, rows_before, None)
        ((_, matrix),) = converted([(frame, given)], RULES, name)
        if is_file and not rows_before:
            check_units(matrix)
    except BikeforgeError as error:
        raise BikeforgeError(f"{name}: {error}") from error

    designs = from_one_hot(matrix)
    parts = [frame.loc[:, [column for column in roles.values() if column]]]
    if criteria:
        from ...corrected.evaluator import design_criteria

        values = design_criteria(designs, problem.models or SHIPPED_MODELS)
        parts.append(values.select(criteria).to_pandas())
    if problem.space == "parameter":
        parts.append(pd.DataFrame(to_one_hot(designs), columns=pd.Index(ONE_HOT_NAMES)))
    elif embedded:
        parts.append(frame.filter(like="embedding_"))
    elif problem.space == "clip":
        parts.append(_embeddings(designs, problem, name, rows_before))
    joined = pd.concat(parts, axis=1, join="inner")
    return joined.loc[:, ~joined.columns.duplicated()]


def _embeddings(designs: pa.Table, problem: Problem, name: str, rows_before: int) -> pd.DataFrame:
    """Indexed by row. A bike that cannot be drawn has no place in CLIP's space."""
    from ....models.clip.weights import DEFAULT_CLIP
    from ...corrected.targets import render_embeddings

    drawn = np.array([_can_draw(design) for design in designs.to_pylist()])
    if not drawn.any():
        raise BikeforgeError(f"{name}: no design from row {rows_before + 1} on can be drawn")
    if left_out := (rows_before + 1 + np.flatnonzero(~drawn)).tolist():
        rows = ", ".join(map(str, left_out[:8])) + " and more" * (len(left_out) > 8)
        log.warning("%s: %d left out, as they cannot be drawn: row %s", name, len(left_out), rows)
    embeddings = render_embeddings(designs.filter(drawn), problem.clip_model or DEFAULT_CLIP)
    return vector_columns(embeddings, "embedding").set_axis(np.flatnonzero(drawn))


def _can_draw(design: dict[str, Any]) -> bool:
    try:
        return bool(xml_to_svg(design_to_xml(design)))
    except BikeforgeError:
        return False
