"""One build at a time per dataset, in a folder or an object store alike."""

import json
import socket
import threading
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass

import psutil

from ...schemas.errors import BikeforgeError
from ...schemas.manifest import STATE
from .files import SCRATCH
from .records import Store

LOCKS = f"{STATE}/locks"
LEASE_S = 60.0  # a build on another machine counts as dead after this long a silence


@dataclass(frozen=True)
class Lock:
    """The right to write in a store. It travels with each job, which checks it before it writes."""

    store: Store
    number: int
    token: str

    @property
    def name(self) -> str:
        return f"{LOCKS}/{self.number}"

    def is_held(self) -> bool:
        is_ours = self.token.encode() in (self.store.read(self.name) or b"")
        return is_ours and _latest_number(self.store) == self.number

    def check(self) -> None:
        if not self.is_held():
            raise BikeforgeError(
                f"This build has lost its lock on {self.store.url}, so it has stopped. Another "
                f"build takes the lock after {LEASE_S:.0f} s of silence. Finished work is kept."
            )

    def claim(self) -> bytes:
        process = psutil.Process()
        claim = {"host": socket.gethostname(), "pid": process.pid, "born": process.create_time()}
        return json.dumps(claim | {"renewed": time.time(), "token": self.token}).encode()


def running_build(store: Store) -> str | None:
    """Who is building this dataset, if anyone is."""
    return _living_holder(store, _latest_number(store))


@contextmanager
def build_lock(store: Store) -> Iterator[Lock]:
    # Locks are numbered so that, of two builds that find a dead one, only one creates the next.
    latest = _latest_number(store)
    lock, holder = Lock(store, latest + 1, uuid.uuid4().hex), _living_holder(store, latest)
    try:
        if holder:
            raise FileExistsError(lock.name)
        store.create(lock.name, lock.claim())
    except FileExistsError:
        who = f" ({holder})" if holder else ""
        raise BikeforgeError(f"Another build{who} is already running in {store.url}.") from None

    released = threading.Event()

    def renew() -> None:
        while not released.wait(LEASE_S / 4):
            with suppress(Exception):  # the build's own writes will report a failing store
                lock.check()
                store.write(lock.name, lock.claim())

    renewer = threading.Thread(target=renew, daemon=True)
    renewer.start()
    try:
        store.clear(SCRATCH)
        yield lock
    finally:
        released.set()
        renewer.join()
        if lock.is_held():
            store.clear(LOCKS)


def _latest_number(store: Store) -> int:
    return max((int(name) for name in store.children(LOCKS) if name.isdigit()), default=0)


def _living_holder(store: Store, number: int) -> str | None:
    data = store.read(f"{LOCKS}/{number}")
    if data == b"":  # it is being written this instant, or its writer died at it
        time.sleep(1)
        data = store.read(f"{LOCKS}/{number}")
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
