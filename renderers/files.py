"""Draws and converts users' files. One that fails is reported, and the rest carry on."""

from collections.abc import Callable, Iterable, Iterator
from itertools import chain, islice
from pathlib import Path
from typing import TYPE_CHECKING

from ..geometry.rider import Rider
from ..schemas.errors import BikeforgeError
from ..schemas.outputs import OutputFolder, check_output, write_file
from .bikecad.document import Document, complete_document, read_document, read_template
from .bikecad.omissions import not_drawn
from .bikecad.writing import design_to_xml
from .inputs import Item, Report, design_chunks, expand, is_document, read_design, read_items
from .raster.rasterisers import DEFAULT_RASTERISER, svg_to_png
from .svg.drawing import DEFAULT_SIZE, check_size, xml_to_svg

if TYPE_CHECKING:
    import pyarrow as pa

    from ..schemas.design_columns import Matrix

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
    if rider:
        rider.check()

    def picture(item: Item) -> bytes:
        xml = item.content if isinstance(item.content, bytes) else design_to_xml(item.content)
        svg = xml_to_svg(xml, size, rider)
        if isinstance(xml, bytes):
            report.note(item.source, "not drawn", not_drawn(Document(xml)))
        return svg.encode() if chosen == "svg" else svg_to_png(svg, rasteriser)

    _write_each(_inputs(paths), to, chosen, picture, report)
    return report


def convert_files(
    paths: Iterable[str | Path],
    to: str | Path,
    *,
    template: str | Path | None = None,
    sources: str | Path = "public",
    rules: str = "corrected",
    mixed: bool = False,
    report: Report | None = None,
) -> Report:
    """Convert `.bcad` files and tables to one table, or to a `.bcad` file for each design.

    Those are laid over `template`, or else the public template, which is taken from `sources`.
    Under the leaderboard's `rules` a table has just its 83 columns, or if `mixed` its 64.
    """
    from ..schemas.tables.writing import WRITTEN_SUFFIXES

    inputs, to, report = _inputs(paths), Path(to), report or Report()
    table_formats = tuple(suffix.lstrip(".") for suffix in WRITTEN_SUFFIXES)
    if _format_of(to, ("bcad", *table_formats)) in table_formats:
        check_output(to, [*inputs, template])
        _write_table(inputs, to, report, rules, mixed)
        return report
    if rules != "corrected":
        raise BikeforgeError(f"Designs for the {rules} rules are a table, such as {to.stem}.csv.")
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


def _inputs(paths: Iterable[str | Path]) -> list[Path]:
    inputs = expand(paths)
    if inputs and not any(path.exists() for path in inputs):
        raise BikeforgeError(f"{inputs[0]} does not exist.")
    return inputs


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
    if to.suffix.lower() == f".{suffix}" and not to.is_dir():
        check_output(to, [*inputs, *keep])
        first = [*islice(read_items(inputs, report), 2)]
        if len(first) > 1:
            raise BikeforgeError(f"{to} holds one bike, and there are more: give a folder")
        for item in first:
            with report.attempt(item.source):
                write_file(to, make(item))
                report.written += 1
        return
    folder = OutputFolder(to, [*inputs, *keep])
    names = (name for _, name in _named(read_items(inputs, Report()), suffix))
    folder.check(names if to.exists() else islice(names, 1))
    for item, name in _named(read_items(inputs, report), suffix):
        with report.attempt(item.source):
            folder.write(name, make(item))
            report.written += 1


def _named(items: Iterable[Item], suffix: str) -> Iterator[tuple[Item, str]]:
    """Inputs with the same name are numbered, so that none replaces another."""
    copies: dict[str, int] = {}
    for item in items:
        stem, key = item.stem, item.stem.casefold()
        while stem.casefold() in copies:
            copies[key] += 1
            stem = f"{item.stem}_{copies[key]}"
        copies[stem.casefold()] = 1
        yield item, f"{stem}.{suffix}"


def _write_table(inputs: list[Path], to: Path, report: Report, rules: str, mixed: bool) -> None:
    import pandas as pd
    import pyarrow as pa

    from ..schemas.design_columns import condition_labels
    from ..schemas.design_files import CORRECTED, converted, other_columns
    from ..schemas.encoding import decode, from_one_hot
    from ..schemas.revised import decode_revised
    from ..schemas.revised.tables import revised_table, submission_table
    from ..schemas.tables.writing import write_chunks

    is_ours, is_array = rules == CORRECTED.rules, to.suffix.lower() == ".npy"

    def rows(others: pa.Table, matrix: Matrix) -> pa.Table | pd.DataFrame:
        is_first, report.written = not report.written, report.written + len(matrix)
        if is_array or not (is_ours or mixed):
            report.note(to, "columns left out", others.column_names if is_first else [])
            labels = condition_labels(others)
            return pd.DataFrame(decode(matrix)) if is_ours else submission_table(matrix, labels)
        if not is_ours and is_first and (decode_revised(matrix) != matrix).any():
            report.note(to, "rounded", ["fractional flags, counts or categories"])
        designs = from_one_hot(matrix) if is_ours else pa.table(revised_table(matrix, mixed=True))
        fields = [*others.schema, *designs.schema]
        return pa.table([*others.columns, *designs.columns], schema=pa.schema(fields))

    if len(inputs) == 1 and not is_document(inputs[0]):
        chunks = ((other_columns(it), m) for it, m in design_chunks(inputs[0], report, rules))
    else:
        chunks = converted(_chunks_by_file(inputs, report), rules, to, report.remark)
    if first := [*islice(chunks, 1)]:
        write_chunks((rows(*chunk) for chunk in chain(first, chunks)), to)


def _chunks_by_file(inputs: list[Path], report: Report) -> Iterator[tuple[pa.Table, Matrix]]:
    """A column that names each good file and any tables' ids, with its designs."""
    import numpy as np
    import pyarrow as pa

    from ..schemas.design_columns import column_key
    from ..schemas.design_files import design_matrix, other_columns

    def id_names(others: pa.Table) -> list[str]:
        return [name for name in others.column_names if column_key(name) == "id"][:1]

    has_ids = False
    for path in inputs:
        with Report().attempt(path):
            if not has_ids and not is_document(path):
                has_ids = bool(id_names(other_columns(next(design_chunks(path, rules=None))[0])))
    for path in inputs:
        with report.attempt(path):
            if is_document(path):
                designs = design_matrix(read_design(path, read_document(path), report))
                others = pa.table({"id": [path.stem]})
            else:
                pieces, matrices = zip(*design_chunks(path, report, None), strict=True)
                others = pa.concat_tables(map(other_columns, pieces))
                designs = np.concatenate(matrices)
            names = id_names(others)
            report.note(path, "columns left out", others.drop_columns(names).column_names)
            labels = {"file": [str(path)] * len(designs)}
            ids = (others[names[0]] if names else pa.nulls(len(designs))).cast(pa.string())
            yield pa.table(labels | {"id": ids} if has_ids else labels), designs
