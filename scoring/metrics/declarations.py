"""What each metric is: its direction, its range, what it needs, and what it gives a value to."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass
from math import inf
from typing import Any, Literal, TypeVar

Function = TypeVar("Function", bound=Callable[..., Any])
Family = Literal[
    "similarity", "diversity", "constraints", "performance", "conditioning", "topology"
]
Scope = Literal["point", "set"]
Direction = Literal["lower", "higher"]

SHARE = (0.0, 1.0)
NON_NEGATIVE = (0.0, inf)
ANY_SIGN = (-inf, inf)


@dataclass(frozen=True)
class Metric:
    """A metric's function and the facts declared about it."""

    function: Callable[..., Any]
    family: Family
    per: Scope
    better: Direction
    range: tuple[float, float]

    @property
    def name(self) -> str:
        return self.function.__name__

    @property
    def summary(self) -> str:
        return inspect.cleandoc(self.function.__doc__ or "").splitlines()[0]

    @property
    def arguments(self) -> dict[str, inspect.Parameter]:
        return dict(inspect.signature(self.function).parameters)

    @property
    def needs(self) -> tuple[str, ...]:
        """The arguments that have no default. A name means the same thing in every metric."""
        return tuple(name for name, it in self.arguments.items() if it.default is it.empty)


METRICS: dict[str, Metric] = {}


def metric(
    family: Family, per: Scope, better: Direction, bounds: tuple[float, float]
) -> Callable[[Function], Function]:
    """Lists a function in `METRICS`, and leaves it as it is."""

    def declare(function: Function) -> Function:
        METRICS[function.__name__] = Metric(function, family, per, better, bounds)
        return function

    return declare
