"""The five networks that Bike-Bench's authors published with its revision."""

from collections.abc import Callable
from pathlib import Path
from zipfile import ZipFile

import numpy as np
import torch
from torch import Tensor
from torch.linalg import vecdot, vector_norm
from torch.nn.functional import linear

from ..schemas.sources.revised import revised_file

BLOCK_ROWS = 512  # a layer's output then stays in the processor's cache
ONEDNN_ROWS = 100  # from here on oneDNN repays its copies; on AMD it is twice as fast as MKL
BATCH_NORM_EPSILON = 1e-5

type Layer = tuple[Tensor, Tensor]


class PublishedNetwork:
    """A scaler and three linear layers with ReLU between, frozen and in float32."""

    def __init__(self, name: str, sources: Path | str | None, device: torch.device) -> None:
        # The scaler is a pickled object, but its two tensors are plain members of the archive.
        with ZipFile(revised_file(sources, f"{name}_scaler.pt")) as archive:
            self._mean, self._deviation = (
                torch.tensor(np.frombuffer(archive.read(f"{name}_scaler/data/{n}"), "<f4"))
                for n in (0, 1)
            )
        self._mean, self._deviation = self._mean.to(device), self._deviation.to(device)
        file = revised_file(sources, f"{name}_model_weights.pt")
        layers = self._layers_of(torch.load(file, "cpu", weights_only=True))
        self._layers = [(w.float().to(device), bias.float().to(device)) for w, bias in layers]
        self._has_onednn = device.type == "cpu" and torch.backends.mkldnn.is_available()

    def __call__(self, inputs: Tensor) -> Tensor:
        return _in_blocks(self._predict, inputs)

    def _predict(self, inputs: Tensor) -> Tensor:
        scaled = (inputs - self._mean) / self._deviation
        if self._has_onednn and len(scaled) >= ONEDNN_ROWS:
            return self._forward(scaled.to_mkldnn()).to_dense()
        return self._forward(scaled)

    def _forward(self, values: Tensor) -> Tensor:
        for layer in self._layers[:-1]:
            values = linear(values, *layer).relu_()
        return linear(values, *self._layers[-1])

    def _layers_of(self, state: dict[str, Tensor]) -> list[Layer]:
        return [_layer(state, f"network.{n}") for n in (0, 3, 6)]


class AestheticsNetwork(PublishedNetwork):
    """Predicts the CLIP embedding of a design's picture, through three residual blocks."""

    def cosines(self, inputs: Tensor, targets: Tensor) -> Tensor:
        """Each embedding's cosine with its target, or with the only one."""

        def cosine(inputs: Tensor, targets: Tensor) -> Tensor:
            looks = self._predict(inputs)
            lengths = vector_norm(looks, dim=1) * vector_norm(targets, dim=1)
            return vecdot(looks, targets) / lengths

        return _in_blocks(cosine, inputs, targets.expand(len(inputs), -1))

    def average_look(self) -> Tensor:
        """The (1, 512) embedding of the mean design."""
        return self._predict(self._mean[None])

    def _forward(self, values: Tensor) -> Tensor:
        initial, *blocks, final = self._layers
        values = linear(values, *initial)
        for first, second in zip(blocks[::2], blocks[1::2], strict=True):
            values = values + linear(linear(values, *first).relu_(), *second).relu_()
        return linear(values, *final)

    def _layers_of(self, state: dict[str, Tensor]) -> list[Layer]:
        """Folds each batch normalisation into the linear layers around it.

        Its scales are all positive, so they pass through the ReLU before it. Its shifts add up
        along the residual path, and go into the bias of each layer that reads that path.
        """
        layers = [_layer(state, "initial_layer")]
        shift = torch.zeros_like(layers[0][1])

        def reading_the_path(name: str) -> Layer:
            weight, bias = _layer(state, name)
            return weight, bias + weight @ shift

        for block in (f"blocks.{n}.layers" for n in range(3)):
            weight, bias = _layer(state, f"{block}.2")
            gain, offset = _layer(state, f"{block}.4")
            scale = gain / (state[f"{block}.4.running_var"] + BATCH_NORM_EPSILON).sqrt()
            layers += [reading_the_path(f"{block}.0"), (weight * scale[:, None], bias * scale)]
            shift = shift + offset - scale * state[f"{block}.4.running_mean"]
        return [*layers, reading_the_path("final_layer")]


def _in_blocks(function: Callable[..., Tensor], *tensors: Tensor) -> Tensor:
    if len(tensors[0]) <= BLOCK_ROWS or not tensors[0].is_cpu:
        return function(*tensors)
    blocks = zip(*(tensor.split(BLOCK_ROWS) for tensor in tensors), strict=True)
    return torch.cat([function(*block) for block in blocks])


def _layer(state: dict[str, Tensor], name: str) -> Layer:
    return state[f"{name}.weight"].double(), state[f"{name}.bias"].double()
