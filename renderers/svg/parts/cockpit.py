"""Headset, stem, handlebars and aerobars."""

from ...bikecad.measuring import stem_reach
from ..bike import Bike, at
from ..shapes import NOTHING, Shape, area, box, disc, group, heading, line, polar, tube, xy
from . import colours

# From the middle of the band that holds it to a drop bar.
_LEVER = group(
    area(
        "M60 55Q76 40 72 10Q69 -30 80 -62L99 -86L95 -93Q72 -80 68 -64Q50 -56 55 -36"
        "Q60 -10 42 -2L38 10Z",
        colours.ALLOY,
    ),
    area(
        "M-32 14Q0 20 18 28Q32 34 34 52Q38 72 52 70Q62 68 66 58Q50 40 36 8Q38 -14 18 -28"
        "Q-10 -20 -32 14Z",
        colours.RUBBER,
    ),
    area("M66 58Q66 30 58 6Q48 -6 36 0Q40 30 66 58Z", colours.DARK_ALLOY),
)
_BAR_CLAMP = disc(15, colours.RUBBER)
_HANDLEBARS = (
    group(
        line("M0 0L42 1C112 0 108 -78 42 -116Q22 -128 -32 -138", colours.RUBBER, 30.5),
        _BAR_CLAMP,
        group(_LEVER, name="brake-lever", origin=85),
    ),
    group(
        line("M0 0L-12 17", colours.BLACK, 31), _BAR_CLAMP, disc(17.5, colours.RUBBER, -12 + 17j)
    ),
    group(
        line("M0 0Q10 -8 28 -6L70 1Q115 10 141 66", colours.RUBBER, 30.5),
        _BAR_CLAMP,
        group(_LEVER, name="brake-lever", origin=124 + 25j, turn=polar(1, -86)),
    ),
)
_AEROBARS = group(
    box(-12, 10, 24, 40, colours.CHARCOAL),
    line("M-40 36L190 36Q225 36 245 60L275 98", colours.BLACK, 22.2),
    area("M-70 66L-62 52L12 52L20 66L14 66L8 60L-58 60L-64 66Z", colours.BLACK),
    box(-35, 45, 20, 8, colours.CHARCOAL),
)


def headset(bike: Bike) -> Shape:
    number, colour = bike.document.number, colours.DARK_ALLOY
    lower_mm, upper_mm = number("Lower stack height"), number("Upper stack height")
    bottom_y = -bike.design["Head tube length textfield"] - lower_mm
    lower_wide_mm, upper_wide_mm = (width_mm + 9 for width_mm in bike.tubes.head[:2])
    steerer_mm = number("Collar diameter")
    return group(
        box(-lower_wide_mm / 2, bottom_y, lower_wide_mm, lower_mm, colour, round_mm=5),
        box(-steerer_mm / 2, upper_mm, steerer_mm, number("Headset spacers"), colour),
        tube(upper_mm * 0.5j, upper_mm * 1j, upper_wide_mm - 8, steerer_mm, colour),
        box(-upper_wide_mm / 2, 0, upper_wide_mm, upper_mm * 0.6, colour, round_mm=4),
        name="headset",
        origin=at(bike.frame.head_top),
        turn=bike.steering,
    )


def stem(bike: Bike) -> Shape:
    """All three kinds hold the bar in the same place, which is where the fit is scored."""
    number, colour = bike.document.number, colours.DARK_ALLOY
    base_y = number("Upper stack height") + number("Headset spacers")
    high_mm, wide_mm = number("Collar height"), number("Collar diameter")
    bar = stem_reach(bike.document)
    match bike.design["Stem kind"]:
        case 0:
            root = bar - polar(number("Stem length"), number("Stem angle"))
            arm = tube(root, bar, 30, 30, colour)
            body = group(arm, box(-wide_mm / 2, base_y, wide_mm, high_mm, colour))
        case 1:
            elbow = (base_y + high_mm + 8) * 1j
            arm = tube(elbow - 12 * heading(elbow, bar), bar, 26, 24, colour)
            body = group(box(-12, base_y, 24, high_mm + 8, colour), arm)
        case _:
            bend = (base_y + high_mm + 22) * 1j
            body = line(f"M{xy(base_y * 1j)}C{xy(bend, bend + bar.real / 2, bar)}", colour, 26)
    origin = at(bike.frame.head_top)
    return group(body, disc(19, colour, bar), name="stem", origin=origin, turn=bike.steering)


def handlebar(bike: Bike) -> Shape:
    bar = _HANDLEBARS[bike.design["Handlebar style"]]
    return group(bar, name="handlebar", origin=bike.bar_centre)


def aerobars(bike: Bike) -> Shape:
    if not bike.design["Display AEROBARS"]:
        return NOTHING
    return group(_AEROBARS, name="aerobars", origin=bike.bar_centre)
