"""The flow that runs the baselines and writes their leaderboard."""

from collections.abc import Iterator
from dataclasses import asdict
from functools import partial
from itertools import islice
from typing import Annotated

import dask.config
import distributed
from prefect import flow
from prefect.artifacts import create_markdown_artifact
from pydantic import Field

from ..baselines.leaderboard import Board, BoardSettings, Entry, complete_entry
from ..pipeline.store.files import NO_CREDENTIALS, Storage
from ..pipeline.store.lock import build_lock
from ..schemas.errors import BikeforgeError
from .cluster import default_workers, local_cluster
from .display import Display, chosen_display, current_display
from .server import passing_api
from .tasks import dask_tasks

_CONFIG = {
    "distributed.scheduler.worker-ttl": None,  # an exact hypervolume holds the GIL for minutes
    "distributed.worker.daemon": False,  # a user's method may start processes
}


@flow(name="leaderboard", persist_result=False)
def leaderboard(
    out: Annotated[str, Field(json_schema_extra={"pattern": NO_CREDENTIALS})],
    methods: str | None = None,
    protocol: str | None = None,
    budget: float | str = BoardSettings.budget,
    case_budget: float | str | None = None,
    cases: int = BoardSettings.cases,
    seeds: int | str = BoardSettings.seeds,
    designs: int | None = None,
    estimate: bool = False,
    redo: str | None = None,
    workers: int | None = None,
    threads: int = BoardSettings.threads,
    sources: str | None = None,
    models: str | None = None,
    device: str = BoardSettings.device,
) -> None:
    """Run, score and compare methods in `out`. The parameters are `bikeforge leaderboard`'s."""
    board, shown = Board(BoardSettings(**locals())), current_display()
    with build_lock(Storage(board.out)):
        entries = board.prepare()
        try:
            failures = _run(entries, board, shown) if entries else []
        finally:
            standings = board.publish()
    create_markdown_artifact(standings, key="leaderboard")
    shown.say(f"\n{standings}")
    if failures:
        raise BikeforgeError(
            f"{len(failures)} of {len(board.entries)} runs failed. The same command tries only "
            "these again.\n" + "\n".join(failures)
        )


def run_leaderboard(settings: BoardSettings, shown: Display) -> None:
    """Runs the flow in this process, with no Prefect set-up. Raises if a run fails."""
    board = Board(settings)  # refuses, or finds nothing to do, before Prefect starts
    if not board.outstanding():
        with build_lock(Storage(board.out)):
            shown.say(f"All {len(board.entries)} runs were already done.\n\n{board.publish()}")
        return
    chosen_display.set(shown)
    with passing_api():
        leaderboard(**asdict(settings))


def _run(entries: list[Entry], board: Board, shown: Display) -> list[str]:
    """Gives a line for each run that failed."""
    settings, failures = board.settings, []
    workers = min(settings.workers or max(default_workers() // settings.threads, 1), len(entries))
    budgets_s = [entry.asked.budget_s for entry in entries if not entry.run()]
    minutes = max([sum(budgets_s) / workers, *budgets_s]) / 60
    shown.say(
        f"{len(entries)} of {len(board.entries)} runs to do, {workers} at a time. Their budgets "
        f"come to about {minutes:,.1f} minutes, and scoring is extra."
    )
    for number, (entry, fault) in enumerate(_outcomes(entries, workers), 1):
        if run := not fault and (entry.run() or {}) | (entry.scores() or {}):
            outcome = (
                "validity {validity:.1%}, optimality {optimality:.4f}, similarity "
                "{similarity:.4f}, in {seconds:,.0f} s"
            ).format_map(run)
        else:
            outcome = f"failed. {fault}"
            failures.append(f"{entry}: {fault}")
        shown.say(f"[{number}/{len(entries)}] {entry}: {outcome}")
    return failures


def _outcomes(entries: list[Entry], workers: int) -> Iterator[tuple[Entry, str | None]]:
    """Each run as it ends, with any fault. None is queued, so a crash is blamed on one alone."""
    waiting = iter(entries)
    with (
        dask.config.set(_CONFIG),
        local_cluster(workers, []) as address,
        dask_tasks(address) as running,
    ):
        while True:
            for entry in islice(waiting, workers - len(running)):
                running.submit(entry, partial(complete_entry, entry))
            if not running:
                return
            if ended := running.next_ended():
                entry, outcome = ended
                yield entry, _fault(outcome.exception())


def _fault(error: BaseException | None) -> str | None:
    if isinstance(error, distributed.KilledWorker):
        return "Its process died twice: it crashed, or ran out of memory."
    return None if error is None else str(error) or type(error).__name__
