"""A generative adversarial network with the non-saturating loss."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn.functional import softplus

from .loop import Loss
from .model import Auxiliary, Model, perceptron


class Gan(Model):
    """The condition is appended to the input of both networks. Train it with a momentum of 0.5.

    `blur` is the deviation of noise on all that the discriminator sees. It keeps exact values in
    the data, such as a flag's 0 and 1, from giving every sample away.
    """

    def __init__(
        self,
        data: Tensor,
        conditions: Tensor | None = None,
        *,
        hidden: Sequence[int] = (100, 100),
        latent: int = 4,
        latent_deviation: float = 0.5,
        blur: float = 0.0,
        paired: bool = True,
        seed: int = 0,
    ) -> None:
        super().__init__(data, conditions, paired, seed)
        self.latent, self.latent_deviation, self.blur = latent, latent_deviation, blur
        leaky, extra = nn.LeakyReLU(0.2), self.condition_width
        self.generator = perceptron([latent + extra, *hidden, self.width], leaky, self.random)
        self.discriminator = perceptron([self.width + extra, *hidden, 1], leaky, self.random)

    def _losses(self, batch_size: int, auxiliary: Auxiliary) -> dict[nn.Module, Loss]:
        def discriminator_loss(_: float) -> Tensor:
            real, rows = self._batch(batch_size)
            conditions = self.conditions[rows]
            with torch.no_grad():
                both = torch.cat([real, self._generate(conditions)])
            of_real, of_fake = self._realism(both, conditions.repeat(2, 1)).chunk(2)
            return (softplus(-of_real) + softplus(of_fake)).mean()

        def generator_loss(progress: float) -> Tensor:
            rows = self._indices(len(self.conditions), batch_size)
            conditions = self.conditions[rows]
            fake = self._generate(conditions)
            loss = softplus(-self._realism(fake, conditions)).mean()
            return loss + auxiliary(progress, fake, rows)

        return {self.discriminator: discriminator_loss, self.generator: generator_loss}

    def _generate(self, conditions: Tensor) -> Tensor:
        codes = self.latent_deviation * self._noise(len(conditions), self.latent)
        return self.generator(torch.cat([codes, conditions], 1))

    def _realism(self, samples: Tensor, conditions: Tensor) -> Tensor:
        if self.blur:
            samples = samples + self.blur * self._noise(*samples.shape)
        return self.discriminator(torch.cat([samples, conditions], 1))
