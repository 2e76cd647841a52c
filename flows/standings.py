"""Runs a leaderboard's methods on a local Dask cluster."""

import os
from collections.abc import Iterator
from contextlib import contextmanager

import dask.config

from ..baselines.leaderboard import BoardSettings, run_board
from ..pipeline.running.loop import Executor
from ..pipeline.running.progress import Display
from .dask.cluster import default_workers, local_cluster
from .dask.executor import Track, dask_executor

_THREAD_VARIABLES = ("OMP_NUM_THREADS", "MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS")
_CONFIG = {
    "distributed.scheduler.worker-ttl": None,  # an exact hypervolume holds the GIL for minutes
    "distributed.worker.daemon": False,  # a user's method may start processes
}


def leaderboard_on_dask(settings: BoardSettings, shown: Display, track: Track) -> str:
    """Gives the standings as Markdown. Raises BikeforgeError if a run fails."""

    @contextmanager
    def start(workers: int) -> Iterator[Executor]:
        os.environ.update(dict.fromkeys(_THREAD_VARIABLES, str(settings.threads)))
        with (
            dask.config.set(_CONFIG),
            local_cluster(workers, []) as address,
            dask_executor(address, "", "cpu", None, track, jobs_per_thread=1) as executor,
        ):
            yield executor

    return run_board(settings, shown.say, start, cores=default_workers())
