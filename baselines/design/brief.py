"""All that a user asks of a bike, checked and in the terms of the search."""

import difflib
import math
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ...geometry.rider import Rider
from ...renderers.inputs import design_chunks
from ...schemas.design_files import Matrix, column_key
from ...schemas.encoding import decode
from ...schemas.errors import BikeforgeError
from ...schemas.parameters import PARAMETERS, Parameter, Value
from ...scoring import Conditions
from .words import Wishes

HIP_ABOVE_CROTCH_SHARE = 0.055  # of a person's height
USUAL_INSEAM_SHARES = (0.38, 0.56)
_MM_PER_UNIT = (1.0, 10.0, 25.4, 1000.0)
_TRUTHS = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}


@dataclass(frozen=True)
class Brief:
    title: str
    wishes: Wishes
    conditions: Conditions
    from_picture: bool
    fixed: dict[str, Value]
    origin: Matrix | None  # the user's own bike, as one one-hot row

    @property
    def rider(self) -> Rider:
        return Rider(*self.conditions.riders_mm[0].tolist())


def rider_of(height: float, inseam: float | None = None) -> Rider:
    """A rider of average proportions. Both lengths are in one unit: mm, cm, inches or metres."""
    average = Rider()
    mm = next((mm for mm in _MM_PER_UNIT if 1000 <= height * mm <= 2300), None)
    if mm is None:
        raise BikeforgeError(f"{height:g} is no rider's height in mm, cm, inches or metres.")
    scale, usual_legs_mm = (
        height * mm / average.height_mm,
        average.upper_leg_mm + average.lower_leg_mm,
    )
    legs = scale
    if inseam is not None:
        if not USUAL_INSEAM_SHARES[0] <= inseam / height <= USUAL_INSEAM_SHARES[1]:
            raise BikeforgeError(
                f"An inseam of {inseam:g} does not go with a height of {height:g}. Give both in "
                "the same unit."
            )
        legs = (inseam + HIP_ABOVE_CROTCH_SHARE * height) * mm / usual_legs_mm
    trunk = (height * mm - legs * usual_legs_mm) / (average.height_mm - usual_legs_mm)
    factors = (legs, legs, scale, trunk, trunk, scale)
    return Rider(*(f * length for f, length in zip(factors, vars(average).values(), strict=True)))


def fixed_values(given: Mapping[str, Any]) -> dict[str, Value]:
    """Each under its parameter's own name, and of its type."""
    by_key, fixed = {column_key(parameter.name): parameter for parameter in PARAMETERS}, {}
    for name, value in given.items():
        if not (parameter := by_key.get(column_key(name))):
            close = difflib.get_close_matches(column_key(name), by_key, 1)
            guess = "".join(f" Did you mean {by_key[key].name!r}?" for key in close)
            raise BikeforgeError(f"There is no parameter {name!r} to fix.{guess}")
        fixed[parameter.name] = _typed(parameter, str(value).strip())
    return fixed


def _typed(parameter: Parameter, text: str) -> Value:
    levels = {str(level).lower(): level for level in parameter.levels}
    if choices := _TRUTHS if parameter.kind == "boolean" else levels:
        if text.lower() not in choices:
            raise BikeforgeError(f"{parameter.name} is one of {', '.join(choices)}, not {text!r}.")
        return choices[text.lower()]
    whole = parameter.kind == "integer"
    try:
        if math.isfinite(number := int(text) if whole else float(text)):
            return number
    except ValueError:
        pass
    raise BikeforgeError(f"{parameter.name} must be a {'whole ' * whole}number, not {text!r}.")


def read_origin(path: Path | str) -> Matrix:
    matrices = [matrix for _, matrix in design_chunks(path)]
    if (count := sum(map(len, matrices))) != 1:
        raise BikeforgeError(f"{path} holds {count:,} designs. Start from a file of one.")
    return decode(matrices[0])
