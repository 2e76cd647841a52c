"""A denoising diffusion model, with optional guidance."""

import math
from collections.abc import Callable, Sequence

import torch
from torch import Tensor, nn
from torch.nn.functional import mse_loss

from .loop import Loss
from .model import Auxiliary, Model, perceptron

type Guide = Callable[[Tensor, float], Tensor]
"""Takes the estimate of the clean rows and the time, from 1 to 0, and returns a better estimate."""

FREQUENCIES = 8
SAMPLING_STEPS = 50


class Diffusion(Model):
    """At time t in [0, 1] a row x is cos(a) x + sin(a) noise, with a = t pi / 2.

    The network predicts the velocity cos(a) noise - sin(a) x, which gives a usable estimate of x
    at every noise level. The auxiliary loss judges that estimate.
    """

    def __init__(
        self,
        data: Tensor,
        conditions: Tensor | None = None,
        *,
        hidden: Sequence[int] = (256, 256, 256),
        paired: bool = True,
        seed: int = 0,
    ) -> None:
        super().__init__(data, conditions, paired, seed)
        inputs = self.width + self.condition_width + FREQUENCIES
        self.network = perceptron([inputs, *hidden, self.width], nn.SiLU(), self.random)
        self._frequencies = torch.arange(1, FREQUENCIES + 1, device=data.device) * 2.0

    def sample(
        self, count: int, conditions: Tensor | None = None, guide: Guide | None = None
    ) -> Tensor:
        with torch.no_grad():
            return self._generate(self._one_each(count, conditions), guide)

    def _losses(self, batch_size: int, auxiliary: Auxiliary) -> dict[nn.Module, Loss]:
        def loss(progress: float) -> Tensor:
            real, rows = self._batch(batch_size)
            times = torch.rand(batch_size, 1, generator=self.random, device=real.device)
            angles, noise = times * math.pi / 2, self._noise(*real.shape)
            signal, spread = angles.cos(), angles.sin()
            noisy = signal * real + spread * noise
            velocity = self._velocity(noisy, angles, self.conditions[rows])
            error = mse_loss(velocity, signal * noise - spread * real)
            return error + auxiliary(progress, signal * noisy - spread * velocity, rows)

        return {self.network: loss}

    def _generate(self, conditions: Tensor, guide: Guide | None = None) -> Tensor:
        """Ancestral sampling: each step draws from the posterior given the clean estimate."""
        noisy = self._noise(len(conditions), self.width)
        for step in range(SAMPLING_STEPS, 0, -1):
            now, then = (k / SAMPLING_STEPS * math.pi / 2 for k in (step, step - 1))
            velocity = self._velocity(noisy, noisy.new_full((len(noisy), 1), now), conditions)
            clean = math.cos(now) * noisy - math.sin(now) * velocity
            if guide:
                clean = guide(clean, step / SAMPLING_STEPS)
            kept = math.tan(then) / math.tan(now)  # the correlation of the two noises
            noise = (noisy - math.cos(now) * clean) / math.sin(now)
            noise = kept * noise + math.sqrt(1 - kept**2) * self._noise(*noisy.shape)
            noisy = math.cos(then) * clean + math.sin(then) * noise
        return noisy

    def _velocity(self, noisy: Tensor, angles: Tensor, conditions: Tensor) -> Tensor:
        return self.network(torch.cat([noisy, conditions, (angles * self._frequencies).cos()], 1))
