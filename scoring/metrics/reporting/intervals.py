"""A metric's value with its 95% interval: how it would vary on redrawing the generated designs."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..inputs import Floats

QUANTILES = (0.025, 0.975)


@dataclass(frozen=True)
class Result:
    value: float
    interval: tuple[float, float] | None = None
    note: str = ""  # says so if the value is not that of all the rows

    @classmethod
    def from_error(cls, value: float, standard_error: float, draws: int) -> Result:
        """Student's interval, for a standard error that was estimated from `draws` values."""
        from scipy.special import stdtrit

        low, high = value + stdtrit(draws - 1, QUANTILES) * standard_error
        return cls(float(value), (float(low), float(high)))

    @classmethod
    def from_spread(cls, value: float, draws: Sequence[float]) -> Result:
        scale = np.abs(draws).max() or 1.0  # volumes in many dimensions overflow when squared
        spread = np.divide(draws, scale).std(ddof=1) * scale
        return cls.from_error(value, float(spread), len(draws))


class RunningMean:
    """The mean of a point metric over pieces of a table."""

    def __init__(self, dependence: float = 1.0) -> None:
        self.dependence = dependence  # the mean's variance over that of independent values
        self.count, self.mean, self.squares, self.binary = 0, 0.0, 0.0, True

    def add(self, values: Floats) -> RunningMean:
        shift, share = values.mean() - self.mean, len(values) / (self.count + len(values))
        self.squares += len(values) * values.var() + shift**2 * self.count * share
        self.count, self.mean = self.count + len(values), self.mean + shift * share
        self.binary &= bool(((values == 0) | (values == 1)).all())
        return self

    def result(self, is_share: bool = False) -> Result:
        if is_share and self.binary:  # Wilson's interval has a width even if every design passes
            from scipy.stats import binomtest

            passed = round(self.mean * self.count)
            low, high = binomtest(passed, self.count).proportion_ci(method="wilson")
            return Result(passed / self.count, (float(low), float(high)))
        error = np.sqrt(self.dependence * self.squares / (self.count - 1) / self.count)
        return Result.from_error(self.mean, error, self.count)
