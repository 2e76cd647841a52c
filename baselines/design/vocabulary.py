"""The kinds of bike and the parts that a brief can name, and what each means in parameters."""

from dataclasses import dataclass, field
from typing import Any

type Settings = dict[str, Any]
"""For some parameters, a value or the least and the most."""


@dataclass(frozen=True)
class Kind:
    words: str  # a regular expression
    cues: str  # for CLIP, when no words match
    styles: tuple[str, ...]  # the style model's types that it starts from
    use_case: str
    settings: Settings


@dataclass(frozen=True)
class Part:
    words: str
    wanted: Settings
    refused: Settings = field(default_factory=dict)


def _wheels(diameter_mm: tuple[float, float], tyres_mm: tuple[float, float]) -> Settings:
    diameters: Settings = dict.fromkeys(
        ("Wheel diameter front", "Wheel diameter rear"), diameter_mm
    )
    return diameters | dict.fromkeys(("FDBSD", "RDBSD"), tyres_mm)


def _rims(style: str) -> Settings:
    return {"RIM_STYLE front": style, "RIM_STYLE rear": style}


def _flags(words: str, *names: str) -> Part:
    return Part(words, dict.fromkeys(names, True), dict.fromkeys(names, False))


_DROP, _FLAT, _BULLHORN = ({"Handlebar style": style} for style in range(3))
_ONE_GEAR = {"Number of cogs": 0, "Number of chainrings": 0}
_FENDERS = ("Front Fender include", "Rear Fender include")
_BOTTLES = ("bottle DOWNTUBE0 show", "bottle SEATTUBE0 show")
_PLAIN = {"Fork type": 0, "Display AEROBARS": False, **_rims("SPOKED")}
_BARE = _PLAIN | dict.fromkeys((*_FENDERS, "Display RACK"), False)
_STRIPPED = _BARE | dict.fromkeys(_BOTTLES, False) | _ONE_GEAR
_GEARED = {"Number of cogs": (6, 11)}
_SLIM, _MIDDLING = _wheels((600, 700), (40, 60)), _wheels((620, 730), (66, 95))
_KNOBBLY, _SMALL = _wheels((650, 760), (105, 135)), _wheels((490, 530), (85, 115))
_TOWN = ("commuter", "city", "hybrid", "touring", "polo")

