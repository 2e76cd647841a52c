"""Users' `.bcad` files and tables, as one stream of bikes. pandas is imported only for a table."""

import logging
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from ..schemas.errors import BikeforgeError
from ..schemas.folders import DOCUMENT_SUFFIXES, documents_in
from .bikecad.document import Document, read_document
from .bikecad.omissions import assumed, not_in_parameters
from .bikecad.reading import xml_to_design

if TYPE_CHECKING:
    from ..schemas.design_files import Piece

PIECE_FILES = 1000

log = logging.getLogger(__name__)


@dataclass
class Report:
    """How a job on many files went. `say` gets each note and failure as it arises."""

    say: Callable[[str], None] = field(default=lambda line: None, repr=False)
    written: int = 0
    notes: list[str] = field(default_factory=list)
    failures: list[str] = field(default_factory=list)

    def note(self, source: object, heading: str, items: list[str]) -> None:
        if items:
            self.remark(f"{source}: {heading}: {', '.join(items)}")

    def remark(self, text: str) -> None:
        self.notes.append(text)
        self.say(f"Note: {text}")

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
    """A folder of `.bcad` files stands for those files; any other is a dataset, or shards."""
    return [file for path in map(Path, paths) for file in documents_in(path) or [path]]


def is_document(path: Path) -> bool:
    if path.suffix.lower() in DOCUMENT_SUFFIXES or not path.is_file():
        return path.suffix.lower() in DOCUMENT_SUFFIXES
    with path.open("rb") as file:  # the public template is a .txt
        return file.read(5) == b"<?xml"


def read_design(source: object, xml: bytes, report: Report) -> dict[str, Any]:
    design, document = xml_to_design(xml), Document(xml)
    report.note(source, "outside the 70 parameters", not_in_parameters(document))
    report.note(source, "absent, so given standard values", assumed(document))
    return design


def design_chunks(
    path: str | Path, report: Report | None = None, rules: str | None = "corrected"
) -> Iterator[Piece]:
    """Like `read_design_chunks`, and also of a `.bcad` file or a folder of them.

    The `id` of such a design is its file's stem. Without a `report`, notes are logged.
    """
    from ..schemas.design_files import converted, read_design_chunks

    files, report = expand([path]), report or Report(log.warning)
    if files[0].exists() and is_document(files[0]):
        return converted(_document_chunks(files, report), rules, path, report.remark)
    return read_design_chunks(path, rules, report.remark)


def _document_chunks(files: list[Path], report: Report) -> Iterator[Piece]:
    import pandas as pd

    from ..schemas.design_files import design_matrix

    def design(file: Path) -> dict[str, Any]:
        try:
            return read_design(file, read_document(file), report)
        except BikeforgeError as error:
            raise BikeforgeError(f"{file}: {error}") from error

    for start in range(0, len(files), PIECE_FILES):
        group = files[start : start + PIECE_FILES]
        piece = pd.DataFrame(map(design, group), pd.RangeIndex(start, start + len(group)))
        piece.insert(0, "id", [file.stem for file in group])
        yield piece, design_matrix(piece, start)


def read_items(paths: list[Path], report: Report) -> Iterator[Item]:
    for path in paths:
        with report.attempt(path):
            if is_document(path):
                yield Item(str(path), path.stem, read_document(path))
            else:
                yield from _rows(path, report)


def _rows(path: Path, report: Report) -> Iterator[Item]:
    """A row is named for its `id` if it has one, or else for its place from 1."""
    import pandas as pd

    from ..schemas.design_files import design_ids, read_design_chunks
    from ..schemas.encoding import from_one_hot

    row, stem = 0, path.absolute().stem.removesuffix(".csv")
    for piece, matrix in read_design_chunks(path, note=report.remark):
        ids = design_ids(piece)
        for design, design_id in zip(from_one_hot(matrix).to_pylist(), ids, strict=True):
            row += 1
            if isinstance(ids, pd.RangeIndex) or pd.isna(design_id) is True:
                design_id = row if isinstance(ids, pd.RangeIndex) else f"row-{row}"
            elif isinstance(design_id, float) and design_id.is_integer():
                design_id = int(design_id)
            name = re.sub(r"[^\w.+-]", "_", str(design_id))[:60]
            yield Item(f"{path}, row {row}", f"{stem}-{name}", design)
