"""The training loop, and the helpers for data and scores that the fits share."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import torch
from torch import Tensor

from .layers import Ensemble

type Loss = Callable[[Tensor], Tensor]  # (member, row) indices of training rows to a scalar


@dataclass(frozen=True)
class Schedule:
    epochs: int
    batch_rows: int
    learning_rate: float
    weight_decay: float


def train(
    network: Ensemble, loss: Loss, rows: Tensor, schedule: Schedule, effort: float, seed: int
) -> None:
    """Fit `network` with AdamW. Each member draws its own batches from `rows`."""
    generator = torch.Generator().manual_seed(seed)
    network.initialise(generator)
    optimiser = torch.optim.AdamW(
        network.parameters(), betas=(0.9, 0.99), weight_decay=schedule.weight_decay, fused=True
    )
    epochs = math.ceil(schedule.epochs * effort)
    steps = epochs * math.ceil(len(rows) / schedule.batch_rows)
    step = 0
    with torch.enable_grad():
        for _ in range(epochs):
            order = torch.rand(network.members, len(rows), generator=generator).argsort(1)
            for batch in rows[order].tensor_split(steps // epochs, 1):
                progress = (step + 0.5) / steps
                share = min(progress / 0.05, (1 - progress) / 0.95)  # warm up, then decay
                optimiser.param_groups[0]["lr"] = schedule.learning_rate * share
                optimiser.zero_grad()
                loss(batch).backward()
                optimiser.step()
                step += 1


def columns(table: pa.Table, names: Sequence[str]) -> Tensor:
    """The named columns as a (row, column) tensor of float64."""
    return torch.from_numpy(np.column_stack([table[name].to_numpy() for name in names])).double()


def is_train(table: pa.Table) -> Tensor:
    return torch.from_numpy(table["split"].to_numpy() == "train")


def r_squared(true: Tensor, predicted: Tensor) -> Tensor:
    """The share of each column's variance that is explained."""
    return 1 - (true - predicted).square().mean(0) / true.var(0, correction=0)
