"""The container of a `.bcad` file: a Java properties document of flat key and text entries."""

import math
from collections.abc import Container, Mapping
from copy import deepcopy
from functools import lru_cache
from pathlib import Path

from lxml import etree  # pyright: ignore[reportAttributeAccessIssue]

from ...schemas.errors import BikeforgeError
from .keys import DEFAULTS, FRAME_KEYS, OLD_KEYS, PERSONAL_KEYS

MAX_DOCUMENT_BYTES = 8_000_000  # version 20 writes about 0.5 MB
MAX_NUMBER = 1e10
OLDEST_TEMPLATE_VERSION = 15
PROLOG = (
    '<?xml version="1.0" encoding="UTF-8" standalone="no"?>\n'
    '<!DOCTYPE properties SYSTEM "http://java.sun.com/dtd/properties.dtd">'
)


class Document:
    """The entries of a bicycle's document, with typed access that names a bad one."""

    def __init__(self, xml: str | bytes) -> None:
        self.entries = _parse(xml)
        if missing := [key for key in FRAME_KEYS if key not in self.entries]:
            raise BikeforgeError(
                f"not a whole bicycle, perhaps a component preset: it has no {missing[0]!r}"
            )
        for key, old_key in OLD_KEYS.items():
            if old_key in self.entries:
                self.entries.setdefault(key, self.entries[old_key])

    def __contains__(self, key: str) -> bool:
        return bool(self.entries.get(key))

    def text(self, key: str) -> str:
        if text := self.entries.get(key) or DEFAULTS.get(key):
            return text
        raise BikeforgeError(f"no value for {key!r}")

    def number(self, key: str) -> float:
        text = self.text(key)
        try:
            number = float(text)
        except ValueError:
            number = math.nan
        if not math.isfinite(number):
            raise BikeforgeError(f"{key!r} is {text[:40]!r}, not a finite number")
        if abs(number) > MAX_NUMBER:
            raise BikeforgeError(f"{key!r} is {number:g}, over the limit of {MAX_NUMBER:g}")
        return number

    def integer(self, key: str, allowed: Container[int] = range(-(2**31), 2**32)) -> int:
        number = self.number(key)
        if not number.is_integer() or int(number) not in allowed:
            raise BikeforgeError(f"{key!r} is {number:g}, which is not a supported value")
        return int(number)

    def flag(self, key: str) -> bool:
        """As in BikeCAD, only `true` is on: `1` is off."""
        return self.text(key).lower() == "true"


def read_document(path: str | Path) -> bytes:
    """A file's bytes, up to just past the size limit, so that a huge one is refused unread."""
    with Path(path).open("rb") as file:
        return file.read(MAX_DOCUMENT_BYTES + 1)


def write_entries(entries: Mapping[str, str]) -> str:
    root = deepcopy(_empty_entries(tuple(entries)))
    for element, text in zip(root, entries.values(), strict=True):
        element.text = text
    return etree.tostring(root, encoding="unicode", doctype=PROLOG) + "\n"


def complete_document(xml: str | bytes, template_path: str | Path) -> str:
    """The entries of `xml` laid over all those of a template, with the personal ones blank."""
    entries = read_template(template_path) | Document(xml).entries
    return write_entries(entries | {key: "" for key in PERSONAL_KEYS if key in entries})


def read_template(path: str | Path) -> dict[str, str]:
    try:
        return _template_entries(read_document(path))
    except BikeforgeError as error:
        raise BikeforgeError(f"template {path}: {error}") from error


@lru_cache(maxsize=1)
def _template_entries(xml: bytes) -> dict[str, str]:
    template = Document(xml)
    # BikeCAD would read an old document by its old keys, and ignore ours.
    if "Version" in template and template.number("Version") < OLDEST_TEMPLATE_VERSION:
        raise BikeforgeError(
            f"it is of BikeCAD {template.text('Version')}, and a template must be of version "
            f"{OLDEST_TEMPLATE_VERSION} or later"
        )
    return template.entries


@lru_cache(maxsize=8)
def _empty_entries(keys: tuple[str, ...]) -> etree._Element:
    """Copying this tree is several times faster than building it."""
    root = etree.Element("properties")
    root.text = "\n"
    for key in keys:
        etree.SubElement(root, "entry", key=key).tail = "\n"
    return root


def _parse(xml: str | bytes) -> dict[str, str]:
    data = xml.encode() if isinstance(xml, str) else xml
    if len(data) > MAX_DOCUMENT_BYTES:
        raise BikeforgeError(f"larger than the limit of {MAX_DOCUMENT_BYTES // 10**6} MB")
    parser = etree.XMLParser(
        resolve_entities=False, load_dtd=False, no_network=True, remove_comments=True
    )
    try:
        root = etree.fromstring(data.lstrip(), parser)
    except etree.XMLSyntaxError as error:
        cause = " ".join(error.msg.split())
        raise BikeforgeError(f"not XML, or cut short ({cause})") from error
    declarations = root.getroottree().docinfo.internalDTD
    declared = declarations is not None and declarations.entities()
    if declared or next(root.iter(etree.Entity), None) is not None:
        raise BikeforgeError("uses XML entities, which BikeCAD files never do")
    if root.tag != "properties":
        raise BikeforgeError(f"not a BikeCAD document: its root is <{root.tag}>, not <properties>")
    # The last of a repeated key wins, as in Java.
    return {entry.get("key", ""): (entry.text or "").strip() for entry in root.iter("entry")}
