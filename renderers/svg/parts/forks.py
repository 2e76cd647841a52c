"""The three forks, drawn upright with the front axle at the origin."""

from ..bike import Bike, at
from ..shapes import Shape, area, box, disc, group, polygon, xy
from . import colours

LEG_BEHIND_AXLE_MM = 35.0
LOWER_LEG_MM = 295.0


def fork(bike: Bike) -> Shape:
    blades = (_rigid, _suspension, _time_trial)[bike.design["Fork type"]](bike)
    axle = disc(5, colours.ALLOY)
    return group(blades, axle, name="fork", origin=at(bike.frame.front_axle), turn=bike.steering)


def _rigid(bike: Bike) -> Shape:
    crown = bike.fork_crown
    bend = complex(crown.real, 0.3 * crown.imag)
    front = f"M{xy(crown + 22.5)}Q{xy(bend + 20, 9 + 3j)}"
    back = f"Q{xy(10 - 14j, -9 - 4j)}Q{xy(bend - 22, crown - 22.5)}Z"
    return area(front + back, colours.FORK)


def _suspension(bike: Bike) -> Shape:
    crown, leg_x = bike.fork_crown, -LEG_BEHIND_AXLE_MM
    top_y = crown.imag
    lower_mm = min(LOWER_LEG_MM, 0.8 * top_y)
    back_x, front_x = min(crown.real - 15, leg_x - 18), max(crown.real + 15, leg_x + 18)
    yoke = [(back_x, 0), (front_x, -6), (front_x, -32), (leg_x - 18, -32), (back_x, -22)]
    return group(
        box(leg_x - 15, lower_mm, 30, top_y - lower_mm - 8, colours.STANCHION),
        polygon([complex(x, top_y + y) for x, y in yoke], colours.DARK_ALLOY),
        box(leg_x - 13, top_y - 8, 27, 8, colours.BLACK),
        box(leg_x - 20, -12, 40, lower_mm + 12, colours.FORK),
        area("M-20 -10L0 -10Q12 -8 11 2Q9 11 -20 20Z", colours.FORK),
    )


def _time_trial(bike: Bike) -> Shape:
    """Its blade carries on up the front of the head tube."""
    crown, number = bike.fork_crown, bike.document.number
    head_mm = bike.design["Head tube length textfield"]
    top = crown + (number("Lower stack height") + head_mm + number("Upper stack height")) * 1j
    clear_mm = max(bike.tubes.head[:2]) / 2
    waist = crown * 0.77 + 2
    front = (11 - 6j, crown + clear_mm + 35, top + clear_mm + 35 + 10j)
    back = (top - 22 + 10j, top - 22, top + clear_mm, crown + clear_mm, crown - 20, waist, -11 - 6j)
    return polygon(front + back, colours.FORK)
