"""One build at a time per dataset, in a folder or an object store alike."""

import json
import socket
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

import psutil

from ...schemas.errors import BikeforgeError
from .files import STATE, Storage

LOCKS = f"{STATE}/locks"
LEASE_S = 60.0  # a build on another machine counts as dead after this long a silence


def running_build(storage: Storage) -> str | None:
    """Who is building this dataset, if anyone is."""
    return _living_holder(storage, _latest_number(storage))


@contextmanager
def build_lock(storage: Storage) -> Iterator[None]:
    # Locks are numbered so that, of two builds that find a dead one, only one creates the next.
    latest = _latest_number(storage)
    name = f"{LOCKS}/{latest + 1}"
    holder = _living_holder(storage, latest)
    try:
        if holder:
            raise FileExistsError(name)
        storage.create(name, _claim())
    except FileExistsError:
        who = f" ({holder})" if holder else ""
        raise BikeforgeError(f"Another build{who} is already running in {storage.url}.") from None

    released = threading.Event()

    def renew() -> None:
        while not released.wait(LEASE_S / 4):
            with suppress(Exception):  # the build's own writes will report a failing store
                storage.write(name, _claim())

    renewer = threading.Thread(target=renew, daemon=True)
    renewer.start()
    try:
        yield
    finally:
        released.set()
        renewer.join()
        storage.clear(LOCKS)


def _latest_number(storage: Storage) -> int:
    return max((int(name) for name in storage.children(LOCKS) if name.isdigit()), default=0)


def _claim() -> bytes:
    process = psutil.Process()
    claim = {"host": socket.gethostname(), "pid": process.pid, "born": process.create_time()}
    return json.dumps(claim | {"renewed": time.time()}).encode()


def _living_holder(storage: Storage, number: int) -> str | None:
    data = storage.read(f"{LOCKS}/{number}")
    if data == b"":  # it is being written this instant, or its writer died at it
        time.sleep(1)
        data = storage.read(f"{LOCKS}/{number}")
    try:
        claim = json.loads(data or b"")
        if claim["host"] == socket.gethostname():
            process = psutil.Process(claim["pid"])
            same_process = abs(process.create_time() - claim["born"]) < 2
            alive = same_process and process.status() != psutil.STATUS_ZOMBIE
        else:
            alive = time.time() - claim["renewed"] < LEASE_S
    except ValueError, psutil.NoSuchProcess:
        return None
    return f"process {claim['pid']} on {claim['host']}" if alive else None
