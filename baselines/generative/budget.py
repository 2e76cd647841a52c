"""How a method shares out a task's time."""

from collections.abc import Callable

from torch import Tensor

from ..task import Task

SPARE_SHARE = 0.04  # of the budget: for decoding, and for work that runs slower than it was timed
TRIAL_ROWS = 256
TRIAL_MARGIN = 1.2


def usable_seconds(task: Task) -> float:
    return task.seconds_left - SPARE_SHARE * task.budget_s


def seconds_for(task: Task, work: Callable[[int], Tensor]) -> float:
    """The time to set aside for `work(task.count)`, from a trial on fewer rows."""
    rows, before_s = min(task.count, TRIAL_ROWS), task.seconds_left
    work(rows).cpu()  # waits for a GPU
    return TRIAL_MARGIN * (before_s - task.seconds_left) * task.count / rows