# The first whose words match is taken, so the particular come before the general.
# fmt: off
KINDS = {
    "fat": Kind(r"fat[ -]?(bike|bicycle)|fat[ -]t[iy]re|snow bike",
        "fat, snow, sand dunes", ("mountain",), "mtb",
        _BARE | _FLAT | _GEARED | _wheels((740, 790), (185, 215))),
    "BMX": Kind(r"bmx|skate ?park", "BMX, stunts and tricks, ramps and rails", ("BMX",), "mtb",
        _STRIPPED | _FLAT | _SMALL),
    "dirt jump": Kind(r"dirt[ -]?jump\w*|slopestyle|pump[ -]?track|trials bike",
        "", ("dirt jump",), "mtb", _STRIPPED | _FLAT | _KNOBBLY | {"Fork type": 1}),
    "small-wheeled": Kind(r"fold(ing|able|er)|mini[ -]?velo|"
        r"small[ -]wheel\w*|(child|kid)\S* (\w+ )?bi\w+",
        "folding, children's", ("BMX", "polo"), "commute", _PLAIN | _FLAT | _SMALL),
    "time trial": Kind(r"time[ -]?trial\w*|tt|triath\w+|tri bike|ironman",
        "triathlon, time trial, aerodynamic", ("time trial",), "road",
        _BARE | _BULLHORN | _SLIM | _GEARED
        | {"Display AEROBARS": True, "Fork type": 2, "RIM_STYLE rear": "DISC"}),
    "track": Kind(r"(?<!single )track|velodrome|fixie|fixed[ -](gear|wheel)|keirin|pista|messenger",
        "fixed gear, velodrome, courier", ("track",), "road", _STRIPPED | _SLIM),
    "gravel": Kind(r"gravel|cyclo[ -]?cross|cx|cross bike|all[ -]road|adventure|bikepacking",
        "gravel, unpaved roads, cyclocross", ("cyclo-cross", "gravel", "touring"),
        "road", _BARE | _DROP | _GEARED | _wheels((660, 730), (76, 100))),
    "touring": Kind(r"tour(ing|er|s)|randonn\w+|audax|trekking|expedition",
        "touring, camping and luggage, long journeys", ("touring",), "road",
        _PLAIN | _DROP | _GEARED | _MIDDLING | {"Display RACK": True}),
    "cruiser": Kind(r"cruiser|beach", "beach cruiser, seaside, laid-back", ("cruiser", *_TOWN),
        "commute", _PLAIN | _FLAT | _ONE_GEAR | _KNOBBLY
        | {"Head angle": (64, 69), "Seat angle": (64, 69), "Stem kind": 1}),
    "mountain": Kind(r"mountain\w*|mtb|hard[ -]?tail|downhill|enduro|trail bike|xc|"
        r"cross[ -]country|29er|single ?track|off[ -]road",
        "mountain, rocky trails, off-road forest", ("mountain",), "mtb",
        _BARE | _FLAT | _GEARED | _KNOBBLY | {"Fork type": 1, "Head angle": (64, 71)}),
    "polo": Kind(r"polo", "", ("polo",), "commute", _STRIPPED | _FLAT),
    "hybrid": Kind(r"hybrid|fitness", "", _TOWN, "commute",
        _BARE | _FLAT | _GEARED | _MIDDLING),
    "road": Kind(r"road ?(bike|bicycle|rac\w+|machine)|racer|crit(erium)?|"
        r"fondo|sportive|tour de france|endurance|racing (bike|bicycle)",
        "road racing, peloton, classic racing", ("road",), "road",
        _BARE | _DROP | _GEARED | _SLIM),
    "city": Kind(r"city|commut\w+|urban|town|dutch|utility|cargo|roadster|step[ -]through",
        "city commuter, shopping and errands, riding to work", _TOWN, "commute",
        _PLAIN | _FLAT | _MIDDLING | dict.fromkeys((*_FENDERS, "Display RACK"), True)),
}

