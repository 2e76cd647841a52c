"""A BikeCAD document as the 70 parameters."""

from typing import Any

from ...schemas.errors import BikeforgeError
from ...schemas.parameters import COLOUR_NAMES, PARAMETERS, Parameter
from .keys import GROUP_SWITCHES, PAINT_KEY, TYRE_NAMES
from .measuring import check_frame, measure_frame
from .properties import Document
from .tubes import read_tubes
from .writing import paint_bytes


def xml_to_design(xml: str | bytes) -> dict[str, Any]:
    """The design that a document draws, in whichever way it was measured."""
    return read_design(Document(xml))


def read_design(document: Document) -> dict[str, Any]:
    number, tubes = document.number, read_tubes(document)
    solved = measure_frame(document, tubes) | _paint(document)
    solved |= {
        "ttd": tubes.top.mean_mm,
        "dtd": tubes.down.mean_mm + tubes.down.tail_mm,
        "csd": tubes.chain_stay.mean_mm,
        "ssd": tubes.seat_stay.start_mm,
        "BELTorCHAIN": document.integer("BELTorCHAIN", range(2)) == 1,
    }
    for side, name in TYRE_NAMES.items():
        solved[name] = number(f"Wheel diameter {side}") - number(f"BSD {side}")
    for name, group in GROUP_SWITCHES.items():
        solved[name] = document.flag(group) and name in document and document.flag(name)
    design = {
        p.name: solved[p.name] if p.name in solved else _value(document, p) for p in PARAMETERS
    }
    check_frame(design)
    return design


def _value(document: Document, parameter: Parameter) -> Any:
    name, levels = parameter.name, parameter.levels
    match parameter.kind:
        case "continuous":
            return document.number(name)
        case "boolean":
            return document.flag(name)
        case "integer":
            return document.integer(name)
        case "categorical" if isinstance(levels[0], int):
            return document.integer(name, levels)
    level = document.text(name).upper()
    if level in levels:
        return level
    if "OTHER" in levels:
        return "OTHER"
    raise BikeforgeError(f"{name!r} is {level[:40]!r}, not one of {levels}")


def _paint(document: Document) -> dict[str, float]:
    old_keys = [f"FIRST color {channel}" for channel in ("RED", "GREEN", "BLUE")]
    if PAINT_KEY not in document and old_keys[0] in document:
        return dict(zip(COLOUR_NAMES, map(document.number, old_keys), strict=True))
    channels = list((document.integer(PAINT_KEY) & 0xFFFFFF).to_bytes(3))
    if all(name in document for name in COLOUR_NAMES):
        exact = {name: document.number(name) for name in COLOUR_NAMES}
        if paint_bytes(exact) == channels:  # otherwise the bike has been repainted since
            return exact
    return dict(zip(COLOUR_NAMES, map(float, channels), strict=True))
