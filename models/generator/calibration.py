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
ROUNDS = 10
GAIN_GROWTH, MAX_GAIN, MAX_STEP = 1.5, 4.0, 2.0
MIN_ACCEPTED_SHARE = 0.02
MAX_KNOTS = 200
DESIGNS_PER_KNOT = 5  # keeps a table of quantiles a summary, not a copy of its column


def calibrate(network: Network, examples: Examples, rng: np.random.Generator) -> Decoder:
    outputs = network(rng, CANDIDATES)
    gumbel = draw_gumbel(rng, outputs)
    values = _value_quantiles(examples)
    wanted = _shares(examples.presets, examples.chosen, np.ones(EXAMPLES, dtype=bool))
    shifts, last_error, gain = np.zeros_like(wanted), np.zeros_like(wanted), np.ones_like(wanted)
    decoder = Decoder(examples.presets, shifts, (), examples.ranges)
    accepted = np.ones(CANDIDATES, dtype=bool)
    for _ in range(ROUNDS):
        chosen = decoder.choose_presets(outputs, gumbel)
        error = np.log(wanted / _shares(examples.presets, chosen, accepted))
        # Confident logits barely answer a shift, so push harder until the error changes sign.
        gain = np.where(error * last_error > 0, np.minimum(gain * GAIN_GROWTH, MAX_GAIN), 1)
        shifts, last_error = shifts + np.clip(gain * error, -MAX_STEP, MAX_STEP), error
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
    return np.isnan(np.stack([fixed.get(name, ungrouped) for name in SIZES]))


def _quantiles(values: Matrix, rows: NDArray[np.bool_], knots: int) -> Matrix:
    """Quantiles at the middles of equal slices, which leaves out the most extreme values."""
    return np.quantile(values[rows] if rows.any() else values, (np.arange(knots) + 0.5) / knots)


def _shares(
    presets: tuple[Matrix, ...], chosen: list[NDArray[np.intp]], rows: NDArray[np.bool_]
) -> Matrix:
    """Every preset's share of `rows`, and never zero."""
    counts = [np.bincount(c[rows], minlength=len(t)) for t, c in zip(presets, chosen, strict=True)]
    return (np.concatenate(counts) + 0.5) / np.count_nonzero(rows)
