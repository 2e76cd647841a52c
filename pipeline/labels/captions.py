"""A sentence about a design, of things that its picture shows."""

from collections.abc import Callable, Iterator, Mapping
from colorsys import rgb_to_hsv
from typing import Any

from ...schemas.digests import digest
from ...schemas.parameters import COLOUR_NAMES

type Design = Mapping[str, Any]
type Pick = Callable[..., str]

CAPTION_COLUMNS = [
    *COLOUR_NAMES,
    *(f"{name} {side}" for name in ("RIM_STYLE", "SPOKES composite") for side in ("front", "rear")),
    *("Wheel diameter front", "Wheel diameter rear", "RDBSD", "FDBSD"),
    *("Handlebar style", "Display AEROBARS", "Fork type", "BELTorCHAIN", "Display RACK"),
    *("Front Fender include", "Rear Fender include"),
    *("bottle SEATTUBE0 show", "bottle DOWNTUBE0 show"),
]
LEAST_TYPE_PROBABILITY = 0.5  # below it, a caption says only "bike"
SMALL_WHEEL_MM = 540.0  # a 20-inch wheel is about 510
THICK_TYRE_MM = 55.0

_SENTENCES = (
    "{a_coloured_bike} with {features}.",
    "{a_coloured_bike} with {features}, seen from the side.",
    "{a_coloured_bike} that has {features}.",
    "{a_coloured_bike}, fitted with {features}.",
    "A side view of {a_coloured_bike} with {features}.",
    "A drawing of {a_coloured_bike} with {features}.",
    "{a_bike} painted {colour}, with {features}.",
    "This {colour} {bike} has {features}.",
    "{a_bike} with {a_coloured_frame}. It has {features}.",
)
_BARS = (
    ("drop bars", "drop handlebars"),
    ("flat bars", "a flat handlebar"),
    ("bullhorn bars", "bullhorn handlebars"),
)
_NUMBERS = dict(enumerate(("two", "three", "four", "five", "six", "seven", "eight"), start=2))
_GREYS = ((0.16, "black"), (0.38, "dark grey"), (0.64, "grey"), (0.9, "silver"), (1, "white"))
# Up to each hue in degrees: the name of a full colour, a dark one, a pale one and a dull one.
_HUES = (
    (12, "red", "dark red", "pink", "dusty red"),
    (22, "red-orange", "brown", "salmon pink", "brown"),
    (42, "orange", "brown", "peach", "tan"),
    (52, "golden yellow", "olive", "cream", "khaki"),
    (68, "yellow", "olive", "pale yellow", "khaki"),
    (100, "lime green", "olive green", "pale green", "sage green"),
    (150, "green", "dark green", "pale green", "sage green"),
    (170, "mint green", "dark green", "mint green", "sea green"),
    (188, "turquoise", "teal", "pale turquoise", "teal"),
    (208, "sky blue", "dark blue", "pale blue", "steel blue"),
    (232, "blue", "navy blue", "light blue", "slate blue"),
    (252, "blue", "navy blue", "lavender", "slate blue"),
    (288, "purple", "dark purple", "lavender", "purple"),
    (316, "magenta", "purple", "pink", "mauve"),
    (342, "hot pink", "burgundy", "pink", "mauve"),
    (360, "red", "dark red", "pink", "dusty red"),
)


def caption(seed: int | str, design: Design, bike_type: str, probability: float) -> str:
    """`design` has `CAPTION_COLUMNS`. The seed chooses the wording."""
    dice = int(digest(["caption", seed]), 16)

    def pick(*options: str) -> str:
        nonlocal dice
        dice, choice = divmod(dice, len(options))
        return options[choice]

    bike = pick("bike", "bicycle")
    if bike_type != "other" and probability >= LEAST_TYPE_PROBABILITY:
        bike = f"{bike_type} {bike}"
    colour = colour_name(*(design[name] for name in COLOUR_NAMES))
    features = [*_parts(design, pick), *_wheels(design, pick), *_fittings(design, pick)]
    if len(features) > 2 and "spoked wheels" in features:  # goes without saying
        features.remove("spoked wheels")
    sentence = pick(*_SENTENCES).format(
        bike=bike,
        colour=colour,
        a_bike=_one(bike),
        a_coloured_bike=_one(f"{colour} {bike}"),
        a_coloured_frame=_one(f"{colour} frame"),
        features=f"{', '.join(features[:-1])} and {features[-1]}",
    )
    return sentence[0].upper() + sentence[1:]


def colour_name(*red_green_blue: float) -> str:
    hue, saturation, value = rgb_to_hsv(*(min(255, max(0, part)) / 255 for part in red_green_blue))
    if saturation * value < 0.11 or value < 0.16:
        return next(name for most, name in _GREYS if value * (1 - saturation / 2) <= most)
    full, dark, pale, dull = next(names for most, *names in _HUES if hue * 360 <= most)
    if value < 0.58 and (saturation > 0.45 or value < 0.4):
        return dark
    if saturation < 0.5:
        return pale if value > 0.78 else dull
    return dark if value <= 0.78 and dark in ("brown", "olive", "teal") else full


def _wheels(design: Design, pick: Pick) -> Iterator[str]:
    front, rear = (_wheel_kind(design, side) for side in ("front", "rear"))
    small = max(design["Wheel diameter front"], design["Wheel diameter rear"]) < SMALL_WHEEL_MM
    size = "small " if small else ""
    if front == rear:
        yield f"{size}{front} wheels"
    else:
        for kind, side in ((front, "front"), (rear, pick("rear", "back"))):
            if kind != "spoked":
                yield _one(f"{size}{kind} {side} wheel")
    if min(design["FDBSD"], design["RDBSD"]) / 2 >= THICK_TYRE_MM:
        yield pick("thick tyres", "chunky tyres")


def _wheel_kind(design: Design, side: str) -> str:
    match design[f"RIM_STYLE {side}"]:
        case "DISC":
            return "solid disc"
        case "TRISPOKE":
            blades = _NUMBERS.get(design[f"SPOKES composite {side}"] + 2)
            return f"{blades}-spoke" if blades else "composite"
        case _:
            return "spoked"


def _parts(design: Design, pick: Pick) -> Iterator[str]:
    yield pick(*_BARS[design["Handlebar style"]])
    if design["Display AEROBARS"]:
        yield pick("aerobars", "aero extensions")
    if design["Fork type"] == 1:
        yield pick("a suspension fork", "front suspension")
    if design["Fork type"] == 2:
        yield pick("an aero fork", "a bladed fork")
    if not design["BELTorCHAIN"]:
        yield "a belt drive"


def _fittings(design: Design, pick: Pick) -> Iterator[str]:
    fender = pick("fender", "mudguard")
    if sides := [side for side in ("Front", "Rear") if design[f"{side} Fender include"]]:
        yield f"{fender}s" if len(sides) == 2 else f"a {sides[0].lower()} {fender}"
    if design["Display RACK"]:
        yield pick("a rear rack", "a luggage rack")
    if bottles := design["bottle SEATTUBE0 show"] + design["bottle DOWNTUBE0 show"]:
        yield "two water bottles" if bottles == 2 else "a water bottle"


def _one(thing: str) -> str:
    return f"{'an' if thing[0] in 'aeiou' else 'a'} {thing}"
