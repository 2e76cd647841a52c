"""Draws and converts users' files. One that fails is reported, and the rest carry on."""

from collections.abc import Callable, Iterable, Iterator
from itertools import chain, islice
from pathlib import Path
from typing import TYPE_CHECKING

from ..geometry.rider import Rider
from ..schemas.errors import BikeforgeError
from ..schemas.outputs import draft_of
from .bikecad.document import Document, complete_document, read_document, read_template
from .bikecad.omissions import not_drawn
from .bikecad.writing import design_to_xml
from .inputs import Item, Report, expand, is_document, read_design, read_items
from .raster.rasterisers import DEFAULT_RASTERISER, svg_to_png
from .svg.drawing import DEFAULT_SIZE, check_size, xml_to_svg

if TYPE_CHECKING:
    import pyarrow as pa

PICTURE_FORMATS = ("png", "svg")


def render_files(
    paths: Iterable[str | Path],
    to: str | Path,
    *,
    picture_format: str | None = None,
    size: tuple[int, int] = DEFAULT_SIZE,
    rider: Rider | None = None,
    rasteriser: str = DEFAULT_RASTERISER,
    report: Report | None = None,
) -> Report:
    """Draw `.bcad` files and tables: one bike to a `.png` or `.svg`, or any number to a folder."""
    to, report = Path(to), report or Report()
    named_format = _format_of(to, PICTURE_FORMATS)
    chosen = picture_format or named_format or "png"
    if chosen not in PICTURE_FORMATS or named_format not in (None, chosen):
        raise BikeforgeError(f"cannot write {chosen} to {to}")
    check_size(size)

    def picture(item: Item) -> bytes:
        xml = item.content if isinstance(item.content, bytes) else design_to_xml(item.content)
        svg = xml_to_svg(xml, size, rider)
        if isinstance(xml, bytes):
            report.note(item.source, "not drawn", not_drawn(Document(xml)))
        return svg.encode() if chosen == "svg" else svg_to_png(svg, rasteriser)

    _write_each(expand(paths), to, chosen, picture, report)
    return report


def convert_files(
    paths: Iterable[str | Path],
    to: str | Path,
    *,
    template: str | Path | None = None,
    sources: str | Path = "public",
    report: Report | None = None,
) -> Report:
    """Convert `.bcad` files and tables to one table, or to a `.bcad` file for each design.

    Those are laid over `template`, or else the public template, which is taken from `sources`.
    """
    from ..schemas.tables.reading import TABLE_SUFFIXES

    inputs, to, report = expand(paths), Path(to), report or Report()
    table_formats = tuple(suffix.lstrip(".") for suffix in TABLE_SUFFIXES)
    if _format_of(to, ("bcad", *table_formats)) in table_formats:
        _write_table(inputs, to, report)
        return report
    template = Path(template) if template else _public_template(sources)
    read_template(template)  # so that a bad one fails once, not for every design

    def document(item: Item) -> bytes:
        content = item.content
        design = (
            read_design(item.source, content, report) if isinstance(content, bytes) else content
        )
        return complete_document(design_to_xml(design), template).encode()

    _write_each(inputs, to, "bcad", document, report, keep=[template])
    return report


def _public_template(sources: str | Path) -> Path:
    from ..schemas.sources import template_file

    try:
        return template_file(sources)
    except BikeforgeError as error:
        raise BikeforgeError(
            f"A complete .bcad file needs a template. {error} Any bike saved by BikeCAD 15 or "
            "later will also do, with --template."
        ) from error


def _format_of(to: Path, formats: tuple[str, ...]) -> str | None:
    """The format that a file's name asks for; None for a folder."""
    suffix = to.suffix.lower().lstrip(".")
    if to.is_dir() or not suffix.isalpha():
        return None
    if suffix not in formats:
        raise BikeforgeError(f"cannot write {to}: give a folder, or one of .{', .'.join(formats)}")
    return suffix


def _write_each(
    inputs: list[Path],
    to: Path,
    suffix: str,
    make: Callable[[Item], bytes],
    report: Report,
    keep: Iterable[Path] = (),
) -> None:
    protected = {path.resolve() for path in (*inputs, *keep)}
    items = read_items(inputs, report)
    if to.suffix.lower() == f".{suffix}" and not to.is_dir():
        first = [*islice(items, 2)]
        if len(first) > 1:
            raise BikeforgeError(f"{to} holds one bike, and there are more: give a folder")
        targets = [(item, to) for item in first]
    else:
        to.mkdir(parents=True, exist_ok=True)
        targets = _in_folder(items, to, suffix)
    for item, path in targets:
        with report.attempt(item.source):
            if path.resolve() in protected:
                raise BikeforgeError(f"{path} is an input, and would be overwritten")
            _write_whole(path, make(item))
            report.written += 1


def _in_folder(items: Iterable[Item], folder: Path, suffix: str) -> Iterator[tuple[Item, Path]]:
    """Inputs with the same name are numbered, so that none replaces another."""
    copies: dict[str, int] = {}
    for item in items:
        stem, key = item.stem, item.stem.casefold()
        while stem.casefold() in copies:
            copies[key] += 1
            stem = f"{item.stem}_{copies[key]}"
        copies[stem.casefold()] = 1
        yield item, folder / f"{stem}.{suffix}"


def _write_whole(path: Path, content: bytes) -> None:
    with draft_of(path) as draft:
        draft.write_bytes(content)


def _write_table(inputs: list[Path], to: Path, report: Report) -> None:
    import pandas as pd
    import pyarrow as pa

    from ..schemas.encoding import to_one_hot
    from ..schemas.tables.writing import write_chunks

    if to.resolve() in {path.resolve() for path in inputs}:
        raise BikeforgeError(f"{to} is an input, and would be overwritten")

    def rows(designs: pa.Table, others: pa.Table) -> pa.Table | pd.DataFrame:
        report.written += len(designs)
        if to.suffix.lower() == ".npy":
            return pd.DataFrame(to_one_hot(designs))
        fields = [*others.schema, *designs.schema]
        return pa.table([*others.columns, *designs.columns], schema=pa.schema(fields))

    one_table = len(inputs) == 1 and not is_document(inputs[0])
    chunks = _table_chunks(inputs[0]) if one_table else _chunks_by_file(inputs, report)
    if first := [*islice(chunks, 1)]:
        write_chunks((rows(*chunk) for chunk in chain(first, chunks)), to)


def _chunks_by_file(inputs: list[Path], report: Report) -> Iterator[tuple[pa.Table, pa.Table]]:
    """The designs of each good file, with a column that names it."""
    import pyarrow as pa

    from ..schemas.encoding import DESIGN_SCHEMA

    for path in inputs:
        with report.attempt(path):
            if is_document(path):
                design = read_design(path, read_document(path), report)
                designs = pa.Table.from_pylist([design], DESIGN_SCHEMA)
            else:
                pieces, others = zip(*_table_chunks(path), strict=True)
                report.note(path, "columns left out", others[0].column_names)
                designs = pa.concat_tables(pieces)
            yield designs, pa.table({"file": [str(path)] * len(designs)})


def _table_chunks(path: Path) -> Iterator[tuple[pa.Table, pa.Table]]:
    from ..schemas.design_files import other_columns, read_design_chunks
    from ..schemas.encoding import from_one_hot

    return ((from_one_hot(m), other_columns(piece)) for piece, m in read_design_chunks(path))
