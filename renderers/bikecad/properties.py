"""The container of a `.bcad` file: a Java properties document of flat key and text entries."""

import html
import math
from collections.abc import Container, Mapping
from functools import lru_cache
from xml.etree import ElementTree
from xml.parsers import expat

from ...schemas.errors import BikeforgeError
from .keys import DEFAULTS, FIRST_RECENT_VERSION, FRAME_KEYS, LATER_PARTS, OLD_KEYS

MAX_DOCUMENT_BYTES = 8_000_000  # version 20 writes about 0.5 MB
MAX_NUMBER = 1e10
PROLOG = (
    '<?xml version="1.0" encoding="UTF-8" standalone="no"?>\n'
    '<!DOCTYPE properties SYSTEM "http://java.sun.com/dtd/properties.dtd">'
)


class Document:
    """The entries of a bicycle's document, with typed access that names a bad one."""

    def __init__(self, xml: str | bytes | dict[str, str]) -> None:
        self.entries = dict(xml) if isinstance(xml, dict) else _parse(xml)
        if missing := [key for key in FRAME_KEYS if key not in self.entries]:
            raise BikeforgeError(
                f"not a whole bicycle, perhaps a component preset: it has no {missing[0]!r}"
            )
        for key, old_key in OLD_KEYS.items():
            if old_key in self.entries:
                self.entries.setdefault(key, self.entries[old_key])
        version = self.entries.get("Version", "").partition(".")[0]
        self.is_old = version in map(str, range(FIRST_RECENT_VERSION))
        if self.is_old:
            self.entries = dict.fromkeys(LATER_PARTS, "false") | self.entries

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


def write_entries(entries: Mapping[str, str]) -> str:
    lines = [f"{_opening(key)}{_escaped(text)}</entry>\n" for key, text in entries.items()]
    return f"{PROLOG}\n<properties>\n{''.join(lines)}</properties>\n"


@lru_cache(maxsize=2**14)
def _opening(key: str) -> str:
    return f'<entry key="{html.escape(key)}">'


def _escaped(text: str) -> str:
    return html.escape(text, quote=False).replace("\r", "&#13;")


def _parse(xml: str | bytes) -> dict[str, str]:
    data = xml.encode() if isinstance(xml, str) else xml
    if len(data) > MAX_DOCUMENT_BYTES:
        raise BikeforgeError(f"larger than the limit of {MAX_DOCUMENT_BYTES // 10**6} MB")
    data = data.lstrip()
    # ElementTree would expand entities and has no hook to stop it, so expat looks first.
    guard = expat.ParserCreate()
    guard.EntityDeclHandler = guard.SkippedEntityHandler = _refuse_entities
    try:
        guard.Parse(data, True)
        root = ElementTree.fromstring(data)
    except (expat.ExpatError, ElementTree.ParseError, LookupError, ValueError) as error:
        if isinstance(error, BikeforgeError):
            raise
        raise BikeforgeError(f"not XML, or cut short ({error})") from error
    if root.tag != "properties":
        raise BikeforgeError(f"not a BikeCAD document: its root is <{root.tag}>, not <properties>")
    # The last of a repeated key wins, as in Java.
    return {entry.get("key", ""): (entry.text or "").strip() for entry in root.iter("entry")}


def _refuse_entities(*_: object) -> None:
    raise BikeforgeError("uses XML entities, which BikeCAD files never do")
