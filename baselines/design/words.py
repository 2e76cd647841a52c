"""Reads a colour, a kind of bike and parts from a prompt. CLIP reads what no word list knows."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
from matplotlib.colors import CSS4_COLORS, XKCD_COLORS, to_rgb

from ...models.clip import load_clip
from .vocabulary import EMPHASES, KINDS, PARTS, Settings

type Colour = tuple[float, float, float]

_PLAIN_COLOURS = {
    **{"red": "#d81420", "green": "#1c9438", "blue": "#1450d8", "yellow": "#ffdc14"},
    **{"orange": "#ff7a0a", "purple": "#7828a8", "pink": "#ff7eb8", "brown": "#704018"},
    **{"black": "#141414", "white": "#fafafa", "grey": "#808080", "silver": "#c4c6ca"},
    **{"gold": "#d8ac28", "golden": "#d8ac28", "chrome": "#c4c6ca", "celeste": "#78d6c4"},
}
# Colours' names that, beside a bike, nearly always mean something else.
_NOT_COLOURS = (
    "steel|dirt|mud|sand|desert|forest|stone|earth|leather|dark|pale|ocean|sea|sky|grass|snow|ice"
    "|cement|swamp|jungle|dust|spruce|pine|tree|midnight|dusk|twilight|cloud|moss|camo|denim"
)
_COLOURS = {
    name.removeprefix("xkcd:"): code
    for name, code in (CSS4_COLORS | XKCD_COLORS | _PLAIN_COLOURS).items()
    if not re.fullmatch(_NOT_COLOURS, name.removeprefix("xkcd:"))
}
_SHADES = {"dark": -0.45, "deep": -0.3, "midnight": -0.6, "pale": 0.55, "pastel": 0.55}
_TRIM = r"(\w+ )?(saddle|seat|t[iy]res|walls?|tape|grips|rims|wheels|accents|decals|logos?|forks?)"

_REFUSAL = re.compile(
    r"\b(?:(?P<wide>without|sans|minus|remov\w+|skip|ditch|lose|omit|avoid|rid of|neither|strip\w* of"
    r"|(?:take|leave) (?:off|out)|anything but|except|instead of|rather than|free of|hate|\w+n't)"
    r"|no|not|never|zero|non)\b"
    # It runs on through a list, up to the next thing that is wanted.
    r"(?:(?![.;:]|\b(?:but|with|just|only|plus|for|in|add|keep)\b|(?:,|\band) (?:an?|two|some)\b"
    r"|,(?![^.;]*\bn?or\b)(?(wide)(?![^.;]*\band\b)|)|(?(wide)(?!)|\band\b)).)*"
    r"|\b(?!stain|tube|seam|time|effort|end)\w+(?:less|[ -]free)\b"
    r"|\b\w+(?: (?:and|or) \w+)? (?:(?:are|is) )?(?:removed|unnecessary|not (?:needed|wanted|required))"
    r"|\b(?:take|leave) (?:\w+ ){1,5}off\b"
)
_ANY_BIKE = ("a bike", "a beautiful bike", "a light, stiff and comfortable bike")


@dataclass
class Wishes:
    """What a prompt asks for. `understood` says so in words, for the user to check."""

    prompt: str = ""  # without what it refuses, which CLIP would take for wanted
    kind: str | None = None
    colour: Colour | None = None
    refused_colours: list[Colour] = field(default_factory=list)
    parts: Settings = field(default_factory=dict)
    emphases: list[str] = field(default_factory=list)
    understood: list[str] = field(default_factory=list)


def read_wishes(prompt: str, clip_model: str | None) -> Wishes:
    """Without a CLIP model, only words that name a kind of bike give one."""
    text = " ".join(prompt.lower().replace("\u2019", "'").replace("gray", "grey").split())
    refused = " ; ".join(match[0] for match in _REFUSAL.finditer(text))
    refused, wanted = re.sub(r"(less|[ -]free)\b", "", refused), _REFUSAL.sub(";", text)
    wishes = Wishes(re.sub(r"(\W*\b(with|and|but))*\W*;", ",", wanted).strip(", ") or "a bike")

    wishes.refused_colours = [colour for _, colour in _colours(refused)]
    for name, colour in _colours(wanted)[:1]:
        wishes.colour, wanted = colour, wanted.replace(name, " ")
        wishes.understood.append(name)
    parts, named = {}, []
    for name, part in PARTS.items():
        wanted, asked = re.subn(rf"\b({part.words})\b", " ", wanted)
        refused, barred = re.subn(rf"\b({part.words})\b", " ", refused)
        if asked or barred:
            parts = {**parts, **part.wanted} if asked else {**part.refused, **parts}
            named.append(name if asked else f"without {name}")
    wishes.parts = parts
    wishes.emphases = [name for name, words in EMPHASES.items() if _has(words, wanted)]
    allowed = [name for name, kind in KINDS.items() if not _has(kind.words, refused)]
    wishes.kind = _named_kind(wanted, allowed)
    if clip_model and not wishes.kind:
        wishes.kind = _nearest_kind(wanted, allowed, clip_model)
    wishes.understood += [f"{wishes.kind} bike"] * bool(wishes.kind) + named + wishes.emphases
    return wishes


def _has(words: str, text: str) -> re.Match[str] | None:
    return re.search(rf"\b({words})\b", text)


def _colours(text: str) -> list[tuple[str, Colour]]:
    """The frame's colours in the text, from 0 to 255. Those that end in a plain name come first."""
    found, text = [], re.sub(r"(?<=\w)-(?=\w)", " ", text)
    names = "|".join(sorted((name for name in _COLOURS if name in text), key=len, reverse=True))
    pattern = rf"(?:\b({'|'.join(_SHADES)}) )??(#[0-9a-f]{{6}}|\b(?:{names or '(?!)'}))\b( {_TRIM})?"
    for match in re.finditer(pattern, text):
        if not match[3]:
            shade, rgb = _SHADES.get(match[1], 0), np.array(to_rgb(_COLOURS.get(match[2], match[2])))
            red, green, blue = 255 * (rgb + abs(shade) * ((shade > 0) - rgb))
            found.append((match[0], (round(red), round(green), round(blue))))
    return sorted(found, key=lambda pair: pair[0].split()[-1] not in _PLAIN_COLOURS)


def _named_kind(text: str, allowed: Sequence[str]) -> str | None:
    """What comes before "for" or "with" says what the bike is, and the rest only where it goes."""
    for clause in (re.split(r"\b(?:for|with|that|to)\b", text)[0], text):
        for name in allowed:
            if _has(KINDS[name].words, clause):
                return name
    return None


def _nearest_kind(text: str, allowed: Sequence[str], clip_model: str) -> str | None:
    descriptions = [*(KINDS[name].description for name in allowed), *_ANY_BIKE]
    embeddings = load_clip(clip_model).embed_texts([text, *descriptions])
    embeddings /= np.linalg.norm(embeddings, axis=1, keepdims=True)
    nearest = int((embeddings[1:] @ embeddings[0]).argmax())
    return allowed[nearest] if nearest < len(allowed) else None
