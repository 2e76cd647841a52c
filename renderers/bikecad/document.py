"""Whole `.bcad` files: reading one, and laying a design's short form over one as a template."""

from collections.abc import Mapping
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

from ...schemas.errors import BikeforgeError
from .keys import (
    FIRST_RECENT_VERSION,
    FRAME_KEYS,
    GROUP_SWITCHES,
    MEASURING_MODES,
    PERSONAL_KEYS,
    SEAT_LEADING_EDGE,
    STANDARD_PARTS,
    STRAIGHT_FRAME,
)
from .properties import MAX_DOCUMENT_BYTES, Document, write_entries
from .reading import read_design
from .writing import design_to_xml

type Entries = dict[str, str]

MAX_EDITS = 10  # a design that differs from the template's in more parameters is another bike
TOLERANCE = 1e-3  # mm or degrees: a table may have held the design in single precision
_PLACING_KEYS = {
    *FRAME_KEYS,
    *STRAIGHT_FRAME,
    *(key for key in MEASURING_MODES if not key.endswith("tube type")),
    *(f"FORK{fork}{size}" for fork in range(3) for size in "LR"),
    *(f"{tube} extension2" for tube in ("Head tube upper", "Head tube lower", "Seat tube")),
    *("Stack", "Head tube length textfield", "Lower stack height", "Fork sag"),
}


class Template(NamedTuple):
    entries: Entries
    design: dict[str, Any]  # empty if it cannot be read
    short_form: Entries


def read_document(path: str | Path) -> bytes:
    """A file's bytes, up to just past the size limit, so that a huge one is refused unread."""
    with Path(path).open("rb") as file:
        return file.read(MAX_DOCUMENT_BYTES + 1)


def complete_document(xml: str | bytes, template_path: str | Path) -> str:
    """The entries of `xml` laid over all those of a template, with the personal ones blank.

    A design that was read from the template, and perhaps edited, keeps what the 70 parameters
    cannot hold, such as tapers and its stem. Any other design gets the standard parts.
    """
    template, document = read_template(template_path), Document(xml)
    ours = _explicit(document, template.entries)
    edited = "Version" not in document and _as_an_edit(template, ours)
    entries = edited or template.entries | ours
    return write_entries(entries | {key: "" for key in PERSONAL_KEYS if key in entries})


def read_template(path: str | Path) -> Template:
    try:
        return _template(read_document(path))
    except BikeforgeError as error:
        raise BikeforgeError(f"template {path}: {error}") from error


@lru_cache(maxsize=1)
def _template(xml: bytes) -> Template:
    document = Document(xml)
    if document.is_old:  # BikeCAD would read it by its old keys, and ignore ours
        raise BikeforgeError(
            f"it is of BikeCAD {document.text('Version')}, and a template must be of version "
            f"{FIRST_RECENT_VERSION} or later"
        )
    with suppress(BikeforgeError):
        design = read_design(document)
        short_form = _explicit(Document(design_to_xml(design)), document.entries)
        return Template(document.entries, design, short_form)
    return Template(document.entries, {}, {})


def _explicit(document: Document, template: Entries) -> Entries:
    """A document's entries, and those that it implies where the template may say otherwise."""
    implied = dict(STRAIGHT_FRAME)
    if document.integer("Seat tube type") == 0:
        implied[SEAT_LEADING_EDGE] = repr(document.number("Seat tube diameter") / 2)
    return {key: text for key, text in implied.items() if key in template} | document.entries


def _as_an_edit(template: Template, ours: Entries) -> Entries | None:
    """The template with as few keys replaced as give our design, if that is an edit of its own."""
    design = read_design(Document(ours))
    if len(_differences(design, template.design)) > MAX_EDITS:
        return None
    changed = _differences(ours, template.short_form)
    # These keys show only together with a switch, which in turn wakes the other keys under it.
    if "Down tube rear diameter" in changed:
        changed.add("Down tube type")
    groups = {GROUP_SWITCHES[key] for key in changed & GROUP_SWITCHES.keys()}
    changed |= groups | {key for key, group in GROUP_SWITCHES.items() if group in groups}
    for keys in (changed, changed | _PLACING_KEYS, _PLACING_KEYS | {*ours} - {*STANDARD_PARTS}):
        entries = template.entries | {key: text for key, text in ours.items() if key in keys}
        with suppress(BikeforgeError):
            if not _differences(design, read_design(Document(entries))):
                return entries
    return None


def _differences(first: Mapping[str, Any], second: Mapping[str, Any]) -> set[str]:
    unequal = {key for key, value in first.items() if value != second.get(key)}
    return {key for key in unequal if not _is_close(first[key], second.get(key, ""))}


def _is_close(first: Any, second: Any) -> bool:
    with suppress(ValueError):
        return abs(float(first) - float(second)) <= TOLERANCE
    return False
