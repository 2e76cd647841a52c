"""A submission in any of its forms, with the condition that each design must meet."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..renderers.inputs import design_chunks
from ..schemas.design_columns import Matrix, condition_labels
from ..schemas.design_files import converted, design_matrix, parameters_of
from ..schemas.errors import BikeforgeError
from ..schemas.manifest import is_dataset
from ..schemas.revised import LEADERBOARD
from .corrected.protocol import (
    CONDITION_COUNT,
    DESIGNS_PER_CASE,
    assign_conditions,
    condition_count,
)


@dataclass(frozen=True)
class Submission:
    one_hot: Matrix
    protocol: str  # the leaderboard has one, of that name
    conditions: NDArray[np.int64]


def read_submission(
    designs: Any, protocol: str | None, case: int | None, partial: bool, rules: str | None = None
) -> Submission:
    """Of a dataset, the first designs are taken: as many as the protocol or the case has."""
    if case is not None and protocol == "conditional":
        raise BikeforgeError("Only the unconditional protocol has cases.")
    if not isinstance(designs, str | Path):
        ((_, one_hot),) = converted([(designs, design_matrix(designs, 0, None))], rules, "Designs")
        labels = condition_labels(designs)
    elif is_dataset(Path(designs)):
        one_hot, labels = _first_rows(designs, rules, most_designs(case))
        partial = True
    else:
        one_hot, labels = _first_rows(designs, rules, CONDITION_COUNT + 1)  # to know it is too long
    if not len(one_hot):
        raise BikeforgeError("There are no designs to score.")
    if parameters_of(one_hot) is LEADERBOARD:
        only_corrected(protocol=protocol, case=case)
        protocol = LEADERBOARD.rules
    else:
        protocol = protocol or ("conditional" if case is None else "unconditional")
        condition_count(protocol)
    if case is not None:
        if labels is not None and (labels != case).any():
            raise BikeforgeError(
                f"The designs' own condition column says they are not all for case {case}."
            )
        labels = case
    return Submission(one_hot, protocol, assign_conditions(len(one_hot), protocol, labels, partial))


def only_corrected(**options: object) -> None:
    """Refuses any of these options that was given."""
    if given := [name for name, value in options.items() if value is not None]:
        raise BikeforgeError(f"--{given[0]} is for the corrected rules only.")


def most_designs(case: int | None) -> int:
    return CONDITION_COUNT if case is None else DESIGNS_PER_CASE


def _first_rows(
    path: str | Path, rules: str | None, count: int
) -> tuple[Matrix, NDArray[Any] | None]:
    matrices, labels = [], []
    for table, matrix in design_chunks(path, rules=rules):
        matrices.append(matrix)
        labels.append(condition_labels(table))
        if sum(map(len, matrices)) >= count:
            break
    labelled = all(part is not None for part in labels)
    return np.concatenate(matrices)[:count], np.concatenate(labels)[:count] if labelled else None
