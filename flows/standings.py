"""Runs a leaderboard's methods on a local Dask cluster."""

from functools import partial
from math import inf

import dask.config

from ..baselines.leaderboard import Board, BoardSettings, Entry, complete_entry
from ..pipeline.running.jobs import Job, Workspace
from ..pipeline.running.loop import run_plan
from ..pipeline.running.plan import Plan
from ..pipeline.running.progress import Display, Progress
from ..pipeline.store.lock import build_lock
from ..pipeline.store.records import Store
from .dask.cluster import default_workers, local_cluster
from .dask.executor import Track, dask_executor

_CONFIG = {
    "distributed.scheduler.worker-ttl": None,  # an exact hypervolume holds the GIL for minutes
    "distributed.worker.daemon": False,  # a user's method may start processes
}


def leaderboard_on_dask(settings: BoardSettings, shown: Display, track: Track) -> str:
    """Gives the standings as Markdown. Raises BikeforgeError if a run fails."""
    board = Board(settings)
    with build_lock(Store(board.out)) as lock:
        jobs = [Job(str(e), None, partial(_complete, e), []) for e in board.prepare()]
        plan = Plan(lock.store, jobs, forced=[job.name for job in jobs])
        workers = min(settings.workers or max(default_workers() // settings.threads, 1), len(jobs))
        try:
            if jobs:
                with (
                    dask.config.set(_CONFIG),
                    local_cluster(workers, []) as address,
                    dask_executor(address, "", "cpu", None, track, jobs_per_thread=1) as executor,
                ):
                    run_plan(plan, lock, executor, Progress(plan), most_failures=inf)
        finally:
            standings = board.publish()
    shown.say(f"\n{standings}")
    plan.raise_failures(f"{len(plan.failures)} of {len(board.entries)} runs failed")
    return standings


def _complete(entry: Entry, workspace: Workspace) -> None:
    complete_entry(entry)
