"""Turns a recipe's stages into jobs."""

from collections.abc import Iterator
from typing import Any

from .records import current_records
from .steps import STEPS
from .store.datasets import Store


def complete_files(store: Store) -> Iterator[tuple[str, dict[str, Any]]]:
    """The files of each stage that is complete and current."""
    recipe = store.recipe()
    if recipe is None:
        raise store.no_dataset()
    current = current_records(recipe, store.records())
    for step in STEPS:
        jobs = recipe.jobs(step)
        if all(job in current and not current[job].pending for job in jobs):
            yield from (file for job in jobs for file in current[job].files.items())
