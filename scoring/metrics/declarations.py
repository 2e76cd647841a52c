"""What each metric is: its direction, its range, what it needs, and what it gives a value to."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass
from itertools import groupby
from math import inf
from typing import Any, Literal, get_args

from ...schemas import markdown

type Family = Literal[
    "similarity", "diversity", "constraints", "performance", "conditioning", "topology"
]
type Scope = Literal["point", "set"]
type Direction = Literal["lower", "higher"]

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


def metric[Function: Callable[..., Any]](
    family: Family, per: Scope, better: Direction, bounds: tuple[float, float]
) -> Callable[[Function], Function]:
    """Lists a function in `METRICS`, and leaves it as it is."""

    def declare(function: Function) -> Function:
        METRICS[function.__name__] = Metric(function, family, per, better, bounds)
        return function

    return declare


def by_family() -> list[Metric]:
    """The metrics in the order in which they are shown."""
    return sorted(METRICS.values(), key=lambda it: get_args(Family.__value__).index(it.family))


def markdown_table() -> str:
    """The table of metrics in the docs."""
    header, rows = ["Metric", "Meaning", "Per", "Better", "Range", "Needs"], []
    for family, metrics in groupby(by_family(), lambda it: it.family):
        rows.append([f"**{family.capitalize()}**", *[""] * 5])
        for it in metrics:
            bounds = " to ".join(f"{end:.3g}".replace("inf", "∞") for end in it.range)
            rows.append(
                [f"`{it.name}`", it.summary, it.per, it.better, bounds, ", ".join(it.needs)]
            )
    return markdown.markdown_table(header, rows)
