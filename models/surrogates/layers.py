"""The parts that the surrogates share: stacked networks, and the extent of the training data."""

from collections.abc import Sequence
from itertools import pairwise

import torch
from numpy.typing import ArrayLike
from torch import Tensor, nn
from torch.nn import functional


def add_constants(module: nn.Module, dtype: torch.dtype, **values: Tensor | ArrayLike) -> None:
    """Attach tensors that follow the module to a device, and are not saved with it."""
    for name, value in values.items():
        tensor = torch.as_tensor(value, dtype=dtype).contiguous()
        module.register_buffer(name, tensor, persistent=False)


class Ensemble(nn.Module):
    """Several perceptrons of one shape, run together as batched matrix products."""

    def __init__(self, members: int, sizes: Sequence[int]) -> None:
        super().__init__()
        self.members = members
        self.layers = nn.ModuleList(_Layer(members, *pair) for pair in pairwise(sizes))

    def initialise(self, generator: torch.Generator) -> None:
        """Random weights, but for the last layer: an untrained member predicts zero."""
        for layer in list(self.layers)[:-1]:
            for weights in layer.parameters():
                bound = layer.get_parameter("weight").shape[1] ** -0.5
                nn.init.uniform_(weights, -bound, bound, generator)

    def forward(self, inputs: Tensor) -> Tensor:
        """(row, input) or (member, row, input) to (member, row, output)."""
        first, *others = self.layers
        values = first.forward(inputs.expand(self.members, -1, -1))
        for layer in others:
            values = layer.forward(functional.silu(values))
        return values


class _Layer(nn.Module):
    def __init__(self, members: int, inputs: int, outputs: int) -> None:
        super().__init__()
        self.weight = nn.Parameter(torch.zeros(members, inputs, outputs))
        self.bias = nn.Parameter(torch.zeros(members, 1, outputs))

    def forward(self, inputs: Tensor) -> Tensor:
        return torch.baddbmm(self.bias, inputs, self.weight)


class Standardiser(nn.Module):
    """Centres and scales each input, and holds it within its training range.

    A network behind it stops changing where the data ends, so an optimiser gains nothing there.
    """

    centre: Tensor
    scale: Tensor
    low: Tensor
    high: Tensor

    def __init__(self, inputs: int) -> None:
        super().__init__()
        for name in ("centre", "scale", "low", "high"):
            self.register_buffer(name, torch.zeros(inputs))

    def fit(self, inputs: Tensor) -> None:
        self.centre.copy_(inputs.mean(0))
        self.scale.copy_(inputs.std(0).clamp(min=1e-6))
        self.low.copy_(inputs.amin(0))
        self.high.copy_(inputs.amax(0))

    def forward(self, inputs: Tensor) -> Tensor:
        held = inputs.to(self.low.dtype).clamp(self.low, self.high)
        return (held - self.centre) / self.scale


class Extent(nn.Module):
    """Tells rows that lie beyond all training rows, in one input or in a combination of inputs.

    The second is measured by Mahalanobis distance.
    """

    ROUNDING = 1e-4  # in standard deviations; keeps a training row inside after a change of unit
    whitening: Tensor
    farthest: Tensor

    def __init__(self, inputs: int) -> None:
        super().__init__()
        self.box = Standardiser(inputs)
        self.register_buffer("whitening", torch.zeros(inputs, inputs))
        self.register_buffer("farthest", torch.zeros(()))

    def fit(self, inputs: Tensor) -> None:
        self.box.fit(inputs)
        standard = self.box(inputs)
        variances, directions = torch.linalg.eigh(standard.T.double().cov())
        self.whitening.copy_(directions / (variances + 1e-2).sqrt())
        self.farthest.copy_((standard @ self.whitening).norm(dim=1).max() * 1.001)

    def forward(self, inputs: Tensor) -> Tensor:
        slack = self.box.scale * self.ROUNDING
        in_range = ((inputs >= self.box.low - slack) & (inputs <= self.box.high + slack)).all(1)
        return ~(in_range & ((self.box(inputs) @ self.whitening).norm(dim=1) <= self.farthest))
