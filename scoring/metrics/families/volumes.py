"""The volume of a union of boxes that each run from the origin to one row of `corners`."""

import math

import moocore
import numpy as np
from numpy.typing import NDArray

from ..inputs import Floats

SWEPT_FROM_AXES = 6  # moocore is quicker in fewer, and slower by orders of magnitude in nine
BATCH_GAPS = 4_096  # fits the processor's cache
GAP_WORDS = 32  # a gap's own work, as the number of 64-bit words of corners that take as long
ESTIMATE_REPEATS, BATCH_CORNERS = 16, 32


def exact_volume(corners: Floats, most_work: float = math.inf) -> float | None:
    """The volume, or None if it takes more than `most_work`, of which a second holds about 10⁸.

    This is the box decomposition of Lacour, Klamroth and Fonseca (2017). Corners arrive from the
    highest in the last axis down. In the other axes, the space not yet covered is a set of gaps,
    each bounded on every axis by one corner. The first corner to enter a gap covers a box of it,
    and leaves smaller gaps. No gap depends on another, so they are taken in batches.
    """
    count, axes = corners.shape
    words = math.ceil(count / 64)
    if axes < SWEPT_FROM_AXES:
        work = count * (count if axes > 3 else 20)
        return float(moocore.hypervolume(-corners, ref=0.0)) if work <= most_work else None
    if count * words * axes > most_work:
        return None
    sweep = _Sweep(corners)
    pending, volume = [np.full((axes - 1, 1), count, sweep.ranks.dtype)], 0.0
    while pending:
        gaps = pending.pop()
        most_work -= gaps.shape[1] * (GAP_WORDS + words)
        if most_work < 0:
            return None
        covered, left = sweep.enter(gaps)
        volume += covered
        pending += (left[:, at : at + BATCH_GAPS] for at in range(0, left.shape[1], BATCH_GAPS))
    return volume


class _Sweep:
    """Works on ranks, from 0 for an axis's largest value to `count` for the origin. No two tie."""

    def __init__(self, corners: Floats) -> None:
        corners = corners[np.argsort(-corners[:, -1], kind="stable")]
        self.heights, bases = corners[:, -1], corners[:, :-1].T
        axes, count = bases.shape
        axis, order = np.arange(axes), np.argsort(-bases, kind="stable")
        self.ranks = order.argsort().astype(np.min_scalar_type(count))
        # Each table below is indexed by an axis and a rank.
        self.levels = np.pad(np.take_along_axis(bases, order, 1), [(0, 0), (0, 1)])
        self.other_ranks = np.pad(self.ranks.T[order], [(0, 0), (0, 1), (0, 0)])
        self.other_ranks[axis, :, axis] = 0
        self.larger = np.zeros((axes, count + 1, math.ceil(count / 64)), np.uint64)  # sets, as bits
        bits = np.uint64(1) << (order % 64).astype(np.uint64)
        self.larger[axis[:, None], np.arange(1, count + 1), order // 64] = bits
        np.bitwise_or.accumulate(self.larger, 1, out=self.larger)

    def enter(self, gaps: NDArray) -> tuple[float, NDArray]:
        """The volume that (axis, gap) ranks gain from their first corners, and the gaps left."""
        gaps, first = self._first_corners(gaps)
        entering, wide = self.ranks.take(first, 1), gaps.astype(np.intp)
        bounds, volumes = np.zeros(gaps.shape[::-1], gaps.dtype), self.heights[first]
        for axis, levels in enumerate(self.levels):
            far = np.maximum(bounds[:, axis], entering[axis])
            volumes *= levels.take(far) - levels.take(wide[axis])
            np.maximum(bounds, self.other_ranks[axis].take(wide[axis], 0), out=bounds)
        # A gap shrinks along an axis only where its other bounds still reach past the new one.
        shrinking = np.ascontiguousarray(bounds.T) <= entering
        shrunk = np.flatnonzero(shrinking)
        axis, parent = np.divmod(shrunk, len(first))
        left = gaps.take(parent, 1)
        left[axis, np.arange(len(axis))] = entering.take(shrunk)
        return float(volumes.sum()), left

    def _first_corners(self, gaps: NDArray) -> tuple[NDArray, NDArray[np.intp]]:
        """The gaps that any corner enters, and the first to enter each."""
        inside = self.larger[0].take(gaps[0], 0)
        for larger, ranks in zip(self.larger[1:], gaps[1:], strict=True):
            inside &= larger.take(ranks, 0)
        filled = np.flatnonzero(inside)
        gap, word = np.divmod(filled, inside.shape[1])
        leading = np.flatnonzero(np.diff(gap, prepend=-1))
        bits = inside.take(filled[leading])
        return gaps.take(gap[leading], 1), word[leading] * 64 + np.bitwise_count(~bits & (bits - 1))


def estimated_volume(corners: Floats, seed: int = 0) -> tuple[float, float]:
    """An unbiased estimate and its standard error, in time linear in the number of corners.

    Quasi-random rays leave the origin, and each reaches a share of the way across the bounding
    box. The volume is the mean of that share to the power of the number of axes.
    """
    from scipy.stats import qmc

    axes, extents, random = corners.shape[1], corners.max(0), np.random.default_rng(seed)
    scaled = (corners / extents).astype(np.float32)
    count = 2 ** int(np.clip(22 - math.log2(len(corners)), 11, 14))  # more, where they are cheap
    volumes = []
    for _ in range(ESTIMATE_REPEATS):
        rays = qmc.Sobol(axes, rng=random).random(count).T + 1e-12
        per_length = np.ascontiguousarray(rays.max(0) / rays, np.float32)
        reach = np.zeros(count)
        for batch in np.array_split(scaled, math.ceil(len(scaled) / BATCH_CORNERS)):
            within = np.ones((len(batch), count), np.float32)
            for sides, factors in zip(batch.T, per_length, strict=True):
                np.minimum(within, sides[:, None] * factors, out=within)
            reach = np.maximum(reach, within.max(0))
        volumes.append((reach**axes).mean() * extents.prod())
    return float(np.mean(volumes)), float(np.std(volumes, ddof=1) / math.sqrt(ESTIMATE_REPEATS))
