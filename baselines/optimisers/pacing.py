"""Fits a loop into part of a task's time."""

from collections.abc import Iterator

from ..task import Task


def paced(task: Task, most_steps: int, share: float) -> Iterator[float]:
    """Each step's progress, from 0 towards 1, within `share` of the time that is left now.

    Progress is by steps or by the clock, whichever is further on, so a schedule that follows it
    always runs its course. No step starts that would overrun if it took as long as the last.
    """
    at_start_s = task.seconds_left
    allowed_s, used_before_s = share * at_start_s, 0.0
    for step in range(most_steps):
        used_s = at_start_s - task.seconds_left if step else 0.0
        if used_s + (used_s - used_before_s) >= allowed_s:
            return
        used_before_s = used_s
        yield max(step / most_steps, used_s / allowed_s)
