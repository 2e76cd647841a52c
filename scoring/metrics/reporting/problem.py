"""What a report is told about the design problem."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, get_args

from ....schemas.errors import BikeforgeError
from ..inputs import Floats, Numbers, require_positive

type Space = Literal["parameter", "performance", "clip"]
# A file's path, a DataFrame, an Arrow table, an array, or anything with `.batches()` of Arrow.
type Table = Any


@dataclass(frozen=True, kw_only=True)
class Problem:
    """The options of `report` and `compare`. Columns given no role are the design's parameters."""

    holdout: Table = None  # designs that the models never saw
    invalid: Table = None  # designs known to be invalid
    front: Table = None  # objectives of a reference front

    objectives: Sequence[str] = ()
    constraints: Sequence[str] = ()  # met at zero or less
    valid: Sequence[str] = ()  # met when true or 1
    conditions: Sequence[str] = ()
    ignore: Sequence[str] = ()

    maximise: bool | Sequence[str] = False  # all objectives, or those named
    target: Numbers = None
    priority: Numbers = None
    decay: Numbers = None
    reference: Numbers = None  # by default the data's 0.99 quantile, on the bad side
    weights: Numbers = None  # of `constraints`, then of `valid`
    condition: Numbers = None

    constraint_function: Callable[[Floats], Numbers] | None = None
    objective_function: Callable[[Floats], Numbers] | None = None
    bounds: Numbers = None

    space: Space = "parameter"
    standardise: bool | None = None  # by default only bikes' parameters and performance are
    bandwidth: float | None = None  # by default the data's median distance
    only: Sequence[str] = ()  # the metrics wanted, if not all
    seed: int = 0

    models: Path | None = None  # for the criteria of bikes that come without them
    clip_model: str | None = None  # for the embeddings of bikes that come without them

    def __post_init__(self) -> None:
        for field in ("objectives", "constraints", "valid", "conditions", "ignore", "only"):
            names = getattr(self, field)
            names = [names] if isinstance(names, str) else names
            object.__setattr__(self, field, tuple(map(str, names)))
        if self.space not in get_args(Space.__value__):
            raise BikeforgeError(f"space is one of {get_args(Space.__value__)}, not {self.space!r}")
        for field in ("priority", "decay", "weights", "bandwidth"):
            if getattr(self, field) is not None:
                require_positive(**{field: getattr(self, field)})

    @property
    def role_columns(self) -> tuple[str, ...]:
        return (*self.objectives, *self.constraints, *self.valid, *self.conditions)


# How to supply each argument that a metric can need.
NEEDS = {
    "data": "a dataset (data)",
    "holdout": "held-out designs (holdout)",
    "invalid": "invalid designs (invalid)",
    "front": "a reference front (front)",
    "objectives": "objective columns (objectives)",
    "data_objectives": "the objective columns in the data",
    "reference": "a reference point (reference, or the data's objectives)",
    "target": "a target (target)",
    "constraints": "constraint columns (constraints or valid)",
    "condition": "the condition asked for (condition)",
    "conditions": "the designs' condition columns (conditions)",
    "data_conditions": "the data's condition columns (conditions)",
    "constraint_function": "a Python function (constraint_function)",
    "objective_function": "a Python function (objective_function)",
}
