"""How a running build is shown: in Prefect's log, unless the caller sets another display."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar, copy_context

from ..pipeline.progress import Progress

_LOG_EVERY_S = 15


class Display:
    def say(self, text: str) -> None:
        from prefect.logging import get_run_logger

        get_run_logger().info(text)

    @contextmanager
    def following(self, progress: Progress) -> Iterator[None]:
        """Says a line of progress now and then, and once more at the end."""
        finished = threading.Event()

        def line() -> None:
            self.say(" | ".join(map(str, progress.stages())))

        def repeat() -> None:
            while not finished.wait(_LOG_EVERY_S):
                line()

        threading.Thread(target=copy_context().run, args=(repeat,), daemon=True).start()
        try:
            yield
            line()
        finally:
            finished.set()


# A flow's parameters must be plain values, so its display comes by context.
chosen_display: ContextVar[Display] = ContextVar("display")


def current_display() -> Display:
    return chosen_display.get(Display())