_GUARD = r"(fender|(mud|splash|spray|rain)[ -]?(guard|flap))s?"
_BAR = r"[ -]?(handle[ -]?)?bars?"
# Words that one part has taken are not read again, so the particular come first here too.
PARTS = {
    "a front fender": _flags(rf"(?<!and )front {_GUARD}", _FENDERS[0]),
    "a rear fender": _flags(rf"(?<!and )(rear|back) {_GUARD}", _FENDERS[1]),
    "fenders": _flags(rf"{_GUARD}|guards|spray|splash\w*|puddles|rainy?", *_FENDERS),
    "two bottles": _flags(r"(two|2|twin|dual|both) (\w+ )?(bottle|cage|bidon)s|bottles", *_BOTTLES),
    "a bottle": Part(r"bottle|bidons?|cages?|drinks?|hydration|flask", {_BOTTLES[0]: True},
        dict.fromkeys(_BOTTLES, False)),
    "a rack": _flags(r"racks?|carrier|panniers?|luggage|groceries|bags", "Display RACK"),
    "aerobars": _flags(rf"(aero|tri|tt){_BAR}|clip[ -]ons?|extensions", "Display AEROBARS"),
    "bullhorn bars": Part(rf"bull[ -]?horns?|pursuit{_BAR}", _BULLHORN, _DROP),
    "drop bars": Part(rf"(drop(ped)?|curly|curved|racing|road){_BAR}|drops", _DROP, _FLAT),
    "flat bars": Part(rf"(flat|straight|riser|upright|swept([ -]back)?){_BAR}|risers",
        _FLAT, _DROP),
    "a rigid fork": Part(r"rigid|unsuspended", {"Fork type": 0}, {"Fork type": 1}),
    "suspension": Part(r"suspension|shocks?|(sprung|telescopic|air) forks?", {"Fork type": 1},
        {"Fork type": 0}),
    "an aero fork": Part(r"(aero|bladed) forks?", {"Fork type": 2}, {"Fork type": 0}),
    "a rear disc wheel": Part(
        r"(rear|back) dis[ck](?! ?brake)|dis[ck] (rear|back)|(dis[ck]|solid) wheel",
        {"RIM_STYLE rear": "DISC"}, _rims("SPOKED")),
    "disc wheels": Part(r"(dis[ck]|solid) wheels", _rims("DISC"), _rims("SPOKED")),
    "a three-spoke front wheel": Part(
        r"(tri|three|3)[ -]?spoked? front|front (tri|three|3)[ -]?spoke",
        {"RIM_STYLE front": "TRISPOKE", "SPOKES composite front": 1}, _rims("SPOKED")),
    "three-spoke wheels": Part(r"(tri|three|3)[ -]?spoke[sd]?|(mag|composite) wheels?",
        {**_rims("TRISPOKE"), "SPOKES composite front": 1, "SPOKES composite rear": 1},
        _rims("SPOKED")),
    "spoked wheels": Part(r"spoked|spokes", _rims("SPOKED")),
    "thick tyres": Part(r"(thick|wide|chunky|knobb\w+|balloon|big) (\w+ )?t[iy]res", _KNOBBLY),
    "thin tyres": Part(r"(thin|narrow|skinny|slick) (\w+ )?t[iy]res", _SLIM),
    "a belt drive": Part(r"belt\w*", {"BELTorCHAIN": False, **_ONE_GEAR}, {"BELTorCHAIN": True}),
    "a chain": Part(r"chain(?! ?(stay|ring|guard))", {"BELTorCHAIN": True},
        {"BELTorCHAIN": False, **_ONE_GEAR}),
    "one gear": Part(r"(single|one)[ -]?(speed|gear)", _ONE_GEAR, _GEARED),
    "gears": Part(r"gears|geared|derailleurs?", _GEARED, _ONE_GEAR),
    "steel": Part(r"steel(?! (blue|gr[ae]y))|chromoly|cro-?mo", {"MATERIAL": "STEEL"}),
    "aluminium": Part(r"alumini?um|alloy", {"MATERIAL": "ALUMINIUM"}),
    "titanium": Part(r"titanium|ti", {"MATERIAL": "TITANIUM"}),
    "carbon": Part(r"carbon(?! (fork|seat|wheel|rim|bar|belt))", {"MATERIAL": "CARBON"}),
    "bamboo": Part(r"bamboo", {"MATERIAL": "BAMBOO"}),
}
# fmt: on

USUAL_KINDS = ("road", "mountain", "city")  # for each use case

# For CLIP to read phrases that no words match. It also gets things that no parameter describes.
PART_CUES = {
    "fenders": "fenders, mudguards, protection from rain and wet roads",
    "a rack": "a luggage rack, a cargo carrier, room to carry things",
    "a bottle": "a water bottle, a drink holder, a bottle cage",
    "suspension": "suspension, a shock absorbing fork, a springy fork for bumps",
    "aerobars": "aerobars, armrests, triathlon bars",
    "a belt drive": "a belt drive, a clean rubber belt, no chain oil",
}
OTHER_THINGS = (
    *("a bell", "lights", "a leather saddle", "disc brakes", "pedals", "glossy paint", "a frame"),
    *("wheels and tyres", "gears", "handlebars", "a person", "style", "cables", "a fork"),
)

# Words that make some objectives count for more.
EMPHASES = {
    "lighter": r"light(er|est|weight)?|featherweight|climb\w*|weight",
    "stiffer": r"stiff\w*|sprint\w*|sturd\w+|strong\w*",
    "faster": r"fast\w*|aero(dynamic)?|rac(e|er|ing|y)|quick\w*|drag",
    "easier": r"comfort\w*|comfy|eas(y|ier)|relaxed|beginner\w*",
}
