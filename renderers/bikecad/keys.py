"""Facts about BikeCAD's keys: which hold our parameters, and the sizes of the standard parts."""

from ...schemas.parameters import COLOUR_NAMES, NAMES

SIDES = ("front", "rear")
TYRE_NAMES = {"front": "FDBSD", "rear": "RDBSD"}
PAINT_KEY = "FIRST color sRGB"
SEAT_LEADING_EDGE = "Seat tube leading edge textfield"

DERIVED_NAMES = ("DT Length", "ttd", "dtd", "csd", "ssd", *TYRE_NAMES.values(), *COLOUR_NAMES)
DIRECT_NAMES = tuple(name for name in NAMES if name not in DERIVED_NAMES)

# A document without one of these describes a component, not a bicycle.
FRAME_KEYS = (
    "Head angle",
    "Seat angle",
    "CS textfield",
    "BB textfield",
    "FCD textfield",
    "Seat tube length",
    "Wheel diameter front",
    "Wheel diameter rear",
)

# The selectors under which the keys mean what our parameters mean.
MEASURING_MODES = {
    "BB measure style": "0",
    "CS measure style": "0",
    "ST measure style": "1",
    "Top tube front center measure style": "1",
    "Display SEATTUBEEXTENSION": "false",
    "Seat stay mount location": "0",
    "Top tube type": "0",
    "Down tube type": "2",
}

# The main tubes as the parameters have them: unbent, and aimed at the bottom bracket.
STRAIGHT_FRAME = {
    "OFFSET_AT_BB st": "0.0",
    "OFFSET_AT_BB dt": "0.0",
    **{f"{tube}ISBENT": "false" for tube in ("TOPTUBE", "DOWNTUBE", "SEATTUBE")},
}

# BikeCAD draws these parts on an old file only if it asks for them, as version 7 cannot.
FIRST_RECENT_VERSION = 15
LATER_PARTS = (
    "FRONTROTOR_INCLUDE",
    "REARROTOR_INCLUDE",
    "Display DERAILLEUR",
    "Display FRONT_DERAILLEUR",
)

# A part shows only if its own switch and its group's are both on.
GROUP_SWITCHES = {
    "Front Fender include": "Display FENDERS",
    "Rear Fender include": "Display FENDERS",
    "bottle SEATTUBE0 show": "Display WATERBOTTLES",
    "bottle DOWNTUBE0 show": "Display WATERBOTTLES",
}

COG_TEETH = (12, 13, 14, 15, 17, 18, 19, 21, 23, 23, 25, 28, 32)
CHAINRING_TEETH = (53, 39, 24)

# The parts of every design. A document's own values for these keys are drawn.
STANDARD_PARTS = {
    "Lower stack height": "12.0",
    "Upper stack height": "16.0",
    "Headset spacers": "10.0",
    "Collar height": "40.0",
    "Collar diameter": "38.1",
    "Stem length": "100.0",
    "Stem angle": "-5.0",
    "Fork sag": "20.0",
    "Crank length": "172.5",
    "Chain stay taper": "200.0",
    "Seatpost diameter": "27.2",
    "SELECTEDCOG": "5",
    "SELECTEDRING": "1",
    **{f"Rim depth {side}": "31.4" for side in SIDES},
    **{f"SPOKES {side}": "7" for side in SIDES},
    **{f"Teeth on cog {index}": str(teeth) for index, teeth in enumerate(COG_TEETH)},
    **{f"Teeth on chainring {index}": str(teeth) for index, teeth in enumerate(CHAINRING_TEETH)},
}

# What a key is taken to hold when a document lacks it, as those of old versions do.
DEFAULTS = {
    **MEASURING_MODES,
    **STRAIGHT_FRAME,
    **dict.fromkeys(LATER_PARTS, "true"),
    **STANDARD_PARTS,
    **dict.fromkeys(GROUP_SWITCHES.values(), "true"),
    "MATERIAL": "STEEL",
    "BB length": "68",
    "Dropout spacing": "130",
    "Chain stay position on BB": "15",
    "SSTopZOFFSET": "9",
    "Wheel cut": "692",
    "Seat tube type": "1",
    "Head tube type": "1",
    **{f"SPOKES composite {side}": "1" for side in SIDES},
    **{f"SBLADEW {side}": "80" for side in SIDES},
    "Stem kind": "0",
    "BELTorCHAIN": "1",
    "Display AEROBARS": "false",
    "Display RACK": "false",
    "SEATSTAYbrdgCheck": "true",
    "SEATSTAYbrdgshift": "330",
    "SEATSTAYbrdgdia1": "16",
    "CHAINSTAYbrdgCheck": "true",
    "CHAINSTAYbrdgshift": "350",
    "CHAINSTAYbrdgdia1": "18",
    "Wall thickness Bottom Bracket": "2.0",
    "Wall thickness Head tube": "1.1",
    "Wall thickness Top tube": "0.9",
    "Wall thickness Down tube": "0.9",
    "Wall thickness Seat tube": "0.9",
    "Wall thickness Chain stay": "1.2",
    "Wall thickness Seat stay": "1.0",
}

# Where version 7 keeps what later versions keep under the first name.
OLD_KEYS = {
    "Seat tube diameter": "Seat tube diameter textfield",
    "Seat tube front diameter": "Seat tube diameter textfield",
    "Seat tube rear diameter": "Seat tube bottom diameter textfield",
    "Top tube rear diameter": "Top tube diameter",
    "Seat stay junction0": "Seat stay junction",
    "bottle DOWNTUBE0 show": "Show waterbottle 1",
    "bottle SEATTUBE0 show": "Show waterbottle 2",
    "Front Fender include": "Display FENDERS",
    "Rear Fender include": "Display FENDERS",
}

PERSONAL_KEYS = (
    "Name",
    "Email",
    "Phone",
    "Notes",
    "MORE_INFO",
    "MODEL_NAME",
    "Notes drawing",
    "Photo absolute path",
    "Photo file name",
    *(f"Address line {line}" for line in range(4)),
)
