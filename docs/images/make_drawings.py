"""Remakes gallery.png and bikes.png: python docs/images/make_drawings.py"""

import math
from pathlib import Path

from bikeforge.geometry.rider import Rider
from bikeforge.models.generator import Generator
from bikeforge.models.store import SHIPPED_MODELS
from bikeforge.renderers import (
    contact_sheet,
    design_to_xml,
    read_document,
    svg_to_png,
    xml_to_design,
    xml_to_svg,
)
from bikeforge.renderers.bikecad.writing import Design, paint_bytes

HERE = Path(__file__).parent
OPTIONS: dict[str, Design] = {
    "Rigid fork, drop bar, stem 0, round tubes": {},
    "Suspension fork, flat bar, wide tyres": {
        "Fork type": 1,
        "Handlebar style": 1,
        "Stack": 640.0,
        "Head tube length textfield": 110.0,
        "Head angle": 68.0,
        "DT Length": 720.0,
        "CS textfield": 440.0,
        "Seat tube length": 440.0,
        **dict.fromkeys(("Wheel diameter front", "Wheel diameter rear"), 736.0),
        **dict.fromkeys(("FDBSD", "RDBSD"), 114.0),
    },
    "Time-trial fork, bullhorn": {"Fork type": 2, "Handlebar style": 2},
    "Aerobars": {"Display AEROBARS": True},
    "Stem 1": {"Stem kind": 1, "Handlebar style": 1},
    "Stem 2": {"Stem kind": 2, "Handlebar style": 1},
    "Aero head tube and seat tube": {"Head tube type": 0, "Seat tube type": 0},
    "Tapered head tube and seat tube": {
        "Head tube type": 3,
        "Seat tube type": 2,
        "Head tube diameter": 56.0,
        "Seat tube diameter": 42.0,
    },
    "Disc wheel, three blades": {"RIM_STYLE rear": "DISC", "RIM_STYLE front": "TRISPOKE"},
    "Six narrow blades, two wide": {
        "RIM_STYLE rear": "TRISPOKE",
        "RIM_STYLE front": "TRISPOKE",
        "SPOKES composite rear": 4,
        "SPOKES composite front": 0,
        "SBLADEW rear": 35.0,
        "SBLADEW front": 120.0,
    },
    "Belt, one cog, one ring": {
        "BELTorCHAIN": False,
        "Number of cogs": 0,
        "Number of chainrings": 0,
    },
    "Twelve cogs, three rings": {"Number of cogs": 11, "Number of chainrings": 2},
    "Bottles": {"bottle SEATTUBE0 show": True, "bottle DOWNTUBE0 show": True},
    "Fenders, rack": dict.fromkeys(
        ("Front Fender include", "Rear Fender include", "Display RACK"), True
    ),
    "White paint": {f"FIRST color {channel}_RGB": 255.0 for channel in "RGB"},
}
# The strip shows, of each kind of generated bike, the one whose paint is nearest to this.
KINDS: dict[tuple[int, int, int], Design] = {
    (210, 20, 20): {"Handlebar style": 0, "Rear Fender include": False, "Stem kind": 0},
    (40, 170, 40): {"Fork type": 1, "RIM_STYLE front": "SPOKED", "Rear Fender include": False},
    (130, 0, 170): {"RIM_STYLE rear": "DISC", "Handlebar style": 2, "Rear Fender include": False},
    (0, 100, 200): {"Display RACK": True, "Rear Fender include": True, "Handlebar style": 0},
    (255, 102, 0): {"RIM_STYLE front": "TRISPOKE", "Rear Fender include": False},
}


def png(design: Design, rider: Rider | None = None) -> bytes:
    return svg_to_png(xml_to_svg(design_to_xml(design), rider=rider))


def gallery() -> None:
    example = xml_to_design(read_document(HERE.parent / "example.bcad"))
    pngs = [png({**example, **change}) for change in OPTIONS.values()] + [png(example, Rider())]
    sheet = contact_sheet(pngs, 4, [*OPTIONS, "Rider"], cell_width_px=330)
    sheet.save(HERE / "gallery.png", optimize=True)


def strip() -> None:
    designs = Generator.load(SHIPPED_MODELS / "generator").designs(0, 0, 5000)[0].to_pylist()
    pngs = []
    for paint, kind in KINDS.items():
        matches = [design for design in designs if kind.items() <= design.items()]
        distances = [math.dist(paint, paint_bytes(design)) for design in matches]
        pngs.append(png(matches[distances.index(min(distances))]))
    contact_sheet(pngs, len(pngs), cell_width_px=300).save(HERE / "bikes.png", optimize=True)


if __name__ == "__main__":
    gallery()
    strip()
