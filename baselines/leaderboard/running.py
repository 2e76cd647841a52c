"""Does the runs that are due, and publishes the standings of those that are finished."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from math import inf
from pathlib import Path

from ...pipeline.running.jobs import Job, current_records
from ...pipeline.running.loop import Executor, run_plan
from ...pipeline.running.plan import Plan
from ...pipeline.running.progress import Progress
from ...pipeline.store.lock import build_lock
from ...pipeline.store.records import Store
from .board import Board, BoardSettings
from .entries import RUNS, EntryJob
from .standings import write_standings

type Say = Callable[[str], object]


def run_board(
    settings: BoardSettings,
    say: Say,
    start: Callable[[int], AbstractContextManager[Executor]],
    cores: int = 1,
) -> str:
    """`start` gives an executor with that many workers. Gives the standings as Markdown."""
    board = Board(settings, say)
    with build_lock(store := Store(board.out.path / RUNS)) as lock:
        redone = [job for job in board.jobs if job.entry.method in board.redone]
        for job in redone:
            store.clear(f"{job.entry.folder}/workspace")
        plan = Plan(store, board.jobs, forced=[job.name for job in redone])
        lines = _Lines(plan, board, say)
        try:
            if plan.outstanding:
                workers = min(settings.workers or cores // settings.threads or 1, lines.due)
                lines.open(workers)
                with start(workers) as executor:
                    run_plan(plan, lock, executor, lines, most_failures=inf)
            else:
                say(f"All {len(board.entries)} runs were already done.")
        finally:
            owed = {job.name for job in plan.outstanding} - plan.settled
            done = current_records(board.jobs, plan.records).keys() - owed
            unfinished = [job.entry for job in board.jobs if job.name not in done]
            standings = write_standings(board.entries, unfinished, board.out)
    say(f"\n{standings}")
    plan.raise_failures(f"The leaderboard lacks {len(plan.failures)} of {len(board.entries)} runs")
    return standings


class _Lines(Progress):
    """Says what is to do, and then a line as each run ends."""

    def __init__(self, plan: Plan, board: Board, say: Say) -> None:
        super().__init__(plan)
        self._board, self._say, self._ended = board, say, 0
        self._due_jobs = [job for job in plan.outstanding if isinstance(job, EntryJob)]
        self.due = len({job.entry.folder for job in self._due_jobs})

    def open(self, workers: int) -> None:
        budgets_s = [j.entry.settings.get("budget_s", 0) for j in self._due_jobs if not j.needs]
        minutes = max([sum(budgets_s) / workers, *budgets_s]) / 60
        self._say(
            f"{self.due} of {len(self._board.entries)} runs to do, {workers} at a time. Their "
            f"budgets come to about {minutes:,.1f} minutes, and scoring is extra."
        )

    def ended(self, job: Job) -> None:
        if job in self.plan.failures:
            outcome = f"failed. {self.plan.failures[job]}"
        elif job.needs and isinstance(job, EntryJob):
            run = job.entry.results(Path(self.plan.store.root))
            scores = "validity {validity:.1%}, optimality {optimality:.4f}, similarity "
            seconds = ", in {seconds:,.0f} s" if "seconds" in run else ""
            outcome = (scores + "{similarity:.4f}" + seconds).format_map(run)
        else:
            return
        self._ended += 1
        self._say(f"[{self._ended}/{self.due}] {job}: {outcome}")
