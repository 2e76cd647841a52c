"""The 70 parameters of a design, in the order and under the names of Bike-Bench's table."""

from dataclasses import dataclass
from typing import Literal

type Kind = Literal["continuous", "integer", "boolean", "categorical"]
type Value = float | int | bool | str


@dataclass(frozen=True)
class Parameter:
    name: str
    kind: Kind
    description: str
    unit: str = ""
    levels: tuple[int, ...] | tuple[str, ...] = ()

    @property
    def one_hot_names(self) -> tuple[str, ...]:
        return tuple(f"{self.name} OHCLASS: {level}" for level in self.levels)


def _length(name: str, description: str) -> Parameter:
    return Parameter(name, "continuous", description, "mm")


def _angle(name: str, description: str) -> Parameter:
    return Parameter(name, "continuous", description, "deg")


def _flag(name: str, description: str) -> Parameter:
    return Parameter(name, "boolean", description)


def _count(name: str, description: str) -> Parameter:
    return Parameter(name, "integer", description)


def _choice(name: str, levels: tuple[int, ...] | tuple[str, ...], description: str) -> Parameter:
    return Parameter(name, "categorical", description, levels=levels)


_MATERIALS = ("ALUMINIUM", "BAMBOO", "CARBON", "OTHER", "STEEL", "TITANIUM")
_RIM_STYLES = ("DISC", "SPOKED", "TRISPOKE")

