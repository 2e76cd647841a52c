"""Trains the ctgan library's CTGAN on the examples. The only module that imports it."""

from typing import Any

import numpy as np
import torch
from ctgan import CTGAN
from ctgan.data_transformer import SpanInfo
from scipy.special import ndtri
from scipy.stats import rankdata
from sklearn.cluster import KMeans
from threadpoolctl import threadpool_limits

from .coordinates import SIZES, Matrix
from .examples import Examples
from .network import WEIGHT_STEP, Network, to_grid

SETTINGS: dict[str, Any] = {
    "embedding_dim": 64,
    "generator_dim": (128, 128),
    "discriminator_dim": (256, 128),
    "generator_lr": 1e-3,
    "discriminator_lr": 1e-3,
    "batch_size": 128,
    "pac": 1,
    "log_frequency": False,
    "enable_gpu": False,
}
FAMILIES = 24
DESIGNS_PER_FAMILY = 25
SCORE_RANGE = 2.5  # standard deviations that span half of the network's tanh


class _ReadyEncoded:
    """Takes the place of CTGAN's transformer, whose Gaussian mixtures blur spikes and ranks."""

    def __init__(self, preset_counts: list[int], families: int) -> None:
        design = [SpanInfo(len(SIZES), "tanh"), *(SpanInfo(n, "softmax") for n in preset_counts)]
        # CTGAN conditions on the columns that are a lone softmax: here, the family.
        self.output_info_list = [design, [SpanInfo(families, "softmax")]]
        self.output_dimensions = len(SIZES) + sum(preset_counts) + families

    def fit(self, rows: Matrix, discrete_columns: tuple[()]) -> None:
        pass

    def transform(self, rows: Matrix) -> Matrix:
        return rows


class _Ctgan(CTGAN):
    def __init__(self, encoding: _ReadyEncoded, epochs: int) -> None:
        self._encoding = encoding
        super().__init__(epochs=epochs, **SETTINGS)

    @property
    def _transformer(self) -> _ReadyEncoded:
        return self._encoding

    @_transformer.setter
    def _transformer(self, _: object) -> None:  # pyright: ignore[reportIncompatibleVariableOverride]
        """`fit` makes a stock transformer and offers no way to pass another."""


def train_network(examples: Examples, epochs: int, rng: np.random.Generator) -> Network:
    """Runs on one thread: more would change the result, and gain little at this size."""
    preset_counts = [len(table) for table in examples.presets]
    scores = [_normal_scores(examples.coordinates[name], rng) for name in SIZES]
    one_hots = [np.eye(n)[rows] for n, rows in zip(preset_counts, examples.chosen, strict=True)]
    rows = np.column_stack([np.clip(np.transpose(scores) / SCORE_RANGE, -0.99, 0.99), *one_hots])
    threads = torch.get_num_threads()
    try:
        torch.set_num_threads(1)
        with threadpool_limits(1):
            family = _families(examples, rng)
            model = _Ctgan(_ReadyEncoded(preset_counts, family.shape[1]), epochs)
            model.set_random_state(int(rng.integers(2**32)))
            model.fit(np.hstack([rows, family]))
    finally:
        torch.set_num_threads(threads)
    return export_network(model._generator, family.mean(0))


def _normal_scores(values: Matrix, rng: np.random.Generator) -> Matrix:
    """Ranks on a normal scale. Ties are broken at random, so a spike becomes an interval."""
    ranks = np.lexsort((rng.random(len(values)), values)).argsort()
    return ndtri((ranks + 0.5) / len(values))


def _families(examples: Examples, rng: np.random.Generator) -> Matrix:
    """One-hot clusters of similar bikes, which give CTGAN's condition something to say."""
    ranks = rankdata(np.column_stack(list(examples.coordinates.values())), axis=0)
    count = min(FAMILIES, examples.designs // DESIGNS_PER_FAMILY)
    labels = KMeans(count, random_state=int(rng.integers(2**32))).fit_predict(ranks)
    return (labels[:, None] == np.unique(labels)).astype(float)


def export_network(generator: Any, family_shares: Matrix) -> Network:
    """ctgan's generator module in evaluation mode, less its echo of the family."""
    *residuals, output = generator.eval().seq
    fused = [torch.nn.utils.fuse_linear_bn_eval(layer.fc, layer.bn) for layer in residuals]
    *hidden, last = (
        to_grid(torch.vstack([layer.weight.T, layer.bias]).double().numpy(force=True), WEIGHT_STEP)
        for layer in (*fused, output)
    )
    return Network((*hidden, last[:, : -len(family_shares)]), family_shares)
