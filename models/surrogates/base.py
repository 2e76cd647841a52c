"""What every surrogate can do: be loaded, and be saved with its scores."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar, Self

import torch
from torch import Tensor, nn

from ...schemas.errors import BikeforgeError
from ...schemas.markdown import markdown_table
from ..store import read_config, read_weights, save_model

CHUNK_ROWS = 512


@dataclass(frozen=True)
class Assessment:
    """A fitted surrogate's results on data that it was not fitted on."""

    scores: dict[str, float]
    parity: list[dict[str, Any]]


class Surrogate(nn.Module):
    """A differentiable model of one source dataset. Its docstring becomes its model card."""

    NAME: ClassVar[str]
    DATASET: ClassVar[str]

    @classmethod
    def load(cls, folder: Path) -> Self:
        """Read the model in `folder`, such as `SHIPPED_MODELS / "drag"`, with weights frozen."""
        folder = Path(folder)
        if read_config(folder).get("model") != cls.NAME:
            raise BikeforgeError(f"{folder} does not hold the {cls.NAME} surrogate.")
        model = cls()
        weights = {name: torch.from_numpy(array) for name, array in read_weights(folder).items()}
        try:
            model.load_state_dict(weights)
        except RuntimeError as error:
            raise BikeforgeError(
                f"{folder} was fitted by another version of bikeforge. Run bikeforge refit."
            ) from error
        return model.requires_grad_(False).eval()

    def save(self, folder: Path, assessment: Assessment, seed: int, credit: str) -> None:
        config = {
            "model": self.NAME,
            "seed": seed,
            "scores": assessment.scores,
            "parity": assessment.parity,
        }
        rows = ((f"`{name}`", f"{value:.4g}") for name, value in assessment.scores.items())
        card = (
            f"# The {self.NAME} surrogate\n\n{inspect.getdoc(self)}\n\n"
            f"## Data\n\nFitted on the train split of `{self.DATASET}`, with seed {seed}. "
            f"{credit}\n\n## Measured scores\n\n{markdown_table(('Score', 'Value'), rows)}\n"
        )
        save_model(folder, self.state_dict(), config, card)


def in_chunks(function: Callable[[Tensor], Tensor], rows: Tensor) -> Tensor:
    """Apply a row-wise function in pieces that fit the processor's cache, to bound memory."""
    if rows.shape[0] <= CHUNK_ROWS or rows.device.type != "cpu":
        return function(rows)
    return torch.cat([function(chunk) for chunk in rows.split(CHUNK_ROWS)])
