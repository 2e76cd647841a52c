"""What the generative models share: their data, their randomness and an auxiliary loss."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import pairwise

import torch
from torch import Tensor, nn

from ...schemas.errors import BikeforgeError
from .loop import Loss, Schedule, train


@dataclass(frozen=True)
class Auxiliary:
    """A further loss, on a batch that the model generates."""

    loss: Callable[[Tensor, Tensor], Tensor]
    """Takes the samples and, for each, the row of the model's `conditions` that it was made for."""
    start: float = 0.0
    """The share of the training that passes without it."""

    def __call__(self, progress: float, samples: Tensor, rows: Tensor) -> Tensor | float:
        return self.loss(samples, rows) if progress >= self.start else 0.0


def perceptron(sizes: Sequence[int], activation: nn.Module, random: torch.Generator) -> nn.Module:
    """Linear layers with torch's usual first weights, drawn from `random` and on its device."""
    layers: list[nn.Module] = []
    for inputs, outputs in pairwise(sizes):
        layer = nn.utils.skip_init(nn.Linear, inputs, outputs, device=random.device)
        for weights in layer.parameters():
            nn.init.uniform_(weights, -(inputs**-0.5), inputs**-0.5, random)
        layers += [layer, activation]
    return nn.Sequential(*layers[:-1])


class Model(ABC):
    """A model of the rows of `data`, on their device. Columns should be of about unit scale.

    `conditions` has a row for each row of data. If not `paired`, it is instead a pool of any
    length that says nothing about the data, and only the auxiliary loss gives it a meaning.
    """

    def __init__(self, data: Tensor, conditions: Tensor | None, paired: bool, seed: int) -> None:
        self.data = data.float()
        self.conditions = self.data[:, :0] if conditions is None else conditions.to(self.data)
        if paired and len(self.conditions) != len(data):
            raise BikeforgeError(f"{len(data):,} rows have {len(self.conditions):,} conditions.")
        self.paired = paired
        self.width, self.condition_width = data.shape[1], self.conditions.shape[1]
        self.random = torch.Generator(data.device).manual_seed(seed)

    def fit(self, schedule: Schedule, auxiliary: Auxiliary | None = None) -> int:
        """Trains, or trains further. Returns the number of steps taken."""
        auxiliary = auxiliary or Auxiliary(lambda *_: torch.zeros(()))
        return train(self._losses(schedule.batch_size, auxiliary), schedule)

    def sample(self, count: int, conditions: Tensor | None = None) -> Tensor:
        """`count` new rows. A conditional model needs a condition for each, or one for all."""
        with torch.no_grad():
            return self._generate(self._one_each(count, conditions))

    @abstractmethod
    def _losses(self, batch_size: int, auxiliary: Auxiliary) -> dict[nn.Module, Loss]: ...

    @abstractmethod
    def _generate(self, conditions: Tensor) -> Tensor: ...

    def _one_each(self, count: int, conditions: Tensor | None) -> Tensor:
        given = self.data[:1, :0] if conditions is None else conditions.to(self.data)
        if given.shape not in ((1, self.condition_width), (count, self.condition_width)):
            raise BikeforgeError(
                f"The model needs 1 or {count:,} conditions of {self.condition_width} values, "
                f"not a table of shape {tuple(given.shape)}."
            )
        return given.expand(count, -1)

    def _batch(self, size: int) -> tuple[Tensor, Tensor]:
        """Random data, and the rows of the conditions that go with them."""
        rows = self._indices(len(self.data), size)
        return self.data[rows], rows if self.paired else self._indices(len(self.conditions), size)

    def _indices(self, limit: int, count: int) -> Tensor:
        return torch.randint(limit, (count,), generator=self.random, device=self.data.device)

    def _noise(self, *shape: int) -> Tensor:
        return torch.randn(shape, generator=self.random, device=self.data.device)
