"""Trains the parameters-to-CLIP surrogate from a stream of blocks, in flat memory."""

from collections.abc import Callable, Iterator
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn import functional

from ...schemas.errors import BikeforgeError
from ...schemas.markdown import markdown_table
from ..devices import fastest_accurate_dtype
from ..parity import parity_histogram
from .features import picture_features
from .network import EmbeddingSurrogate, public_name

HELD_OUT_EVERY = 20  # one id in this many is never trained on
MIN_DESIGNS = 2 * HELD_OUT_EVERY  # with fewer, too few are held out to give a fit any score
SCORED_AT_MOST = 2_000
BATCH_SIZE = 256
EPOCHS = 30
MOST_STEPS = 60_000
WIDTH, DEPTH = 384, 2  # small enough that evaluating one design stays quick


class Block(NamedTuple):
    ids: NDArray[np.int64]
    one_hot: NDArray[np.floating]
    embeddings: NDArray[np.floating]


def fit_embedding_surrogate(
    read_block: Callable[[int], Block],
    blocks: int,
    folder: Path,
    *,
    clip_model: str,
    seed: int = 0,
    device: str = "cpu",
) -> dict[str, Any]:
    """Fit on `read_block(0)` to `read_block(blocks - 1)`, save to `folder`, and give the scores."""

    def part(index: int, held_out: bool) -> tuple[Tensor, Tensor]:
        ids, one_hot, embeddings = read_block(index)
        rows = (ids % HELD_OUT_EVERY == HELD_OUT_EVERY - 1) == held_out
        designs, targets = (
            torch.from_numpy(a[rows]).float().to(device) for a in (one_hot, embeddings)
        )
        return designs, functional.normalize(targets)

    with torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(seed)
        model, count = _untrained((part(index, False) for index in range(blocks)), clip_model)
        steps = min(MOST_STEPS, EPOCHS * -(-count // BATCH_SIZE))
        _train(model, _batches(model, lambda index: part(index, False), blocks), steps)

    held_out = next(_pools((part(index, True) for index in range(blocks)), SCORED_AT_MOST), None)
    config: dict[str, Any] = {"seed": seed, "training_designs": count, "steps": steps, "scores": {}}
    if held_out and len(held_out[0]) > 1:
        designs, targets = (rows[:SCORED_AT_MOST] for rows in held_out)
        predicted = model(designs)
        config["scores"] = retrieval_scores(predicted, targets, model.mean_embedding)
        true, guess = (
            (e - model.mean_embedding).flatten().cpu().numpy() for e in (targets, predicted)
        )
        config["parity"] = [parity_histogram("CLIP components, less their mean", true, guess)]
    model.save(folder, config, _card(public_name(clip_model), config))
    return config["scores"]


def retrieval_scores(predicted: Tensor, true: Tensor, mean_embedding: Tensor) -> dict[str, float]:
    """How well each prediction picks its own picture out of all of `true`, by cosine."""
    true = functional.normalize(true)
    cosines = functional.normalize(predicted) @ true.T
    own = cosines.diagonal()
    beaten_by = (cosines >= own[:, None]).sum(1) - 1
    return {
        "designs": len(true),
        "ranked_above": 1 - beaten_by.double().mean().item() / (len(true) - 1),
        "top_1": (beaten_by == 0).double().mean().item(),
        "mean_cosine": own.mean().item(),
        "mean_cosine_of_the_mean": (true @ functional.normalize(mean_embedding, dim=0))
        .mean()
        .item(),
    }


def _untrained(
    parts: Iterator[tuple[Tensor, Tensor]], clip_model: str
) -> tuple[EmbeddingSurrogate, int]:
    """A network scaled for the data, and the number of designs."""
    counts, summaries = [], []
    for designs, targets in parts:
        if len(designs):
            measures = picture_features(designs)[0].double()
            counts.append(len(designs))
            summaries.append(
                (measures.sum(0), (measures**2).sum(0), *measures.aminmax(dim=0), targets.sum(0))
            )
    if not counts:
        raise BikeforgeError("There is no drawn design to train the embedding surrogate on")
    count = sum(counts)
    sums, squares, least, most, embeddings = map(torch.stack, zip(*summaries, strict=True))
    model = EmbeddingSurrogate(clip_model, embeddings.shape[1], WIDTH, DEPTH).to(sums.device)
    centre, mean_embedding = sums.sum(0) / count, embeddings.sum(0) / count
    spread = (squares.sum(0) / count - centre**2).clamp(min=0).sqrt()
    model.centre.copy_(centre)
    model.spread.copy_(spread.where(spread > 1e-4, 1))
    model.least.copy_(least.amin(0))
    model.most.copy_(most.amax(0))
    model.mean_embedding.copy_(mean_embedding)
    # Unit vectors vary about their mean m by 1 - |m|² in all.
    variance = (1 - mean_embedding.square().sum()).clamp(min=1e-6) / len(mean_embedding)
    model.embedding_spread.copy_(variance.sqrt())
    return model, count


def _batches(
    model: EmbeddingSurrogate, read: Callable[[int], tuple[Tensor, Tensor]], blocks: int
) -> Iterator[tuple[Tensor, Tensor]]:
    """Endless shuffled batches. Designs are independent draws, so a few blocks mix well enough."""
    while True:
        parts = (read(index) for index in torch.randperm(blocks).tolist())
        for designs, targets in _pools(parts, 20 * BATCH_SIZE):
            inputs = model.inputs(designs)
            offsets = (targets - model.mean_embedding) / model.embedding_spread
            for rows in torch.randperm(len(inputs)).tensor_split(-(-len(inputs) // BATCH_SIZE)):
                yield inputs[rows], offsets[rows]


def _pools(parts: Iterator[tuple[Tensor, Tensor]], rows: int) -> Iterator[tuple[Tensor, Tensor]]:
    """Joins parts until they hold `rows`, or run out."""
    designs, targets = [], []
    for part in parts:
        designs.append(part[0])
        targets.append(part[1])
        if sum(map(len, designs)) >= rows:
            yield torch.cat(designs), torch.cat(targets)
            designs, targets = [], []
    if sum(map(len, designs)):
        yield torch.cat(designs), torch.cat(targets)


def _train(model: EmbeddingSurrogate, batches: Iterator[tuple[Tensor, Tensor]], steps: int) -> None:
    device = model.centre.device
    half = fastest_accurate_dtype(device) == torch.bfloat16
    optimiser = torch.optim.AdamW(
        model.parameters(), betas=(0.9, 0.98), weight_decay=0.05, fused=True
    )
    for step, (inputs, offsets) in enumerate(islice(batches, steps)):
        share = min((step + 1) / (0.03 * steps + 1), 1 - step / steps)  # warm up, then decay
        optimiser.param_groups[0]["lr"] = 3e-3 * share
        with torch.autocast(device.type, torch.bfloat16, enabled=half):
            predicted = model.offset(inputs)
        optimiser.zero_grad()
        functional.mse_loss(predicted.float(), offsets).backward()
        optimiser.step()
    model.eval().requires_grad_(False)


def _card(clip_model: str, config: dict[str, Any]) -> str:
    scores = [(f"`{name}`", f"{value:.6g}") for name, value in config["scores"].items()]
    return f"""# Parameters-to-CLIP surrogate

A residual MLP that maps a design to the embedding that `{clip_model}` gives its picture.
It was trained on {config["training_designs"]:,} synthetic designs for {config["steps"]:,} steps,
with seed {config["seed"]}.

It is scored on designs that it never saw (one id in {HELD_OUT_EVERY}). `ranked_above` is the share
of the other pictures that lie farther from the prediction than the true one, on average.

{markdown_table(["Score", "Value"], scores)}
"""
