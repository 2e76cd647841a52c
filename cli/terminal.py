"""Progress bars and status tables."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta

from rich.console import Console
from rich.live import Live
from rich.progress_bar import ProgressBar
from rich.table import Column, Table

from ..flows.display import Display
from ..pipeline.progress import Progress
from ..pipeline.status import Status

console = Console(markup=False, highlight=False, emoji=False)


class Terminal(Display):
    def say(self, text: str) -> None:
        console.print(text, soft_wrap=True)

    @contextmanager
    def following(self, progress: Progress) -> Iterator[None]:
        live = Live(console=console, get_renderable=lambda: _bars(progress), refresh_per_second=2)
        with live if console.is_terminal else super().following(progress):
            yield


def show_status(status: Status) -> None:
    header, *rows = status.table()
    table = Table(header[0], *(Column(name, justify="right") for name in header[1:]), box=None)
    for row in rows:
        table.add_row(*row)
    console.print(table)
    console.print("\n".join(status.notes()), soft_wrap=True)


def _bars(progress: Progress) -> Table:
    table = Table.grid("", "", *(Column(justify="right") for _ in range(3)), padding=(0, 2))
    for stage, done, total, rate, seconds_left in progress.stages():
        table.add_row(
            stage,
            ProgressBar(total, done, width=24),
            f"{done:,}/{total:,}",
            f"{rate:,.0f}/s" if rate else "",
            f"{timedelta(seconds=round(seconds_left))} left" if seconds_left else "",
        )
    return table
