"""What the models of a study learn from, and what their designs are measured against."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import pandas as pd
from torch import Tensor

from ...scoring.metrics.inputs import Floats

DESIGNS = 1000  # drawn from each trained model

type Quality = Callable[[Tensor], Tensor]  # differentiable, from (n, columns) designs


@dataclass(frozen=True, kw_only=True)
class Guide:
    """What a performance-aware GAN is told of its designs while it trains."""

    merits: Quality
    """Each objective on a scale of about 0 to 1, higher being better."""
    achievement: Quality
    """The design target achievement index, times the chance of being valid."""
    dpp_weight: float


@dataclass(frozen=True, kw_only=True)
class Problem:
    name: str
    designs: Floats
    """The training rows, in the coordinates that the models learn."""
    unseen: Callable[[int], Floats]
    """For a seed, the designs of a model that has learnt the data perfectly."""
    describe: Callable[[Floats], pd.DataFrame]
    """Designs as a table, with their objectives, constraints or conditions."""
    options: Mapping[str, Any]
    """For `metrics.report`."""
    guide: Guide | None = None
    gan_widths: tuple[int, ...] = (100, 100)
    batch_rows: int = 128
    annealed: bool = False
    digest: str = ""
    """Names whatever training depends on that is not in the code."""

    @cached_property
    def data(self) -> pd.DataFrame:
        return self.describe(self.designs)
