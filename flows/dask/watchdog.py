"""Ends a worker process whose job has stopped making progress.

A hang may sit in native code that holds the GIL, where no Python timeout can reach. faulthandler's
timer can: it prints where every thread is stuck and exits, and Dask then treats the job as one
that killed its worker.
"""

import faulthandler
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

_deadlines: dict[object, float] = {}
_lock = threading.Lock()


@contextmanager
def watchdog(patience_s: float) -> Iterator[Callable[[], None]]:
    """Gives a function to call at each sign of progress."""
    job = object()

    def feed() -> None:
        _set_deadline(job, time.monotonic() + patience_s)

    feed()
    try:
        yield feed
    finally:
        _set_deadline(job, None)


def _set_deadline(job: object, deadline: float | None) -> None:
    # The process has one timer, and a worker may have several threads.
    with _lock:
        if deadline is None:
            del _deadlines[job]
        else:
            _deadlines[job] = deadline
        faulthandler.cancel_dump_traceback_later()
        if _deadlines:
            left_s = max(min(_deadlines.values()) - time.monotonic(), 0.01)
            faulthandler.dump_traceback_later(left_s, exit=True, file=2)
