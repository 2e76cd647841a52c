"""A submission in any of its forms, with the condition that each design must meet."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray

from ...renderers.inputs import design_chunks
from ...schemas.design_files import Matrix, design_matrix
from ...schemas.errors import BikeforgeError
from ...schemas.manifest import is_dataset
from .protocol import CONDITION_COUNT, DESIGNS_PER_CASE, assign_conditions, condition_labels


@dataclass(frozen=True)
class Submission:
    one_hot: Matrix
    protocol: str
    conditions: NDArray[np.int64]


def read_submission(
    designs: Any, protocol: str | None, case: int | None, partial: bool
) -> Submission:
    """Of a dataset, the first designs are taken: as many as the protocol or the case has."""
    if case is not None and protocol == "conditional":
        raise BikeforgeError("Only the unconditional protocol has cases.")
    protocol = protocol or ("conditional" if case is None else "unconditional")
    if not isinstance(designs, str | Path):
        one_hot = design_matrix(designs.detach().cpu() if torch.is_tensor(designs) else designs)
        labels = condition_labels(designs)
    elif is_dataset(Path(designs)):
        one_hot, labels = _first_rows(designs, most_designs(case))
        partial = True
    else:
        one_hot, labels = _first_rows(designs, CONDITION_COUNT + 1)  # enough to know it is too long
    if not len(one_hot):
        raise BikeforgeError("There are no designs to score.")
    if case is not None:
        if labels is not None and (labels != case).any():
            raise BikeforgeError(
                f"The designs' own condition column says they are not all for case {case}."
            )
        labels = case
    return Submission(one_hot, protocol, assign_conditions(len(one_hot), protocol, labels, partial))


def most_designs(case: int | None) -> int:
    return CONDITION_COUNT if case is None else DESIGNS_PER_CASE


def _first_rows(path: str | Path, count: int) -> tuple[Matrix, NDArray[Any] | None]:
    matrices, labels = [], []
    for table, matrix in design_chunks(path):
        matrices.append(matrix)
        labels.append(condition_labels(table))
        if sum(map(len, matrices)) >= count:
            break
    labelled = all(part is not None for part in labels)
    return np.concatenate(matrices)[:count], np.concatenate(labels)[:count] if labelled else None
