"""Trains the ctgan library's networks on the examples. The only module that imports it.

`CTGAN.fit` takes no encoding but its own Gaussian mixtures, which blur spikes and ranks, and it
keeps the trained network private. So its public parts are trained here, with its losses.
"""

from typing import Any

import numpy as np
import torch
from ctgan.data_sampler import DataSampler
from ctgan.data_transformer import SpanInfo
from ctgan.synthesizers.base import set_random_states
from ctgan.synthesizers.ctgan import Discriminator, Generator
from scipy.special import ndtri
from scipy.stats import rankdata
from sklearn.cluster import KMeans
from torch import Tensor
from torch.nn import functional

from ..devices import torch_threads
from .coordinates import SIZES, Matrix
from .examples import Examples
from .network import WEIGHT_STEP, Network, to_grid

SETTINGS: dict[str, Any] = {
    "embedding_dim": 64,
    "generator_dim": (128, 128),
    "discriminator_dim": (256, 128),
    "batch_size": 128,
    "adam": {"lr": 1e-3, "betas": (0.5, 0.9), "weight_decay": 1e-6},
}
TEMPERATURE = 0.2  # of the Gumbel softmax
FAMILIES = 24
DESIGNS_PER_FAMILY = 25
SCORE_RANGE = 2.5  # standard deviations that span half of the network's tanh


def train_network(examples: Examples, epochs: int, rng: np.random.Generator) -> Network:
    """Runs on one thread: more would change the result, and gain little at this size."""
    preset_counts = [len(table) for table in examples.presets]
    scores = [_normal_scores(examples.coordinates[name], rng) for name in SIZES]
    one_hots = [np.eye(n)[rows] for n, rows in zip(preset_counts, examples.chosen, strict=True)]
    rows = np.column_stack([np.clip(np.transpose(scores) / SCORE_RANGE, -0.99, 0.99), *one_hots])
    family = _families(examples, rng)
    seed = int(rng.integers(2**32))
    states = np.random.RandomState(seed), torch.Generator().manual_seed(seed)
    with torch_threads(1), torch.enable_grad(), set_random_states(states, lambda _: None):
        generator = _train(np.hstack([rows, family]), [*preset_counts, family.shape[1]], epochs)
    return export_network(generator, family.mean(0))


def _train(rows: Matrix, choices: list[int], epochs: int) -> Generator:
    """A row is the sizes' scores, then one-hot `choices`, of which the last is the condition."""
    width, families = rows.shape[1], choices[-1]
    count, latent = SETTINGS["batch_size"], SETTINGS["embedding_dim"]
    spans = [[SpanInfo(width - families, "tanh")], [SpanInfo(families, "softmax")]]
    sampler = DataSampler(rows, spans, log_frequency=False)
    generator = Generator(latent + families, SETTINGS["generator_dim"], width)
    critic = Discriminator(width + families, SETTINGS["discriminator_dim"], pac=1)
    adams = {
        it: torch.optim.Adam(it.parameters(), **SETTINGS["adam"]) for it in (generator, critic)
    }

    def generate() -> tuple[Tensor, Tensor, np.ndarray]:
        """Rows with their conditions, the logits of their families, and the families asked for."""
        drawn: Any = sampler.sample_condvec(count)
        condition, family = torch.from_numpy(drawn[0]), drawn[-1]
        outputs = generator(torch.cat([torch.randn(count, latent), condition], 1))
        scores, *logits = outputs.split([len(SIZES), *choices], 1)
        chosen = [functional.gumbel_softmax(group, TEMPERATURE) for group in logits]
        return torch.cat([scores.tanh(), *chosen, condition], 1), logits[-1], family

    def descend(network: Generator | Discriminator, *losses: Tensor) -> None:
        adams[network].zero_grad()
        for loss in losses:
            loss.backward(inputs=list(network.parameters()))
        adams[network].step()

    for _ in range(epochs * (len(rows) // count)):
        with torch.no_grad():
            fake, _, family = generate()
        real = sampler.sample_data(
            rows, count, np.zeros_like(family), np.random.permutation(family)
        )
        real = torch.from_numpy(np.hstack([real, real[:, -families:]])).float()
        gap = critic(fake).mean() - critic(real).mean()
        descend(critic, critic.calc_gradient_penalty(real, fake.requires_grad_(), pac=1), gap)
        fake, logits, family = generate()
        disobedience = functional.cross_entropy(logits, torch.from_numpy(family))
        descend(generator, disobedience - critic(fake).mean())
    return generator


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
