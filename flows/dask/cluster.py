"""The Dask cluster of a build: a local one on loopback, or the user's."""

import asyncio
import logging
import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import dask.config
from dask.system import CPU_COUNT
from distributed import Nanny, Scheduler, SpecCluster
from distributed.system import MEMORY_LIMIT

from ...schemas.errors import BikeforgeError
from .. import LOOPBACK

CPU, GPU = "CPU", "GPU"  # Dask resources
_WORKER_BYTES = 1_500_000_000
_CLOSING_S = 2
# A terminal sends it to every process, and it is the build's to close its workers.
_IGNORE_CTRL_C = "import signal; signal.signal(signal.SIGINT, signal.SIG_IGN)"
_CONFIG = {
    "distributed.scheduler.allowed-failures": 1,
    "distributed.worker.profile.enabled": False,
    "distributed.admin.system-monitor.gil.enabled": False,
    "distributed.admin.system-monitor.interval": "5s",
    "distributed.admin.tick.interval": "500ms",
    # Dask has freed memory go straight back to the system, which CLIP then faults in again.
    "distributed.nanny.pre-spawn-environ.MALLOC_TRIM_THRESHOLD_": 256 << 20,
    "distributed.nanny.pre-spawn-environ.MALLOC_MMAP_THRESHOLD_": 32 << 20,
    "distributed.nanny.pre-spawn-environ.MALLOC_ARENA_MAX": 1,
}


def default_workers() -> int:
    return max(1, min(CPU_COUNT, MEMORY_LIMIT // _WORKER_BYTES - 1))


def local_gpus(device: str) -> list[str]:
    """The GPUs that `device` stands for, as CUDA_VISIBLE_DEVICES names them."""
    if device == "cpu":
        return []
    import torch

    from ...models.devices import choose_device

    chosen = choose_device(device)
    if chosen.type == "cpu":
        return []
    count, visible = torch.cuda.device_count(), os.environ.get("CUDA_VISIBLE_DEVICES")
    names = visible.split(",")[:count] if visible else [str(index) for index in range(count)]
    return names if chosen.index is None else [names[chosen.index]]


@contextmanager
def local_cluster(workers: int, gpus: list[str]) -> Iterator[str]:
    """Starts `workers` single-threaded processes, and one more per GPU. Gives the address."""
    listen = {"host": LOOPBACK, "dashboard": False, "dashboard_address": f"{LOOPBACK}:0"}

    def worker(resource: str, env: dict[str, str]) -> dict[str, Any]:
        options = {"nthreads": 1, "memory_limit": None, "resources": {resource: 1}, "env": env}
        options["preload"] = [*dask.config.get("distributed.worker.preload"), _IGNORE_CTRL_C]
        return {"cls": Nanny, "options": listen | options | {"silence_logs": logging.CRITICAL}}

    logging.getLogger("distributed").setLevel(logging.CRITICAL)  # the build reports what matters
    specs = {f"cpu-{index}": worker(CPU, {}) for index in range(workers)}
    specs |= {f"gpu-{gpu}": worker(GPU, {"CUDA_VISIBLE_DEVICES": gpu}) for gpu in gpus}
    scheduler = {"cls": Scheduler, "options": listen | {"port": 0}}
    start: Any = SpecCluster  # its hints describe only the asynchronous use
    with dask.config.set(_CONFIG):
        try:
            cluster = start(specs, scheduler, silence_logs=logging.CRITICAL)
        except RuntimeError as error:
            raise BikeforgeError(
                f"The local workers did not start ({error.__cause__ or error}). Try again, with "
                "fewer --workers if memory is short."
            ) from error
        with cluster:
            try:
                yield cluster.scheduler_address
            finally:
                cluster.sync(_close_workers, cluster)


async def _close_workers(cluster: Any) -> None:
    """A busy worker is not waited for, and nothing is lost with it: commits are atomic."""
    closing = (nanny.close(timeout=_CLOSING_S) for nanny in cluster.workers.values())
    await asyncio.gather(*closing, return_exceptions=True)
