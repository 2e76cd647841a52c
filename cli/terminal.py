"""Progress bars and status tables."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial

from rich.console import Console
from rich.live import Live
from rich.progress_bar import ProgressBar
from rich.table import Column, Table

from ..pipeline.running.progress import Display, Progress
from ..pipeline.status import HEADER, Status

console = Console(markup=False, highlight=False, emoji=False)


class Terminal(Display):
    def __init__(self) -> None:
        super().__init__(partial(console.print, soft_wrap=True))

    @contextmanager
    def following(self, progress: Progress) -> Iterator[None]:
        live = Live(console=console, get_renderable=lambda: _bars(progress), refresh_per_second=2)
        with live if console.is_terminal else super().following(progress):
            yield


def show_status(status: Status) -> None:
    table = Table(HEADER[0], *(Column(name, justify="right") for name in HEADER[1:]), box=None)
    for stage in status.stages:
        table.add_row(*stage.cells())
    console.print(table)
    console.print("\n".join(status.notes), soft_wrap=True)


def _bars(progress: Progress) -> Table:
    table = Table.grid("", "", *(Column(justify="right") for _ in range(3)), padding=(0, 2))
    for stage, count, share, rate, time_left in progress.stages():
        table.add_row(stage, ProgressBar(1, share, width=24), count, rate, time_left)
    return table
