"""The parameters-to-CLIP network."""

import json
from contextlib import suppress
from pathlib import Path
from typing import Any, Self

import torch
from torch import Tensor, nn

from ...geometry.frame import Frame
from ...schemas.manifest import RECIPE
from ...schemas.parameters import ONE_HOT_NAMES
from ..clip.weights import FOLDER_MARK
from ..store import SHIPPED_MODELS, read_config, read_weights, save_model
from .features import picture_features


class EmbeddingSurrogate(nn.Module):
    """Maps (n, 90) one-hot designs to the expected unit-length embedding of their pictures."""

    centre: Tensor
    spread: Tensor
    least: Tensor
    most: Tensor
    mean_embedding: Tensor
    embedding_spread: Tensor

    def __init__(self, clip_model: str, dimensions: int, width: int, depth: int) -> None:
        super().__init__()
        self.clip_model = clip_model
        self.shape = {"dimensions": dimensions, "width": width, "depth": depth}
        measures, waves = picture_features(torch.ones(1, len(ONE_HOT_NAMES)))
        for name in ("centre", "spread", "least", "most"):
            self.register_buffer(name, torch.ones(measures.shape[1]))
        self.register_buffer("mean_embedding", torch.zeros(dimensions))
        self.register_buffer("embedding_spread", torch.ones(()))
        self.entry = nn.Linear(measures.shape[1] + waves.shape[1], width)
        self.blocks = nn.ModuleList(
            nn.Sequential(
                nn.LayerNorm(width), nn.Linear(width, width), nn.SiLU(), nn.Linear(width, width)
            )
            for _ in range(depth)
        )
        self.exit = nn.Sequential(nn.LayerNorm(width), nn.Linear(width, dimensions))

    def forward(self, one_hot: Tensor, frame: Frame | None = None) -> Tensor:
        """`frame` spares solving the geometry again, if the caller has it."""
        return self.mean_embedding + self.embedding_spread * self.offset(
            self.inputs(one_hot, frame)
        )

    def outside(self, one_hot: Tensor) -> Tensor:
        """Whether each design has a visible measure beyond any seen in training."""
        measures, _ = picture_features(one_hot)
        margin = 0.01 * self.spread
        return ((measures < self.least - margin) | (measures > self.most + margin)).any(1)

    def inputs(self, one_hot: Tensor, frame: Frame | None = None) -> Tensor:
        measures, waves = picture_features(one_hot, frame)
        # asinh keeps outlandish designs from driving the network far outside what it knows.
        standard = ((measures - self.centre) / self.spread).asinh()
        return torch.cat([standard, waves], 1).to(self.centre.dtype)

    def offset(self, inputs: Tensor) -> Tensor:
        """The standardised difference from the mean embedding."""
        hidden = self.entry(inputs)
        for block in self.blocks:
            hidden = hidden + block(hidden)
        return self.exit(hidden)

    def save(self, folder: Path, config: dict[str, Any], card: str) -> None:
        matrices_halved = {
            name: (value.half() if value.ndim == 2 else value).cpu()
            for name, value in self.state_dict().items()
        }
        config = {"clip_model": public_name(self.clip_model), "shape": self.shape, **config}
        save_model(folder, matrices_halved, config, card)

    @classmethod
    def load(cls, folder: Path | str = SHIPPED_MODELS / "embedding") -> Self:
        config, weights = read_config(Path(folder)), read_weights(Path(folder))
        with torch.random.fork_rng(devices=[]):
            model = cls(_located(config["clip_model"], Path(folder)), **config["shape"])
        model.load_state_dict({name: torch.from_numpy(value) for name, value in weights.items()})
        return model.eval().requires_grad_(False)


def public_name(clip_model: str) -> str:
    """The CLIP model as a published file may name it: with no local path."""
    folder = Path(clip_model)
    return FOLDER_MARK + folder.resolve().name if folder.is_dir() else clip_model


def _located(name: str, model_folder: Path) -> str:
    """A public name's folder, if the dataset's private recipe has it."""
    if not name.startswith(FOLDER_MARK):
        return name
    with suppress(OSError, ValueError, LookupError, TypeError):
        recipe = json.loads((model_folder.resolve().parent.parent / RECIPE).read_bytes())
        if public_name(location := recipe["settings"]["clip_model"]["location"]) == name:
            return location
    return name
