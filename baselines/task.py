"""The one interface of a method: a function from a `Task` to designs."""

import time
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pyarrow as pa

if TYPE_CHECKING:  # so that naming and planning runs needs no torch
    from ..scoring import Conditions, Evaluator


@dataclass(frozen=True)
class Task[E = Evaluator]:
    """What a method is asked for, and all that it may use. It holds no test design."""

    count: int
    """How many designs to return."""
    conditions: Conditions
    """One for each design or, in an unconditional case, one for all of them."""
    training_designs: pa.Table
    """With 70 parameters, or 64 under the leaderboard rules."""
    training_conditions: Callable[[int], Conditions]
    """Draws that many to train on. In an unconditional case it gives that case's one condition."""
    evaluator: E
    reference_point: dict[str, float]
    budget_s: float
    seed: int
    workspace: Path
    """A folder that survives an interruption, for a method that resumes."""
    rules: str = "corrected"
    started_s: float = field(default_factory=time.monotonic)

    @property
    def seconds_left(self) -> float:
        return self.budget_s - (time.monotonic() - self.started_s)


type Method = Callable[[Task[Any]], Any]
"""Returns `task.count` designs, in order, in any form that the evaluator takes."""
