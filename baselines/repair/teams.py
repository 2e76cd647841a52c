"""Makes members work as a set: for a large hypervolume, or to resemble real designs."""

import torch
from torch import Tensor

from .optimiser import Population

VOLUME_SAMPLES, FACE_SAMPLES = 4_096, 48
FACE_MEMORY = 0.8


def widest(members: Population, count: int, random: torch.Generator) -> Tensor:
    """The rows of `count` members, each adding the most hypervolume to those before it."""
    corners = members.gains.clamp(min=0).float() * members.valid[:, None]
    points = torch.rand(VOLUME_SAMPLES, corners.shape[1], generator=random) * corners.amax(0)
    covers = torch.ones(len(corners), VOLUME_SAMPLES, dtype=torch.bool)
    for sides, places in zip(corners.T, points.T, strict=True):
        covers &= sides[:, None] > places
    covers, worth = covers.float(), torch.ones(VOLUME_SAMPLES)
    rows: list[int] = []
    for _ in range(count):
        added = covers @ worth + 1e-9 * members.valid
        added[rows[len(rows) - len(rows) % len(members) :]] = -1
        rows.append(int(added.argmax()))
        # A covered point keeps some worth, so that the runners-up come next.
        worth *= 1 - 0.7 * covers[rows[-1]]
        worth /= worth.max()
    return torch.tensor(rows)


class VolumeWeights:
    """Weights under which teams of `size` consecutive members each climb their hypervolume.

    A member dominates a box. The hypervolume's slope along the log of one side is the part of that
    face which no team mate covers. Covered parts count a little, so a dominated member moves too.
    """

    def __init__(self, size: int, random: torch.Generator, every: int = 4) -> None:
        self._size, self._random, self._every, self._calls = size, random, every, 0
        self._weights = torch.ones(())

    def __call__(self, gains: Tensor) -> Tensor:
        if self._calls % self._every == 0:
            teams = gains.float().clamp(min=1e-3).split(self._size)
            faces = torch.cat([self._open_faces(team) for team in teams])
            self._weights = (faces / faces.mean(1, True)).lerp(self._weights, FACE_MEMORY)
        self._calls += 1
        return self._weights

    def _open_faces(self, corners: Tensor) -> Tensor:
        shares = torch.rand(FACE_SAMPLES, corners.shape[1], generator=self._random)
        ratios = corners / corners[:, None]  # member, mate, side
        inside = torch.ones(len(corners), len(corners), FACE_SAMPLES, dtype=torch.bool)
        for ratio, share in zip(ratios.unbind(2), shares.T, strict=True):
            inside &= ratio[..., None] >= share
        mates = inside.float().mT @ (ratios > 1).float()  # that cover each sample of each face
        return (1 + mates).pow(-2).mean(1)


def most_alike(given: Tensor, candidates: Tensor, real: Tensor, count: int) -> Tensor:
    """The rows of the candidates that, with those given, have the least MMD to the real points.

    Points are standardised. This is kernel herding, so it makes up for what the given ones lack.
    """
    width = 2 * torch.pdist(real[:500]).square().median()

    def kernel(others: Tensor) -> Tensor:
        return (-torch.cdist(candidates, others).square() / width).exp()

    among, wanted = kernel(candidates), kernel(real).mean(1)
    crowding, rows = kernel(given).sum(1), list[int]()
    for size in range(len(given) + 1, len(given) + count + 1):
        lack = wanted - crowding / size
        lack[rows[len(rows) - len(rows) % len(candidates) :]] = -torch.inf
        rows.append(int(lack.argmax()))
        crowding += among[rows[-1]]
    return torch.tensor(rows)
