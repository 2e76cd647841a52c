"""The share of people who find a bike easy to use."""

from itertools import product

import numpy as np
import torch
from torch import Tensor

from ...schemas.encoding import to_one_hot
from ...schemas.errors import BikeforgeError
from ...schemas.parameters import ONE_HOT_NAMES
from ...schemas.sources import PreparedSources
from ...schemas.sources.columns import USABILITY_INPUTS
from ..parity import parity_histogram
from .base import Assessment, Surrogate, in_chunks
from .layers import Extent, Standardiser, add_constants
from .training import columns, is_train, r_squared

GRID_SD = np.arange(-4.0, 4.5)  # where the bumps stand, along each of the three main inputs
BUMP_WIDTH_SD = 0.8
LARGEST_SD = 4.0
# Ratings are drawn in from 0 and 1 by this much before taking logits, which would be infinite.
RATING_MARGIN = 0.1
LINEAR_SHARES, NOISE_SHARES = (0.05, 0.1, 0.2, 0.4, 0.8), (0.1, 0.2, 0.4, 0.8, 1.6)
FOLDS, REPEATS = 5, 10


class UsabilitySurrogate(Surrogate):
    """Predicts the share of raters who find each of (n, 90) designs easy to use, as (n,).

    It is the mean of a Gaussian process on the rating's logit: smooth in saddle height, stack and
    chain stay length, and linear in every other parameter but the walls, which raters cannot see.
    The linear part is held within its range over the 160 rated bikes that it rests on. With so
    few, small differences mean little.
    """

    NAME, DATASET = "usability", "usability"
    main_inputs: Tensor
    grid: Tensor
    visible: Tensor
    bump_weights: Tensor
    linear_weights: Tensor
    offset: Tensor

    def __init__(self) -> None:
        super().__init__()
        add_constants(self, torch.int64, main_inputs=[*map(ONE_HOT_NAMES.index, USABILITY_INPUTS)])
        visible = [not name.startswith("Wall thickness") for name in ONE_HOT_NAMES]
        add_constants(self, torch.float32, grid=GRID_SD, visible=visible)
        self.standardise = Standardiser(len(ONE_HOT_NAMES))
        self.extent = Extent(len(USABILITY_INPUTS) + 1)
        self.register_buffer("bump_weights", torch.zeros(len(GRID_SD) ** 3))
        self.register_buffer("linear_weights", torch.zeros(len(ONE_HOT_NAMES)))
        self.register_buffer("offset", torch.zeros(()))

    def forward(self, one_hot: Tensor) -> Tensor:
        return in_chunks(self._rating, one_hot).to(one_hot.dtype)

    def outside(self, one_hot: Tensor) -> Tensor:
        """Whether each design is beyond the rated ones, in the main inputs or the linear term."""
        return self.extent(self._summary(one_hot))

    def _rating(self, one_hot: Tensor) -> Tensor:
        standard = self._standard(one_hot)
        smooth = self._bumps(standard) @ self.bump_weights
        # Dozens of small effects would otherwise add up to a rating that no bike was given.
        rated = self.extent.box
        linear = (standard @ self.linear_weights).clamp(rated.low[-1], rated.high[-1])
        return (self.offset + smooth + linear).sigmoid()

    def _standard(self, one_hot: Tensor) -> Tensor:
        return self.standardise.forward(one_hot).clamp(-LARGEST_SD, LARGEST_SD)

    def _bumps(self, standard: Tensor) -> Tensor:
        """Gaussians on a regular grid: they stand in for the kernel, and store no rated bike."""
        offsets = standard.index_select(1, self.main_inputs).unsqueeze(2) - self.grid
        first, second, third = (offsets.square() * (-0.5 / BUMP_WIDTH_SD**2)).exp().unbind(1)
        plane = (first.unsqueeze(2) * second.unsqueeze(1)).flatten(1)
        return (plane.unsqueeze(2) * third.unsqueeze(1)).flatten(1)

    def _summary(self, one_hot: Tensor) -> Tensor:
        linear = self._standard(one_hot) @ self.linear_weights
        return torch.cat([one_hot[:, self.main_inputs], linear[:, None]], 1)

    def fit(self, one_hot: Tensor, ratings: Tensor) -> None:
        """Choose the kernel's mix and the noise by marginal likelihood, then store the mean."""
        self.standardise.fit(one_hot)
        standard = self._standard(one_hot)
        bumps, linear = self._bumps(standard).double(), (standard * self.visible).double()
        logits = (0.5 + (ratings - 0.5) * (1 - RATING_MARGIN)).logit()
        targets = logits - logits.mean()
        smooth_kernel, linear_kernel = bumps @ bumps.T, linear @ linear.T
        smooth_scale, linear_scale = smooth_kernel.trace(), linear_kernel.trace()

        def solve(shares: tuple[float, float]) -> tuple[float, Tensor]:
            kernel = smooth_kernel / smooth_scale + linear_kernel * (shares[0] / linear_scale)
            factor = torch.linalg.cholesky(
                kernel + torch.eye(len(kernel)) * shares[1] / len(kernel)
            )
            weights = torch.cholesky_solve(targets[:, None], factor)[:, 0]
            misfit = (targets @ weights).log() / 2 + factor.diagonal().log().mean()
            return float(misfit), weights

        best = min(product(LINEAR_SHARES, NOISE_SHARES), key=lambda shares: solve(shares)[0])
        _, weights = solve(best)
        self.bump_weights.copy_(weights @ bumps / smooth_scale)
        self.linear_weights.copy_(weights @ linear * best[0] / linear_scale)
        self.offset.copy_(logits.mean())
        self.extent.fit(self._summary(one_hot))


def fit(
    prepared: PreparedSources, effort: float, seed: int
) -> tuple[UsabilitySurrogate, Assessment]:
    table = prepared.tables[UsabilitySurrogate.DATASET]
    one_hot, ratings = _rated_designs(prepared), columns(table, ["rating"])[:, 0]

    def fitted_on(rows: Tensor) -> UsabilitySurrogate:
        model = UsabilitySurrogate()
        model.fit(one_hot[rows], ratings[rows])
        return model

    generator = torch.Generator().manual_seed(seed)
    held_out = ratings.new_empty(len(ratings), max(2, round(REPEATS * effort)))
    for repeat in held_out.T:
        folds = torch.randperm(len(ratings), generator=generator) % FOLDS
        for fold in range(FOLDS):
            repeat[folds == fold] = fitted_on(folds != fold)(one_hot[folds == fold])
    explained = r_squared(ratings[:, None], held_out)
    in_train = is_train(table)
    model = fitted_on(in_train)
    scores = {
        "cross_validated_r2": float(explained.mean()),
        "cross_validated_r2_deviation": float(explained.std()),
        "test_r2": float(r_squared(ratings[~in_train], model(one_hot[~in_train]))),
    }
    return model, Assessment(scores, [parity_histogram("Usability", ratings, held_out[:, 0])])


def _rated_designs(prepared: PreparedSources) -> Tensor:
    designs = prepared.tables["real_designs"]
    row_of = {design_id: row for row, design_id in enumerate(designs["id"].to_pylist())}
    try:
        rows = [row_of[design_id] for design_id in prepared.tables["usability"]["id"].to_pylist()]
    except KeyError as error:
        raise BikeforgeError(f"The rated design {error} is not among the real designs.") from error
    return torch.from_numpy(to_one_hot(designs)[rows])
