"""Turns the network's outputs into designs.

The outputs are one score for each size, then each group's logits over its presets. A preset
fixes some of its group's coordinates; the other sizes are read from their scores.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ...schemas.parameters import BY_NAME, NAMES
from .coordinates import DECIMALS, GROUPS, SIZES, Batch, Matrix, to_parameters

_COUNTS = tuple(name for name in NAMES if BY_NAME[name].kind == "integer")


@dataclass(frozen=True)
class Decoder:
    presets: tuple[Matrix, ...]  # for each group, (presets, members); NaN leaves a size free
    logit_shifts: Matrix  # one for each preset of each group
    quantiles: tuple[Matrix, ...]  # for each size, (2, knots): rising scores over their values
    ranges: Matrix  # (70, 2): each parameter's least and greatest value in training

    def choose_presets(self, outputs: Matrix, gumbel: Matrix) -> list[NDArray[np.intp]]:
        """Each group's preset, drawn from its softmax with the given Gumbel noise."""
        logits = outputs[:, len(SIZES) :] + self.logit_shifts + gumbel
        ends = np.cumsum([len(table) for table in self.presets])
        return [group.argmax(1) for group in np.split(logits, ends[:-1], axis=1)]

    def decode(self, outputs: Matrix, chosen: list[NDArray[np.intp]]) -> Batch:
        point = {
            name: np.interp(scores, table[0], table[1]).round(0 if name in _COUNTS else DECIMALS)
            for name, scores, table in zip(SIZES, outputs.T, self.quantiles, strict=False)
        }
        for name, fixed in preset_values(self.presets, chosen).items():
            point[name] = np.where(np.isnan(fixed), point.get(name, np.nan), fixed)
        constants = {
            name: np.full(len(outputs), least)
            for name, (least, greatest) in zip(NAMES, self.ranges, strict=True)
            if least == greatest
        }
        return to_parameters(point) | constants


def preset_values(presets: tuple[Matrix, ...], chosen: list[NDArray[np.intp]]) -> Batch:
    """The value that each row's presets give each grouped coordinate, or NaN."""
    return {
        name: values
        for group, table, rows in zip(GROUPS, presets, chosen, strict=True)
        for name, values in zip(group, table[rows].T, strict=True)
    }


def draw_gumbel(rng: np.random.Generator, outputs: Matrix) -> Matrix:
    return -np.log(rng.standard_exponential((len(outputs), outputs.shape[1] - len(SIZES))))
