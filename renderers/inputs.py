"""Users' `.bcad` files and tables, as one stream of bikes. pandas is imported only for a table."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from ..schemas.errors import BikeforgeError
from ..schemas.parameters import NAMES, ONE_HOT_NAMES
from .bikecad.document import read_document

if TYPE_CHECKING:
    import pyarrow as pa

DOCUMENT_SUFFIXES = (".bcad", ".xml")


@dataclass
class Report:
    """How a job on many files went. `say` gets each note and failure as it arises."""

    say: Callable[[str], None] = field(default=lambda line: None, repr=False)
    written: int = 0
    notes: list[str] = field(default_factory=list)
    failures: list[str] = field(default_factory=list)

    def note(self, source: object, heading: str, items: list[str]) -> None:
        if items:
            self.notes.append(f"{source}: {heading}: {', '.join(items)}")
            self.say(f"Note: {self.notes[-1]}")

    def summary(self, to: Path) -> str:
        failed = f"; {len(self.failures):,} failed" if self.failures else ""
        return f"Wrote {self.written:,} bike{'s' * (self.written != 1)} to {to}{failed}"

    @contextmanager
    def attempt(self, source: object) -> Iterator[None]:
        """Record a failure against `source`, and carry on."""
        try:
            yield
        except (BikeforgeError, OSError) as error:
            cause = str(getattr(error, "strerror", None) or error)
            self.failures.append(cause if f"{source}" in cause else f"{source}: {cause}")
            self.say(f"Error: {self.failures[-1]}")


class Item(NamedTuple):
    source: str  # for messages
    stem: str  # for the file that it becomes
    content: bytes | dict[str, Any]  # a document, or a table's row


def expand(paths: Iterable[str | Path]) -> list[Path]:
    """A folder of `.bcad` files stands for those files; any other is a table of parquet shards."""
    found = []
    for path in map(Path, paths):
        inside = sorted(path.iterdir()) if path.is_dir() else []
        found += [file for file in inside if file.suffix.lower() in DOCUMENT_SUFFIXES] or [path]
    return found


def is_document(path: Path) -> bool:
    if path.suffix.lower() in DOCUMENT_SUFFIXES or not path.is_file():
        return path.suffix.lower() in DOCUMENT_SUFFIXES
    with path.open("rb") as file:  # the public template is a .txt
        return file.read(5) == b"<?xml"


def read_items(paths: list[Path], report: Report) -> Iterator[Item]:
    for path in paths:
        with report.attempt(path):
            if is_document(path):
                yield Item(str(path), path.stem, read_document(path))
            else:
                yield from _rows(path)


def table_chunks(path: Path) -> Iterator[tuple[pa.Table, pa.Table]]:
    """Each piece of a table as its designs, and its other columns."""
    import pandas as pd
    import pyarrow as pa

    from ..schemas.design_files import column_key, read_design_chunks
    from ..schemas.encoding import from_one_hot

    parameters = {column_key(name) for name in (*NAMES, *ONE_HOT_NAMES)}
    for rows, matrix in read_design_chunks(path):
        names = [str(name) for name in rows.columns]
        others = {
            name: rows.iloc[:, position]
            for position, name in enumerate(names)
            if names[0] != "0" and column_key(name) not in parameters
        }
        if not isinstance(rows.index, pd.RangeIndex):
            others = {"id": rows.index.to_series()} | others
        columns = {
            name: column.astype("string") if column.dtype == object else column
            for name, column in others.items()
        }
        yield from_one_hot(matrix), pa.table({name: pa.array(c) for name, c in columns.items()})


def _rows(path: Path) -> Iterator[Item]:
    """A row is named for its whole-number `id` if it has one, or else for its place from 1."""
    row = 0
    for designs, others in table_chunks(path):
        ids = others["id"].to_pylist() if "id" in others.column_names else [None] * len(designs)
        for design, design_id in zip(designs.to_pylist(), ids, strict=True):
            row += 1
            number = design_id if isinstance(design_id, int) else row
            yield Item(f"{path}, row {row}", f"{path.stem}-{number}", design)
