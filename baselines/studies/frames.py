"""The frame problem: FRAMED's frames, judged by the structure and validity surrogates."""

from collections import defaultdict
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import torch
from torch import Tensor
from torch.nn import functional

from ...geometry.buildable import geometric_checks
from ...models.store import SHIPPED_MODELS, model_digest
from ...models.surrogates import StructureSurrogate, ValiditySurrogate
from ...models.surrogates.frames import (
    FRAME_INPUTS,
    WALLED_TUBES,
    design_to_frame,
    frame_inputs,
    positions,
)
from ...models.surrogates.layers import Ensemble, Standardiser
from ...models.surrogates.structure import STRUCTURE_OUTPUTS
from ...models.surrogates.training import Schedule, columns, is_train, train
from ...schemas.digests import digest
from ...schemas.parameters import ONE_HOT_NAMES
from ...schemas.sources import prepare_sources, source_folder
from ...schemas.sources.columns import FRAME_MATERIALS, FRAME_PARAMETERS, STRUCTURE_FIELDS
from ...scoring import metrics
from ...scoring.metrics.inputs import Floats
from .problem import DESIGNS, Guide, Problem

# Each of the six outputs: mass, three compliances and two safety factors. The paper gives ten
# priorities, so a compliance has the sum of those of the displacements that it averages.
MAXIMISED = np.array([name.endswith("safety_factor") for name in STRUCTURE_OUTPUTS])
PRIORITY = (3.0, 4.0, 2.0, 2.0, 4.0, 4.0)
DECAY = (2.0, 4.0, 4.0, 4.0, 4.0, 4.0)
TARGET_QUANTILE = 0.75

VERDICTS = ("predicted_valid", "sound_geometry", "within_data")
# The checks that read nothing but the frame.
GEOMETRY_CHECKS = (
    "lower_extension_too_long",
    "extensions_overlap",
    "drop_exceeds_chain_stay",
    "down_tube_too_short",
    "wall_too_thick",
    "head_tube_behind_seat_tube",
    "joint_below_seat_tube",
    "top_tube_misses_seat_tube",
    "top_tube_misses_head_tube",
    "down_tube_misses_head_tube",
    "chain_stays_cross",
)
MATERIALS, FLAGS = positions(FRAME_MATERIALS), positions(("SSB_Include", "CSB_Include"))
WALLS = torch.tensor(positions(f"{tube} Thickness" for tube in WALLED_TUBES))

REGRESSOR_WIDTHS = (128, 128)
REGRESSOR_SCHEDULE = Schedule(epochs=40, batch_rows=256, learning_rate=8e-3, weight_decay=0.05)


def frames_problem(sources: str | Path | None, models: Path | None = None) -> Problem:
    """The training frames of `frame_structure`. Its test frames stand for a perfect model."""
    folder = Path(models or SHIPPED_MODELS)
    structure = StructureSurrogate.load(folder / StructureSurrogate.NAME)
    validity = ValiditySurrogate.load(folder / ValiditySurrogate.NAME)
    table = prepare_sources(source_folder(sources)).tables[StructureSurrogate.DATASET]
    in_train, every_design = is_train(table), with_log_walls(frame_inputs(table))
    designs, test_designs = every_design[in_train], every_design[~in_train].numpy()
    results = columns(table, [field.name for field in STRUCTURE_FIELDS])[in_train]
    to_frames = partial(nearest_frames, lowest=designs.amin(0), highest=designs.amax(0))

    def describe(rows: Floats) -> pd.DataFrame:
        frames = to_frames(torch.from_numpy(rows))
        numbers = torch.cat([frames, structure.from_frames(frames)], 1).numpy()
        return pd.DataFrame(numbers, columns=pd.Index(FRAME_INPUTS + STRUCTURE_OUTPUTS)).assign(
            predicted_valid=(validity.from_frames(frames) <= 0.5).numpy(),
            sound_geometry=has_sound_geometry(frames.numpy()),
            within_data=~structure.frames_outside(frames).numpy(),
        )

    low, high = np.quantile(results, [1 - TARGET_QUANTILE, TARGET_QUANTILE], axis=0)
    goal = {"target": np.where(MAXIMISED, high, low), "priority": PRIORITY, "decay": DECAY}
    content = digest(torch.cat([designs, results], 1).tolist())
    return Problem(
        name="frames",
        designs=designs.numpy(),
        unseen=lambda seed: np.random.default_rng(seed).permutation(test_designs)[:DESIGNS],
        describe=describe,
        options=goal
        | {
            "objectives": STRUCTURE_OUTPUTS,
            "maximise": np.array(STRUCTURE_OUTPUTS)[MAXIMISED].tolist(),
            "ignore": VERDICTS,
            "standardise": True,
        },
        guide=_guide(designs, results, to_frames, validity, goal),
        gan_widths=(128, 128, 128),
        batch_rows=64,
        annealed=True,
        digest=content + model_digest(folder / ValiditySurrogate.NAME),
    )


