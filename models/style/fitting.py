"""Fits the style model to the styles that BIKED's designers chose."""

from collections import Counter
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray
from sklearn.ensemble import ExtraTreesClassifier

from ...schemas.encoding import to_one_hot
from ...schemas.errors import BikeforgeError
from ...schemas.markdown import markdown_table, markdown_text
from ..store import save_model
from .features import ranks, style_features
from .forest import BIKE_TYPES, StyleModel

TREES = 180  # as many as fit in 2 MB
FEATURE_SHARE = 0.15  # of the features, tried at each split
FOLDS = 5  # the first is held back from every choice of features and settings

_CARD = """\
# The style model

Gives each of (n, 90) designs a type, such as road or mountain, and a probability. Its labels are
model-labelled: no person has checked them.

It is {trees} extremely randomised trees on the parameters, less paint and walls, and on the frame's
proportions. The probability is the share of the trees that agree. No styles are merged.

## Data

Fitted with seed {seed} on {designs:,} real designs, each with the style that its own designer
chose in BikeCAD. The styles are from BIKED, by Regenwetter, Curry and Ahmed (2021,
arXiv:2103.05844). The weights hold quantiles and thresholds, and no design.

## Measured scores

A fifth of the designs was held back, and features and settings were chosen by cross-validation
on the rest. A forest fitted on the rest is right for **{held_back_accuracy:.1%}** of that fifth,
where guessing the commonest type gets {commonest_share:.1%}. This one was then fitted on all.
Generated designs have no true style, so accuracy on them is unknown.

Each fifth in turn, predicted from the other four, gives {cross_validated_accuracy:.1%} and these
tables. Rare types are seldom found.

{tables}
"""


def fit_style(designs: pa.Table, styles: pa.Table, folder: Path, seed: int = 0) -> None:
    """Fit on the rows of `designs` whose `id` has a `style` in `styles`, and save in `folder`."""
    style_of = dict(zip(styles["id"].to_pylist(), styles["style"].to_pylist(), strict=True))
    named = [style_of.get(design_id) for design_id in designs["id"].to_pylist()]
    one_hot = to_one_hot(designs)[[bool(style) for style in named]]
    truth = np.array([BIKE_TYPES.get(style, style) for style in named if style])
    if len(truth) < FOLDS:
        raise BikeforgeError(f"Only {len(truth)} of the designs have a style. Do the ids match?")
    folds = np.random.default_rng(seed).permutation(len(truth)).argsort() * FOLDS // len(truth)
    guesses, probabilities = truth.copy(), np.empty(len(truth))
    for held in (folds == fold for fold in range(FOLDS)):
        forest = _fit_forest(one_hot[~held], truth[~held], seed)
        guesses[held], probabilities[held] = forest.predict(one_hot[held])
    facts = {
        "seed": seed,
        "trees": TREES,
        "designs": len(truth),
        "held_back_accuracy": float((guesses == truth)[folds == 0].mean()),
        "commonest_share": max(Counter(truth[folds == 0]).values()) / int((folds == 0).sum()),
        "cross_validated_accuracy": float((guesses == truth).mean()),
    }
    weights = asdict(_fit_forest(one_hot, truth, seed))
    config = {"types": weights.pop("types"), **facts}
    card = _CARD.format(tables=_tables(truth, guesses, probabilities), **facts)
    save_model(folder, weights, config, card)


def _fit_forest(one_hot: NDArray[np.float64], truth: NDArray[np.str_], seed: int) -> StyleModel:
    features = style_features(one_hot)
    # No least or greatest value: each would be one design's own.
    levels = np.linspace(0, 1, 129)[1:-1]
    quantiles = np.quantile(features, levels, axis=0, method="lower").T
    settings: dict[str, Any] = {"max_features": FEATURE_SHARE, "random_state": seed}
    forest = ExtraTreesClassifier(TREES, **settings).fit(ranks(features, quantiles), truth)
    trees = [estimator.tree_ for estimator in forest.estimators_]
    if max(tree.node_count for tree in trees) > np.iinfo(np.uint16).max:
        raise BikeforgeError("There are too many designs for the style model's trees.")
    feature = np.concatenate([tree.feature for tree in trees])
    threshold = np.concatenate([tree.threshold for tree in trees])
    vote = np.concatenate([tree.value[:, 0].argmax(1) for tree in trees])
    skip = np.concatenate([tree.children_right - np.arange(tree.node_count) for tree in trees])
    return StyleModel(
        np.unique(truth).tolist(),
        quantiles,
        np.cumsum([0, *(tree.node_count for tree in trees[:-1])], dtype=np.int32),
        feature.clip(0).astype(np.uint8),
        np.where(skip < 0, vote, threshold).astype(np.uint8),
        skip.clip(0).astype(np.uint16),
    )


def _tables(
    truth: NDArray[np.str_], guesses: NDArray[np.str_], probabilities: NDArray[np.float64]
) -> str:
    def right(rows: NDArray[np.bool_]) -> str:
        return f"{(guesses == truth)[rows].mean():.0%}" if rows.any() else "-"

    by_type = [
        (markdown_text(name), count, right(truth == name), right(guesses == name))
        for name, count in Counter(truth.tolist()).most_common()
    ]
    bands = np.digitize(probabilities, (0.3, 0.5, 0.7, 0.9))
    names = ("Below 0.3", "0.3 to 0.5", "0.5 to 0.7", "0.7 to 0.9", "0.9 to 1")
    by_band = [(name, (bands == n).sum(), right(bands == n)) for n, name in enumerate(names)]
    return "\n\n".join(
        [
            markdown_table(("Type", "Designs", "Found", "Right when given"), by_type, 1),
            markdown_table(("Probability", "Designs", "Right"), by_band, 1),
        ]
    )
