"""Names the parameters that a document's keys do not settle, or that BikeCAD may not confirm."""

from .properties import Document

_HEAD_TUBE = ("Stack", "Head tube length textfield", "DT Length")
_LOWER_JOINT = ("Head tube lower extension2", "DT Length")
_TOP_JOINTS = ("Head tube upper extension2", "Seat tube extension2", "Seat tube length")


def uncertain_parameters(xml: str | bytes) -> list[str]:
    """The parameters of `xml_to_design(xml)` that may be more than 5 mm from BikeCAD's own."""
    return list(dict.fromkeys(name for names in doubts(Document(xml)).values() for name in names))


def doubts(document: Document) -> dict[str, tuple[str, ...]]:
    """Each doubtful feature, and the parameters that follow from it in this measuring mode."""
    flag, integer = document.flag, document.integer
    to_edges = flag("Display SEATTUBEEXTENSION")
    front_end = integer("Top tube front center measure style")
    from_top_tube = _HEAD_TUBE * (front_end == 0)
    from_gap = ("CS textfield",) * integer("CS measure style", range(2))
    from_seat_tube = from_gap + from_top_tube
    bends = {
        "seat": ("Seat angle", "Seat tube length", *from_seat_tube),
        "top": _TOP_JOINTS * to_edges + from_top_tube,
        "down": _LOWER_JOINT * to_edges,
    }
    found = {
        f"a bent {tube} tube": names
        for tube, names in bends.items()
        if flag(f"{tube.upper()}TUBEISBENT")
    }
    if front_end == 2:
        found["the stem's exact reach"] = _HEAD_TUBE
    # BikeCAD's dimension sheets give these without a sign, so its direction is unconfirmed.
    if document.number("OFFSET_AT_BB st") and from_seat_tube:
        found["the side of the seat tube's offset"] = from_seat_tube
    if document.number("OFFSET_AT_BB dt"):
        found["the side of the down tube's offset"] = _LOWER_JOINT if to_edges else ("DT Length",)
    if integer("Seat tube type") == 0 and from_gap:
        found["the side of the tyre's gap at an aero seat tube"] = from_gap
    if integer("Down tube type") == 0 and to_edges:
        found["an aero down tube's exact joint"] = _LOWER_JOINT + from_top_tube[:2]
    return found
