"""A variational autoencoder."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn.functional import mse_loss

from .loop import Loss
from .model import Auxiliary, Model, perceptron


class Vae(Model):
    """The loss is the mean squared error plus `kl_weight` times the KL divergence of a code.

    The condition is appended to the input of both networks. The auxiliary loss judges the
    reconstructions: nothing would hold samples of the prior near the data.
    """

    def __init__(
        self,
        data: Tensor,
        conditions: Tensor | None = None,
        *,
        hidden: Sequence[int] = (100, 100, 100),
        latent: int = 4,
        kl_weight: float = 0.05,
        paired: bool = True,
        seed: int = 0,
    ) -> None:
        super().__init__(data, conditions, paired, seed)
        self.latent, self.kl_weight = latent, kl_weight
        relu, extra = nn.ReLU(), self.condition_width
        self.encoder = perceptron([self.width + extra, *hidden, 2 * latent], relu, self.random)
        self.decoder = perceptron([latent + extra, *hidden, self.width], relu, self.random)

    def _losses(self, batch_size: int, auxiliary: Auxiliary) -> dict[nn.Module, Loss]:
        def loss(progress: float) -> Tensor:
            real, rows = self._batch(batch_size)
            conditions = self.conditions[rows]
            mean, log_variance = self.encoder(torch.cat([real, conditions], 1)).chunk(2, 1)
            codes = mean + (log_variance / 2).exp() * self._noise(batch_size, self.latent)
            divergence = (mean.square() + log_variance.expm1() - log_variance).sum(1).mean() / 2
            rebuilt = self._decode(codes, conditions)
            total = mse_loss(rebuilt, real) + self.kl_weight * divergence
            return total + auxiliary(progress, rebuilt, rows)

        return {nn.ModuleList([self.encoder, self.decoder]): loss}

    def _generate(self, conditions: Tensor) -> Tensor:
        return self._decode(self._noise(len(conditions), self.latent), conditions)

    def _decode(self, codes: Tensor, conditions: Tensor) -> Tensor:
        return self.decoder(torch.cat([codes, conditions], 1))