def with_log_walls(frames: Tensor) -> Tensor:
    """Frames as the GANs learn them. On a plain scale, they would make walls thinner than zero."""
    return frames.index_copy(1, WALLS, frames[:, WALLS].log())


def nearest_frames(designs: Tensor, lowest: Tensor, highest: Tensor) -> Tensor:
    """A GAN's rows as frames: within bounds, of one material, and each bridge there or not.

    Gradients pass straight through the rounding, so a blend of materials gains a GAN nothing.
    """
    held = designs.detach().clamp(lowest, highest)
    chosen = designs[:, MATERIALS].argmax(1)
    held[:, MATERIALS] = functional.one_hot(chosen, len(MATERIALS)).to(held.dtype)
    held[:, FLAGS] = held[:, FLAGS].round()
    held = held + (designs - designs.detach())
    return held.index_copy(1, WALLS, held[:, WALLS].exp())


def has_sound_geometry(frames: Floats) -> np.ndarray:
    """Whether each frame's tubes have bores and meet each other."""
    scales = design_to_frame().numpy()
    design = defaultdict(lambda: np.zeros(len(frames)))
    for column, name in FRAME_PARAMETERS.items():
        index = FRAME_INPUTS.index(column)
        design[name] = frames[:, index] / scales[ONE_HOT_NAMES.index(name), index]
    checks = geometric_checks(design)
    return (np.stack([checks[name] for name in GEOMETRY_CHECKS]) <= 0).all(0)


def _regressor(frames: Tensor, labels: Tensor) -> Callable[[Tensor], Tensor]:
    """A small network fitted to the simulations, so that no GAN is guided by its own judge."""
    standardise = Standardiser(frames.shape[1])
    standardise.fit(with_log_walls(frames))
    network = Ensemble(1, (frames.shape[1], *REGRESSOR_WIDTHS, labels.shape[1]))

    def predict(frames: Tensor) -> Tensor:
        return network(standardise(with_log_walls(frames)))[0]

    def loss(rows: Tensor) -> Tensor:
        return functional.smooth_l1_loss(predict(frames[rows[0]]), labels[rows[0]])

    train(network, loss, torch.arange(len(frames)), REGRESSOR_SCHEDULE, 1.0, seed=0)
    network.requires_grad_(False)
    return predict


def _guide(
    data: Tensor,
    results: Tensor,
    to_frames: Callable[[Tensor], Tensor],
    validity: ValiditySurrogate,
    goal: dict[str, Any],
) -> Guide:
    logs = results.log().float()
    centre, spread = logs.mean(0), logs.std(0)
    # Fitted on first use, since a resumed run may not need it.
    regressor = cache(lambda: _regressor(to_frames(data), (logs - centre) / spread))
    signs = torch.from_numpy(np.where(MAXIMISED, 1, -1))

    def merits(designs: Tensor) -> Tensor:
        return (signs * regressor()(to_frames(designs))).sigmoid()

    def achievement(designs: Tensor) -> Tensor:
        frames = to_frames(designs)
        predicted = (regressor()(frames) * spread + centre).exp()
        index = metrics.dtai(predicted, maximise=MAXIMISED, **goal)
        return index * (1 - validity.from_frames(frames))

    return Guide(merits=merits, achievement=achievement, dpp_weight=0.5)
