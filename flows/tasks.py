"""What the flows share: a Prefect task for each job, and where their messages go.

A task stays in the flow's process and waits for its job. A worker on another machine could not
reach a Prefect server on loopback, and one that is killed could not say that its task failed.
"""

from collections.abc import Callable
from pathlib import PurePath
from typing import Annotated, Any

from prefect import get_run_logger, task
from prefect.cache_policies import NO_CACHE
from prefect.runtime import flow_run

from ..pipeline.running.progress import Display
from ..pipeline.store.files import NO_CREDENTIALS
from .dask.executor import Track
from .local import chosen_display


class _NoCredentials:
    """Prefect's server checks the pattern, so a URL with credentials never becomes a parameter."""

    def __get_pydantic_json_schema__(self, schema: Any, handler: Any) -> dict[str, Any]:
        return handler(schema) | {"pattern": NO_CREDENTIALS}


Location = Annotated[str, _NoCredentials()]


@task(name="job", task_run_name="{name}", cache_policy=NO_CACHE, persist_result=False)
def _await_job(name: str, result: Callable[[], Any]) -> None:
    result()


def job_tasks(out: str) -> Track:
    return lambda job, outcome: _await_job.submit(f"{_short(out)}: {job.name}", outcome.result)


def run_name() -> str:
    """The output's name, and the stages if some were chosen."""
    parameters = flow_run.get_parameters()
    return ": ".join(filter(None, [_short(parameters["out"]), parameters.get("stages")]))


def flow_display() -> Display:
    return chosen_display.get() or Display(get_run_logger().info)


def _short(out: str) -> str:
    # Prefect fills in a name's braces.
    return (PurePath(out).name or out).replace("{", "(").replace("}", ")")
