"""Places bikes in parameter, performance or CLIP space."""

from dataclasses import replace

import pandas as pd

from ....models.store import SHIPPED_MODELS
from ....schemas.design_files import column_key, design_matrix
from ....schemas.encoding import from_one_hot, to_one_hot
from ....schemas.errors import BikeforgeError
from ....schemas.parameters import BY_NAME, NAMES, ONE_HOT_NAMES
from ...corrected.criteria import CONSTRAINT_NAMES, DESIGN_CRITERIA_SCHEMA, OBJECTIVE_NAMES
from .problem import Problem
from .reading import find_column, vector_columns

DESIGN_OBJECTIVES = tuple(name for name in OBJECTIVE_NAMES if name in DESIGN_CRITERIA_SCHEMA.names)
DESIGN_WIDTHS = (len(NAMES), len(ONE_HOT_NAMES))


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


def in_space(frame: pd.DataFrame, problem: Problem, name: str, rows_before: int) -> pd.DataFrame:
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
        designs = from_one_hot(design_matrix(frame, rows_before))
    except BikeforgeError as error:
        raise BikeforgeError(f"{name}: {error}") from error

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
        from ....models.clip.weights import DEFAULT_CLIP
        from ...corrected.targets import render_embeddings

        embeddings = render_embeddings(designs, problem.clip_model or DEFAULT_CLIP)
        parts.append(vector_columns(embeddings, "embedding"))
    joined = pd.concat(parts, axis=1)
    return joined.loc[:, ~joined.columns.duplicated()]
