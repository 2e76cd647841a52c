"""Tunes the decoder until the designs that pass the checks have the examples' margins.

A GAN's margins drift, and rejection bends them further.
"""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from .coordinates import SIZES, Matrix
from .decoder import Decoder, draw_gumbel, preset_values
from .examples import EXAMPLES, Examples
from .generator import too_few_accepted
from .network import Network
from .screening import ACCEPTED, rejection_reasons

CANDIDATES = 30_000
ROUNDS = 8
MIN_ACCEPTED_SHARE = 0.02
MAX_KNOTS = 200
DESIGNS_PER_KNOT = 5  # keeps a table of quantiles a summary, not a copy of its column


def calibrate(network: Network, examples: Examples, rng: np.random.Generator) -> Decoder:
    outputs = network(rng, CANDIDATES)
    gumbel = draw_gumbel(rng, outputs)
    values = _value_quantiles(examples)
    shifts = tuple(np.zeros(len(table)) for table in examples.presets)
    decoder = Decoder(examples.presets, shifts, (), examples.ranges)
    accepted = np.ones(CANDIDATES, dtype=bool)
    for _ in range(ROUNDS):
        chosen = decoder.choose_presets(outputs, gumbel)
        shifts = tuple(
            shift + np.log(_shares(wanted, len(shift)) / _shares(got[accepted], len(shift)))
            for shift, wanted, got in zip(shifts, examples.chosen, chosen, strict=True)
        )
        free = _free_rows(examples.presets, chosen)
        quantiles = tuple(
            np.stack([_quantiles(scores, accepted & rows, len(knots)), knots])
            for scores, rows, knots in zip(outputs.T, free, values, strict=False)
        )
        decoder = replace(decoder, logit_shifts=shifts, quantiles=quantiles)
        designs = decoder.decode(outputs, decoder.choose_presets(outputs, gumbel))
        reasons = rejection_reasons(designs, examples.ranges)
        accepted = reasons == ACCEPTED
        if accepted.mean() < MIN_ACCEPTED_SHARE:
            raise too_few_accepted(reasons)
    return decoder


def _value_quantiles(examples: Examples) -> list[Matrix]:
    """For each size, quantiles of the values that no preset accounts for."""
    tables = []
    for name, free in zip(SIZES, _free_rows(examples.presets, examples.chosen), strict=True):
        designs = examples.designs * np.count_nonzero(free) // EXAMPLES
        knots = int(np.clip(designs // DESIGNS_PER_KNOT, 2, MAX_KNOTS))
        tables.append(_quantiles(examples.coordinates[name], free, knots))
    return tables


def _free_rows(presets: tuple[Matrix, ...], chosen: list[NDArray[np.intp]]) -> NDArray[np.bool_]:
    """(sizes, rows): where a size is read from its score."""
    fixed = preset_values(presets, chosen)
    ungrouped = np.full(len(chosen[0]), np.nan)
    return np.isnan([fixed.get(name, ungrouped) for name in SIZES])


def _quantiles(values: Matrix, rows: NDArray[np.bool_], knots: int) -> Matrix:
    """Quantiles at the middles of equal slices, which leaves out the most extreme values."""
    return np.quantile(values[rows] if rows.any() else values, (np.arange(knots) + 0.5) / knots)


def _shares(chosen: NDArray[np.intp], presets: int) -> Matrix:
    return (np.bincount(chosen, minlength=presets) + 0.5) / len(chosen)