PARAMETERS: tuple[Parameter, ...] = (
    _length("CS textfield", "Chain stay: bottom bracket to rear axle"),
    _length("BB textfield", "Drop of the bottom bracket below the rear axle"),
    _length("Stack", "Height of the head tube's top above the bottom bracket"),
    _angle("Head angle", "Slope of the head tube"),
    _length("Head tube length textfield", "Head tube length"),
    _length("Seat stay junction0", "Seat tube's top to the seat stays' centre line"),
    _length("Seat tube length", "Bottom bracket to the seat tube's top"),
    _angle("Seat angle", "Slope of the seat tube"),
    _length("DT Length", "Down tube: bottom bracket to the head tube's axis"),
    _length("FORK0R", "Fork offset: steering axis to front axle"),
    _length("BB diameter", "Outer diameter of the bottom bracket shell"),
    _length("ttd", "Top tube diameter"),
    _length("dtd", "Down tube diameter, as the frame models use it"),
    _length("csd", "Chain stay diameter"),
    _length("ssd", "Seat stay diameter"),
    _length("Chain stay position on BB", "End of the shell to the chain stay's centre line"),
    _length("SSTopZOFFSET", "Sideways offset of the seat stays at the seat tube"),
    _choice("MATERIAL", _MATERIALS, "Frame material"),
    _length("Head tube upper extension2", "Head tube's top to the top tube's centre line"),
    _length("Seat tube extension2", "Seat tube's top to the top tube's centre line"),
    _length("Head tube lower extension2", "Head tube's bottom to the down tube's centre line"),
    _length("SEATSTAYbrdgshift", "Position of the seat stay bridge along the stays"),
    _length("CHAINSTAYbrdgshift", "Position of the chain stay bridge along the stays"),
    _length("SEATSTAYbrdgdia1", "Seat stay bridge diameter"),
    _length("CHAINSTAYbrdgdia1", "Chain stay bridge diameter"),
    _flag("SEATSTAYbrdgCheck", "Has a seat stay bridge"),
    _flag("CHAINSTAYbrdgCheck", "Has a chain stay bridge"),
    _length("Dropout spacing", "Width between the rear dropouts"),
    _length("Wall thickness Bottom Bracket", "Wall of the bottom bracket shell"),
    _length("Wall thickness Top tube", "Wall of the top tube"),
    _length("Wall thickness Head tube", "Wall of the head tube"),
    _length("Wall thickness Down tube", "Wall of the down tube"),
    _length("Wall thickness Chain stay", "Wall of the chain stays"),
    _length("Wall thickness Seat stay", "Wall of the seat stays"),
    _length("Wall thickness Seat tube", "Wall of the seat tube"),
    _length("Wheel diameter front", "Outer diameter of the front tyre"),
    _length("RDBSD", "Rear wheel diameter minus its bead seat diameter"),
    _length("Wheel diameter rear", "Outer diameter of the rear tyre"),
    _length("FDBSD", "Front wheel diameter minus its bead seat diameter"),
    _choice("Fork type", (0, 1, 2), "0 rigid, 1 suspension, 2 time trial"),
    _choice("Stem kind", (0, 1, 2), "0 clamped at the steerer, 1 raised and angled, 2 curved"),
    _flag("Display AEROBARS", "Has aerobars"),
    _choice("Handlebar style", (0, 1, 2), "0 drop, 1 flat, 2 bullhorn"),
    _choice("Head tube type", (0, 1, 2, 3), "0 aero, 1 and 2 round, 3 tapered"),
    _length("BB length", "Width of the bottom bracket shell"),
    _length("Head tube diameter", "Head tube diameter"),
    _length("Wheel cut", "Diameter of the wheel's cut-out in an aero seat tube"),
    _length("Seat tube diameter", "Seat tube diameter"),
    _flag("bottle SEATTUBE0 show", "Has a bottle on the seat tube"),
    _flag("bottle DOWNTUBE0 show", "Has a bottle on the down tube"),
    _flag("Front Fender include", "Has a front fender"),
    _flag("Rear Fender include", "Has a rear fender"),
    _flag("BELTorCHAIN", "True for a chain, false for a belt"),
    _count("Number of cogs", "Rear cogs, minus one"),
    _count("Number of chainrings", "Chainrings, minus one"),
    _flag("Display RACK", "Has a rear rack"),
    Parameter("FIRST color R_RGB", "continuous", "Red of the paint, 0 to 255"),
    Parameter("FIRST color G_RGB", "continuous", "Green of the paint, 0 to 255"),
    Parameter("FIRST color B_RGB", "continuous", "Blue of the paint, 0 to 255"),
    _choice("RIM_STYLE front", _RIM_STYLES, "Front wheel; TRISPOKE is any composite wheel"),
    _choice("RIM_STYLE rear", _RIM_STYLES, "Rear wheel; TRISPOKE is any composite wheel"),
    _count("SPOKES composite front", "Blades of a composite front wheel, minus two"),
    _count("SPOKES composite rear", "Blades of a composite rear wheel, minus two"),
    _length("SBLADEW front", "Blade width of a composite front wheel"),
    _length("SBLADEW rear", "Blade width of a composite rear wheel"),
    _length("Saddle length", "Saddle length"),
    _length("Saddle height", "Straight line from the bottom bracket to the saddle's top"),
    _length("Down tube diameter", "Diameter of a plain round down tube in BikeCAD"),
    _length("Seatpost LENGTH", "Seat post length"),
    _choice("Seat tube type", (0, 1, 2), "0 aero, 1 and 2 round"),
)

BY_NAME: dict[str, Parameter] = {parameter.name: parameter for parameter in PARAMETERS}
NAMES: tuple[str, ...] = tuple(BY_NAME)
COLOUR_NAMES: tuple[str, ...] = tuple(f"FIRST color {channel}_RGB" for channel in "RGB")

# The one-hot table has the 62 numeric parameters first, then these eight groups.
NUMERIC_NAMES: tuple[str, ...] = tuple(p.name for p in PARAMETERS if p.kind != "categorical")
CATEGORICALS: tuple[Parameter, ...] = tuple(
    BY_NAME[name]
    for name in (
        "MATERIAL",
        "Head tube type",
        "RIM_STYLE front",
        "RIM_STYLE rear",
        "Handlebar style",
        "Stem kind",
        "Fork type",
        "Seat tube type",
    )
)
ONE_HOT_NAMES: tuple[str, ...] = NUMERIC_NAMES + tuple(
    name for parameter in CATEGORICALS for name in parameter.one_hot_names
)
