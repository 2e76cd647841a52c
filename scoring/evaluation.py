"""What an evaluator returns, under either set of rules."""

from collections.abc import Iterable
from dataclasses import dataclass

import pandas as pd
from torch import Tensor


@dataclass(frozen=True)
class Evaluation:
    """A batch's criteria and checks, a row per design. Index it by the name of either."""

    columns: Tensor  # the criteria, then the added checks
    names: tuple[str, ...]  # of the criteria
    objective_names: tuple[str, ...]
    added_check_names: tuple[str, ...] = ()

    def __getitem__(self, name: str) -> Tensor:
        if name not in (names := self.names + self.added_check_names):
            raise KeyError(f"{name!r} is not one of {', '.join(names)}")
        return self.columns[:, names.index(name)]

    @property
    def values(self) -> Tensor:
        return self.columns[:, : len(self.names)]

    @property
    def objectives(self) -> Tensor:
        return self.columns[:, [self.names.index(name) for name in self.objective_names]]

    @property
    def constraints(self) -> Tensor:
        return self._checks(self.names)

    @property
    def margins(self) -> Tensor:
        """The constraints, then the added checks. Zero or less is met."""
        return self._checks(self.names + self.added_check_names)

    @property
    def meets_constraints(self) -> Tensor:
        """The narrower test, without the added checks."""
        return (self.constraints <= 0).all(1)

    @property
    def valid(self) -> Tensor:
        return (self.margins <= 0).all(1)

    def to_pandas(self) -> pd.DataFrame:
        """The criteria and `valid`. If checks are added, `meets_constraints` and their margins."""
        columns = {name: self[name] for name in self.names} | {"valid": self.valid}
        if self.added_check_names:
            columns["meets_constraints"] = self.meets_constraints
            columns |= {name: self[name] for name in self.added_check_names}
        return pd.DataFrame({name: column.numpy(force=True) for name, column in columns.items()})

    def _checks(self, names: Iterable[str]) -> Tensor:
        return self.columns[:, [i for i, it in enumerate(names) if it not in self.objective_names]]
