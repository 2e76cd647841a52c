"""Fits a loop into part of a task's time."""

from collections.abc import Iterator

from ..learning.loop import paced_steps
from ..task import Task


def paced(task: Task, most_steps: int, share: float) -> Iterator[float]:
    """Each step's progress, from 0 towards 1, within `share` of the time that is left now."""
    yield from paced_steps(most_steps, share * task.seconds_left, lambda: -task.seconds_left)
