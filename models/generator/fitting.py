"""Fits a generator to a table of designs."""

from dataclasses import replace
from importlib.metadata import version

import numpy as np
import pyarrow as pa

from ...schemas.encoding import named_columns, to_one_hot
from ...schemas.errors import BikeforgeError
from ...schemas.parameters import NAMES
from .calibration import calibrate
from .coordinates import Batch
from .examples import MIN_DESIGNS, prepare_examples
from .generator import Generator
from .quality import correlation_errors, equal_wheels_share, share_gaps

DEFAULT_EPOCHS = 300
TRIAL_DESIGNS = 10_000


def fit_generator(designs: pa.Table, seed: int = 0, *, epochs: int = DEFAULT_EPOCHS) -> Generator:
    """Fit CTGAN to a table of the 70 typed columns. The same seed gives the same generator."""
    if designs.num_rows < MIN_DESIGNS:
        raise BikeforgeError(
            f"Fitting the generator needs at least {MIN_DESIGNS} designs, "
            f"and the table has {designs.num_rows}."
        )
    if seed < 0 or epochs < 1:
        raise BikeforgeError(f"Need a seed >= 0 and epochs >= 1; got {seed} and {epochs}.")
    real = as_batch(designs)
    rng = np.random.default_rng(seed)
    examples = prepare_examples(real, rng)

    from .training import SETTINGS, train_network  # ctgan takes seconds to import

    network = train_network(examples, epochs, rng)
    constants = {name: float(real[name][0]) for name in NAMES if np.ptp(real[name]) == 0}
    generator = Generator(network, calibrate(network, examples, constants, rng), {})
    fit = {
        "designs": designs.num_rows,
        "designs_used": examples.designs,
        "seed": seed,
        "epochs": epochs,
        "ctgan": SETTINGS,
        "versions": {name: version(name) for name in ("ctgan", "torch", "numpy")},
    }
    return replace(generator, record={"fit": fit, "scores": _trial_scores(generator, real)})


def as_batch(designs: pa.Table) -> Batch:
    return {name: v.astype(float) for name, v in named_columns(to_one_hot(designs)).items()}


def _trial_scores(generator: Generator, real: Batch) -> dict[str, float]:
    table, rejections = generator.designs(0, 0, TRIAL_DESIGNS)
    generated = as_batch(table)
    errors = list(correlation_errors(real, generated).values())
    return {
        "accepted_share": TRIAL_DESIGNS / (TRIAL_DESIGNS + rejections.total()),
        "correlation_error": float(np.mean(errors or 0)),
        "largest_share_gap": max(map(abs, share_gaps(real, generated).values())),
        "equal_wheels_gap": abs(equal_wheels_share(generated) - equal_wheels_share(real)),
    }
