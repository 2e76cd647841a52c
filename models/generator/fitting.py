"""Fits a generator to a table of designs."""

from dataclasses import replace
from importlib.metadata import version

import numpy as np
import pyarrow as pa

from ...schemas.encoding import from_one_hot
from ...schemas.errors import BikeforgeError
from .calibration import calibrate
from .coordinates import Batch, as_batch
from .examples import MIN_DESIGNS, prepare_examples
from .generator import Generator
from .quality import correlation_errors, count_repeats, equal_wheels_share, share_gaps

DEFAULT_EPOCHS = 180
TRIAL_DESIGNS = 10_000


def fit_generator(designs: pa.Table, seed: int = 0, *, epochs: int = DEFAULT_EPOCHS) -> Generator:
    """Fit CTGAN to a table of the 70 parameters. The same seed gives the same generator.

    An epoch is 10,000 rows drawn from the table, so the time hardly depends on the table's size.
    """
    if seed < 0 or epochs < 1:
        raise BikeforgeError(f"Need a seed >= 0 and epochs >= 1; got {seed} and {epochs}.")
    if len(designs) < MIN_DESIGNS:
        raise BikeforgeError(
            f"Fitting the generator needs at least {MIN_DESIGNS} designs, "
            f"and the table has {len(designs)}."
        )
    # Imported here, because sampling should not wait for pandas, torch and ctgan.
    from ...schemas.design_files import design_matrix

    real = as_batch(from_one_hot(design_matrix(designs)))
    rng = np.random.default_rng(seed)
    examples = prepare_examples(real, rng)

    from .training import SETTINGS, train_network

    network = train_network(examples, epochs, rng)
    generator = Generator(network, calibrate(network, examples, rng), {})
    fit = {
        "designs": len(designs),
        "designs_used": examples.designs,
        "seed": seed,
        "epochs": epochs,
        "ctgan": SETTINGS,
        "versions": {name: version(name) for name in ("ctgan", "torch", "numpy")},
    }
    return replace(generator, record={"fit": fit, "scores": _trial(generator, real)})


def _trial(generator: Generator, real: Batch) -> dict[str, float]:
    """Score a sample against the training table, and refuse a generator that repeats itself."""
    table, rejections = generator.designs(0, 0, TRIAL_DESIGNS)
    generated = as_batch(table)
    if repeats := count_repeats(real, generated):
        raise BikeforgeError(
            f"The table varies too little to generate from: {repeats:,} of {TRIAL_DESIGNS:,} "
            "trial designs repeat another or copy a row. Add designs with other dimensions."
        )
    errors = list(correlation_errors(real, generated).values())
    return {
        "accepted_share": TRIAL_DESIGNS / (TRIAL_DESIGNS + rejections.total()),
        "correlation_error": float(np.mean(errors or 0)),
        "largest_share_gap": max(map(abs, share_gaps(real, generated).values())),
        "equal_wheels_gap": abs(equal_wheels_share(generated) - equal_wheels_share(real)),
    }
