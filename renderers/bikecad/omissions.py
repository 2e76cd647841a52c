"""Names what a real file holds that our picture, or the 70 parameters, leave out."""

import re

from ...schemas.parameters import NAMES
from .doubts import doubts
from .keys import DEFAULTS, LATER_PARTS, STANDARD_PARTS
from .properties import Document
from .tubes import read_tubes

# A feature, the key that shows it, and that key's value on the bike that we draw.
_FEATURES = (
    ("seat stays that do not join the seat tube", "Seat stay mount location", "0"),
    ("wishbone seat stays", "Seat stay wishbone", "false"),
    ("wishbone chain stays", "Chain stay wishbone", "false"),
    ("a cargo bike's frame", "Bakfiets", "false"),
    ("curved seat stays", "Seat stay Curv Check", "false"),
    *(("bent stays", f"{stay}SIDEISBENT", "false") for stay in ("CS", "SS")),
    ("a dual-crown fork", "DUAL_CROWN", "false"),
    ("straight fork blades", "Fork straight blade", "false"),
    ("a paint scheme", "Paint scheme", "solid"),
    ("an aero seat post", "Seatpost AERO", "false"),
    ("a seat mast", "Seatpost MAST", "false"),
    ("a dropper post", "DROPPER", "false"),
    ("the seat post's setback", "Seatpost setback", "21"),
    ("the saddle's tilt", "Saddle angle", "0"),
    ("the saddle's shape", "SADDLETIPtoMIDDLE", "165"),
    ("the bar's shape", "Mountain bar rise", "10"),
    ("rim brakes", "FRONTBRAKE_INCLUDE", "false"),
    ("rim brakes", "REARBRAKE_INCLUDE", "false"),
    ("a gearbox", "USEgearbox", "false"),
    ("a battery", "USEbattery", "false"),
    ("a front rack", "FRONTRack include", "false"),
    ("a front rack", "LowRider include", "false"),
    ("a chain guard", "Display CHAINGUARD", "false"),
    ("its rider", "Display RIDER", "false"),
    *(
        (f"the absence of {part}", key, "true")
        for part, key in (
            ("a top tube", "TT is displayed"),
            ("a down tube", "DT is displayed"),
            ("brake levers", "Display Brake levers"),
            ("cranks", "Display CRANKS"),
            ("pedals", "Display PEDALS"),
            ("a chain", "Display CHAIN"),
            ("a saddle", "Display SADDLE"),
            ("a fork", "Display FORK"),
            ("a handlebar", "Display HANDLEBAR"),
        )
    ),
    *(
        ("the colours of parts", f"{part} color sRGB", argb)
        for part, argb in (
            ("FORK", "-16119286"),
            ("SADDLE", "-16777216"),
            ("TIRES", "-15132391"),
            ("RIMS", "-12566464"),
        )
    ),
    *(
        ("the colours of parts", f"{part} color RED", red)  # version 7
        for part, red in (("FORK", "10"), ("SADDLE", "0"), ("TIRES", "25"), ("RIMS", "64"))
    ),
)
_SWITCH_FAMILIES = {
    "decals": re.compile(r"DECAL_[A-Z]+\d"),
    "further bottles": re.compile(r"bottle (?!(SEAT|DOWN)TUBE0 ).* show|Show waterbottle 3"),
}


def not_drawn(document: Document) -> list[str]:
    """What BikeCAD's picture of a document has and ours lacks, or may place differently."""
    found = [
        f"{cause} (uncertain: {'; '.join(names)})" if names else cause
        for cause, names in doubts(document).items()
    ]
    found += [name for name, key, usual in _FEATURES if _differs(document, key, usual)]
    switched_on = [key for key, text in document.entries.items() if text.lower() == "true"]
    found += [
        name for name, keys in _SWITCH_FAMILIES.items() if any(map(keys.fullmatch, switched_on))
    ]
    return list(dict.fromkeys(found))


def not_in_parameters(document: Document) -> list[str]:
    """What a row of the 70 parameters loses: all that is not drawn, and the sizes of parts."""
    tubes = read_tubes(document)
    found = not_drawn(document)
    for name, tube in (
        ("top tube", tubes.top),
        ("down tube", tubes.down),
        ("chain stay", tubes.chain_stay),
        ("seat stay", tubes.seat_stay),
    ):
        if tube.start_mm != tube.end_mm:
            found.append(f"the {name}'s taper")
    for name, drawn_mm in (("seat", tubes.seat.end_mm), ("head", tubes.head.start_mm)):
        if drawn_mm != document.number(f"{name.title()} tube diameter"):
            found.append(f"the shaped {name} tube's widths")
    for name, tube in (("seat", tubes.seat), ("down", tubes.down)):
        if tube.offset_mm:
            found.append(f"the {name} tube's offset of {tube.offset_mm:g} mm")
    found += [
        f"the absence of {'disc brakes' if 'ROTOR' in key else 'a derailleur'}"
        for key in LATER_PARTS
        if not document.flag(key)
    ]
    if document.integer("Down tube type") == 0:
        found.append("an aero down tube")
    for key, usual in STANDARD_PARTS.items():
        if _differs(document, key, usual) and not _is_unused_sprocket(document, key):
            found.append(re.sub(r" (front|rear|\d+)$", "", key).lower())
    return list(dict.fromkeys(found))


def assumed(document: Document) -> list[str]:
    """The parameters that a document has no key for, and that take a standard value."""
    return [name for name in NAMES if name in DEFAULTS and name not in document]


def _is_unused_sprocket(document: Document, key: str) -> bool:
    sprocket = re.fullmatch(r"Teeth on (\w+) (\d+)", key)
    return bool(sprocket and int(sprocket[2]) > document.integer(f"Number of {sprocket[1]}s"))


def _differs(document: Document, key: str, usual: str) -> bool:
    return key in document and document.text(key).lower().removesuffix(".0") != usual.removesuffix(
        ".0"
    )
