"""The side-view widths of a document's tubes. Which keys hold them depends on the tube's type."""

from typing import NamedTuple

from .keys import SEAT_LEADING_EDGE
from .properties import Document


class Tube(NamedTuple):
    """Widths at the rear or lower end, and at the other. An aero tube adds a tail behind them.

    An offset seat tube's axis passes ahead of the bottom bracket, and a down tube's above it.
    """

    start_mm: float
    end_mm: float
    tail_mm: float = 0.0
    offset_mm: float = 0.0

    @property
    def mean_mm(self) -> float:
        return (self.start_mm + self.end_mm) / 2


class Tubes(NamedTuple):
    top: Tube
    down: Tube
    seat: Tube
    head: Tube
    chain_stay: Tube
    seat_stay: Tube


def read_tubes(document: Document) -> Tubes:
    def plain(key: str) -> Tube:
        return tapered(key, key)

    def tapered(start_key: str, end_key: str) -> Tube:
        return Tube(document.number(start_key), document.number(end_key))

    def aero(key: str, chord_key: str, leading_edge_key: str = "") -> Tube:
        """The axis lies the leading edge's depth behind the nose, or else half the diameter."""
        has_edge = leading_edge_key in document
        nose_mm = 2 * document.number(leading_edge_key) if has_edge else document.number(key)
        return Tube(nose_mm, nose_mm, document.number(chord_key) - nose_mm)

    match document.integer("Top tube type", range(2)):
        case 0:
            top = plain("Top tube diameter")
        case _:
            top = tapered("Top tube rear diameter", "Top tube front diameter")
    match document.integer("Down tube type", range(3)):
        case 0:
            chord_key = "Down tube aero diameter"
            down = aero(chord_key, chord_key, "Down tube leading edge")
        case 1:
            down = plain("Down tube diameter")
        case _:
            down = tapered("Down tube rear diameter", "Down tube front diameter")
    match document.integer("Seat tube type", range(3)):
        case 0:
            seat = aero("Seat tube diameter", "Seat tube chord length textfield", SEAT_LEADING_EDGE)
        case 1:
            seat = plain("Seat tube diameter")
        case _:
            seat = tapered("Seat tube rear diameter", "Seat tube front diameter")
    match document.integer("Head tube type", range(4)):
        case 0:
            head = aero("Head tube diameter", "Head tube chord")
            head = head._replace(tail_mm=max(head.tail_mm, 0))
        case 3:
            head = tapered("Head tube D", "Head tube d")
        case _:
            head = plain("Head tube diameter")
    seat = seat._replace(offset_mm=document.number("OFFSET_AT_BB st"))
    down = down._replace(offset_mm=document.number("OFFSET_AT_BB dt"))
    chain_stay = tapered("Chain stay back diameter", "Chain stay vertical diameter")
    seat_stay = tapered("Seat stay bottom diameter", "SEATSTAY_VF")
    return Tubes(top, down, seat, head, chain_stay, seat_stay)
