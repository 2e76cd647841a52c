"""Reads a colour, a kind of bike and parts from a prompt. CLIP reads what no word list knows."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
from matplotlib.colors import CSS4_COLORS, XKCD_COLORS, to_rgb

from .vocabulary import EMPHASES, KINDS, OTHER_THINGS, PART_CUES, PARTS, Settings

type Colour = tuple[float, float, float]
type Embed = Callable[[Sequence[str]], np.ndarray]

_PLAIN_COLOURS = {
    **{"red": "#d81420", "green": "#1c9438", "blue": "#1450d8", "yellow": "#ffdc14"},
    **{"orange": "#ff7a0a", "purple": "#7828a8", "pink": "#ff7eb8", "brown": "#704018"},
    **{"black": "#141414", "white": "#f4f4f4", "grey": "#808080", "silver": "#c4c6ca"},
    **{"gold": "#d8ac28", "golden": "#d8ac28", "chrome": "#c4c6ca", "celeste": "#78d6c4"},
}
# Colours' names that, beside a bike, nearly always mean something else.
_NOT_COLOURS = (
    "steel|dirt|mud|sand|desert|forest|stone|earth|leather|dark|pale|ocean|sea|sky|grass|snow|ice"
    "|cement|swamp|jungle|dust|spruce|pine|tree|midnight|dusk|twilight|cloud|moss|camo|denim"
)
_COLOURS = {
    name.removeprefix("xkcd:"): code
    for name, code in (CSS4_COLORS | XKCD_COLORS).items()
    if not re.fullmatch(_NOT_COLOURS, name.removeprefix("xkcd:"))
} | _PLAIN_COLOURS
_SHADES = {"dark": -0.45, "deep": -0.3, "midnight": -0.6, "pale": 0.55, "pastel": 0.55}
_TRIM = r"(\w+ )?(saddle|seat|t[iy]res|walls?|tape|grips|rims|wheels|accents|decals|logos?|forks?)"

_REFUSAL = re.compile(
    r"\b(?:no|non)-\w+|"
    r"\b(?:(?P<wide>without|sans|minus|remov\w+|skip|ditch|lose|omit|avoid|rid of|neither"
    r"|strip\w* of|(?:take|leave) (?:off|out)|anything but|except"
    r"|instead of|rather than|free of|hate|\w+n't)"
    r"|no|not|never|zero|non)\b"
    # It runs on through a list, up to the next thing that is wanted.
    r"(?:(?![.;:]|\b(?:but|with|just|only|plus|in|on|from|please|add|keep)\b"
    r"|(?<!need )(?<!room )(?<!space )(?<!place )(?<!mounts )(?<!use )\bfor\b"
    r"|(?:,|\band) (?:an?|two|some)\b"
    r"|,(?![^.;]*\bn?or\b)(?(wide)(?![^.;]*\band\b)|)|(?(wide)(?!)|\band\b)).)*"
    r"|\b(?!stain|tube|seam|time|effort|end)\w+(?:less|[ -]free)\b"
    r"|\b\w+(?: (?:and|or) \w+)? (?:(?:are|is) )?"
    r"(?:removed|unnecessary|not (?:needed|wanted|required))"
    r"|\b(?:take|leave) (?:\w+ ){1,5}off\b"
)
_FILLERS = ("a", "an", "the", "bike", "bicycle", "frame", "with", "and", "in", "but", "i")
_READ = "\0"  # stands for words that have been understood
_BETWEEN_PHRASES = r"[,;.]|\b(?:and|n?or|with(?:out)?|no|not|but)\b"
# The cosines from which CLIP's reading is believed.
LEAST_COSINES = {"kind": 0.1, "part": 0.34, "colour": 0.15}


@dataclass
class Wishes:
    """What a prompt asks for. `understood` says so in words, for the user to check."""

    prompt: str = "a bike"  # without what it refuses, which CLIP would take for wanted
    kind: str = ""
    colour: Colour | None = None
    refused_colours: list[Colour] = field(default_factory=list)
    parts: Settings = field(default_factory=dict)
    emphases: list[str] = field(default_factory=list)
    understood: list[str] = field(default_factory=list)


def read_wishes(prompt: str, embed: Embed, usual_kind: str = "road") -> Wishes:
    """`embed` is CLIP's text tower. With no `usual_kind`, only a kind's name gives one."""
    text = " ".join(prompt.lower().replace("\u2019", "'").replace("gray", "grey").split())
    refused = " ; ".join(match[0] for match in _REFUSAL.finditer(text))
    refused, wanted = re.sub(r"(less|[ -]free)\b", "", refused), _REFUSAL.sub(";", text)
    wishes = Wishes(re.sub(r"(\W*\b(with|and|but))*\W*;", ",", wanted).strip(", ") or "a bike")

    wishes.refused_colours = [colour for _, colour in _colours(refused)]
    colours = _colours(wanted)
    if not colours and re.search(r"colou?r|paint|finish|hue|shade|livery", wanted):
        cues = {name: name for name in _PLAIN_COLOURS}
        colours = _colours(*_nearest([wishes.prompt], "a {} bike", cues, "colour", embed))
    for name, colour in colours[:1]:
        wishes.colour, wanted = colour, wanted.replace(name, " ")
        wishes.understood.append(name)

    asked, wanted = _parts(wanted, r".*?(?:\b(?:with|has|having|plus|add)\b|$)", embed)
    barred, refused = _parts(refused, "", embed)
    settings = [PARTS[name].refused for name in barred] + [PARTS[name].wanted for name in asked]
    wishes.parts = {name: value for each in settings for name, value in each.items()}
    wishes.emphases = [name for name, words in EMPHASES.items() if _has(words, wanted)]

    allowed = [name for name, kind in KINDS.items() if not _has(kind.words, refused)]
    wishes.kind = _named_kind(wanted, allowed)
    if usual_kind and not wishes.kind and allowed:
        cues = {name: KINDS[name].cues for name in allowed if KINDS[name].cues}
        words = re.findall(r"[\w'-]+", wanted)
        if set(words) - set(_FILLERS):
            cues[""] = "beautiful, well-made, painted"  # says nothing of the kind
            wishes.kind = _nearest([" ".join(words)], "a {} bike", cues, "kind", embed)[0]
        wishes.kind = wishes.kind or (usual_kind if usual_kind in allowed else allowed[-1])
    wishes.understood += [f"{wishes.kind} bike"] * bool(wishes.kind) + asked + wishes.emphases
    wishes.understood += [f"without {name}" for name in barred]
    return wishes


def _parts(text: str, preamble: str, embed: Embed) -> tuple[list[str], str]:
    """The parts in the text, and the text without them. CLIP reads what follows the preamble."""
    names = []
    for name, part in PARTS.items():
        text, found = re.subn(rf"\b({part.words})\b", _READ, text)
        names += [name] * bool(found)
    phrases = re.split(_BETWEEN_PHRASES, re.sub(preamble, "", text, count=1))
    if unread := [it.strip() for it in phrases if _READ not in it and re.search(r"\w{4}", it)]:
        cues = PART_CUES | {thing: thing for thing in OTHER_THINGS}
        nearest = _nearest(
            [f"a bike with {it}" for it in unread], "a bike with {}", cues, "part", embed
        )
        names += [name for name in PART_CUES if name in nearest and name not in names]
    return names, text


def _nearest(
    texts: list[str], template: str, cues: Mapping[str, str], what: str, embed: Embed
) -> list[str]:
    """For each text, the name whose cues mean most nearly the same, or "" if none is near.

    All texts about bikes lie close together, so what they share is taken out first.
    """
    groups = [[template.format(cue) for cue in each.split(", ")] for each in cues.values()]
    embeddings = _unit(embed(["a bike", *texts, *(cue for group in groups for cue in group)]))
    any_bike, others = embeddings[0], embeddings[1:]
    others = _unit(others - np.outer(others @ any_bike, any_bike))
    read, *known = np.split(others, np.cumsum([len(texts), *map(len, groups[:-1])]))
    meanings = np.array([group.mean(0) for group in known])
    centre = meanings.mean(0) * (what != "kind")
    cosines = _unit(read - centre) @ _unit(meanings - centre).T
    return [list(cues)[row.argmax()] * bool(row.max() >= LEAST_COSINES[what]) for row in cosines]


def _unit(rows: np.ndarray) -> np.ndarray:
    return rows / np.linalg.norm(rows, axis=1, keepdims=True).clip(min=1e-3)


def _has(words: str, text: str) -> re.Match[str] | None:
    return re.search(rf"\b({words})\b", text)


def _colours(text: str) -> list[tuple[str, Colour]]:
    """The frame's colours in the text, from 0 to 255. Those that end in a plain name come first."""
    found, text = [], re.sub(r"(?<=\w)-(?=\w)", " ", text)
    names = "|".join(sorted((name for name in _COLOURS if name in text), key=len, reverse=True))
    pattern = (
        rf"(?:\b({'|'.join(_SHADES)}) )??(#[0-9a-f]{{6}}|\b(?:{names or '(?!)'}))\b( {_TRIM})?"
    )
    for match in re.finditer(pattern, text):
        if not match[3]:
            shade, rgb = (
                _SHADES.get(match[1], 0),
                np.array(to_rgb(_COLOURS.get(match[2], match[2]))),
            )
            red, green, blue = 255 * (rgb + abs(shade) * ((shade > 0) - rgb))
            found.append((match[0], (round(red), round(green), round(blue))))
    return sorted(found, key=lambda pair: pair[0].split()[-1] not in _PLAIN_COLOURS)


def _named_kind(text: str, allowed: Sequence[str]) -> str:
    """What comes before "for" or "with" says what the bike is, and the rest only where it goes."""
    for clause in (re.split(r"\b(?:for|with|that|to)\b", text)[0], text):
        for name in allowed:
            if _has(KINDS[name].words, clause):
                return name
    return ""
