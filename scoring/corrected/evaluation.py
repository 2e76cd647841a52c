"""What the evaluator returns."""

from dataclasses import dataclass

import pandas as pd
from torch import Tensor

from .criteria import ADDED_CHECK_NAMES, CHECK_NAMES, CRITERION_NAMES, OBJECTIVE_NAMES


@dataclass(frozen=True)
class Evaluation:
    """A batch's criteria and checks. Index it by the name of either."""

    values: Tensor  # (n, 25), in the order of `CRITERION_NAMES`
    margins: Tensor  # (n, check), in the order of `CHECK_NAMES`; zero or less is met

    def __getitem__(self, name: str) -> Tensor:
        if name in CRITERION_NAMES:
            return self.values[:, CRITERION_NAMES.index(name)]
        if name in CHECK_NAMES:
            return self.margins[:, CHECK_NAMES.index(name)]
        raise KeyError(f"{name!r} is not one of {', '.join(CRITERION_NAMES + ADDED_CHECK_NAMES)}")

    @property
    def objectives(self) -> Tensor:
        return self.values[:, : len(OBJECTIVE_NAMES)]

    @property
    def constraints(self) -> Tensor:
        return self.values[:, len(OBJECTIVE_NAMES) :]

    @property
    def meets_constraints(self) -> Tensor:
        """The paper's narrower test: its 15 constraints alone."""
        return (self.constraints <= 0).all(1)

    @property
    def valid(self) -> Tensor:
        """Whether each design meets the constraints, is buildable and is plausible."""
        return (self.margins <= 0).all(1)

    def to_pandas(self) -> pd.DataFrame:
        """The 25 criteria, `valid`, `meets_constraints`, and the margins of the added checks."""
        verdicts = {"valid": self.valid, "meets_constraints": self.meets_constraints}
        columns = {name: self[name] for name in CRITERION_NAMES} | verdicts
        columns |= {name: self[name] for name in ADDED_CHECK_NAMES}
        return pd.DataFrame({name: column.numpy(force=True) for name, column in columns.items()})
