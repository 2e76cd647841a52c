"""What a method is asked to do, checked before any work."""

import math
import re
from collections.abc import Iterable
from dataclasses import dataclass
from numbers import Integral

from ..schemas.errors import BikeforgeError
from ..scoring.corrected.protocol import (
    CASE_COUNT,
    CONDITION_COUNT,
    DESIGNS_PER_CASE,
    condition_count,
)

DEFAULT_BUDGET = "10m"
LONGEST_BUDGET_S = 30 * 86_400
LARGEST_SEED = 2**31 - 1
_UNITS_S = {"": 1, "s": 1, "m": 60, "min": 60, "h": 3600}


@dataclass(frozen=True)
class Assignment:
    """One call of a method: for all the test conditions, or for one unconditional case."""

    case: int | None
    count: int
    budget_s: float
    seed: int

    @property
    def protocol(self) -> str:
        return "conditional" if self.case is None else "unconditional"

    def __str__(self) -> str:
        return "conditional" if self.case is None else f"case {self.case}"


def assignments(
    protocol: str | None = None,
    cases: Iterable[int] | None = None,
    budget: float | str = DEFAULT_BUDGET,
    seed: int = 0,
    designs: int | None = None,
) -> list[Assignment]:
    """The calls that make one submission. They share the budget equally."""
    protocol = protocol or ("conditional" if cases is None else "unconditional")
    conditions, conditional = condition_count(protocol), protocol == "conditional"
    if conditional and cases is not None:
        raise BikeforgeError("Only the unconditional protocol has cases.")
    chosen = (
        [None] if conditional else _checked_cases(range(conditions) if cases is None else cases)
    )
    most = CONDITION_COUNT if conditional else DESIGNS_PER_CASE
    count = most if designs is None else whole_number("The number of designs", designs, 1, most)
    seed = whole_number("The seed", seed, 0, LARGEST_SEED)
    return [Assignment(case, count, seconds(budget) / len(chosen), seed) for case in chosen]


def seconds(budget: float | str) -> float:
    """Reads a budget such as 90, "90s", "10m" or "1.5h"."""
    found = re.fullmatch(r"(\d+\.?\d*|\.\d+) ?(s|m|min|h|)", str(budget).strip().lower())
    budget_s = float(found[1]) * _UNITS_S[found[2]] if found else math.nan
    if not 0 < budget_s <= LONGEST_BUDGET_S:
        raise BikeforgeError(
            f"A budget is a time above zero and up to 30 days, such as 90 (seconds), 10m or 1.5h, "
            f"not {budget!r}."
        )
    return budget_s


def whole_number(what: str, value: object, least: int, most: int) -> int:
    if not (isinstance(value, Integral) and least <= int(value) <= most):
        raise BikeforgeError(f"{what} must be {least} to {most:,}, not {value!r}.")
    return int(value)


def _checked_cases(cases: Iterable[int]) -> list[int]:
    if not isinstance(cases, Iterable) or not (cases := list(cases)):
        raise BikeforgeError("Give the cases as a list, such as [3] or range(5).")
    return sorted({whole_number("A case", case, 0, CASE_COUNT - 1) for case in cases})
