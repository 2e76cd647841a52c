"""Linear statics of a batch of rigidly joined round tubes, by the force method.

A wrench is a force and its moment about the origin, six numbers. A path is a chain of tubes that
all carry one wrench: a closed loop of the structure, or a way from a loaded point to the ground.
The only unknowns are the loops' wrenches and the supports' reactions, half as many as a stiffness
matrix has, and a tube of no length does no harm. All quantities are in SI units.
"""

import math
from dataclasses import dataclass

import torch
from torch import Tensor, nn

from ..layers import add_constants

SHORTEST_TUBE_M = 1e-4
RIDGE = 1e-13  # keeps the system regular when a hair shares a loop with a log
SHEAR_AREA_SHARE = 0.5  # of a thin-walled round tube


@dataclass(frozen=True)
class Tubes:
    """Straight, shear-deformable tubes. Each field is (batch, tube), or (batch, tube, 3)."""

    centre_m: Tensor
    axis: Tensor
    length_m: Tensor
    radius_m: Tensor
    area_m2: Tensor
    inertia_m4: Tensor  # in bending; twice that in torsion

    @classmethod
    def between(cls, start_m: Tensor, end_m: Tensor, diameter_m: Tensor, wall_m: Tensor) -> Tubes:
        """A wall thicker than the radius makes a solid rod."""
        span = end_m - start_m
        length = (torch.linalg.vecdot(span, span) + SHORTEST_TUBE_M**2).sqrt()
        radius = diameter_m * 0.5
        outer, inner = radius.square(), (radius - wall_m).relu().square()
        area = (outer - inner) * math.pi
        centre, axis = torch.lerp(start_m, end_m, 0.5), span / length.unsqueeze(-1)
        return cls(centre, axis, length, radius, area, area * (outer + inner) * 0.25)


@dataclass(frozen=True)
class Response:
    """How a structure answers each of its unit loads."""

    flexibility: Tensor  # (batch, load, load): the movement along one load due to another
    wrenches: Tensor  # (batch, tube, 6, load): force, then moment about the tube's centre


class TubeNetwork(nn.Module):
    """The topology of a structure.

    `paths` is a (path, tube) array: 1 where the path runs along a tube, -1 where it runs against
    it, and otherwise 0. A load's path runs from the ground to the load. Gaps in a path are rigid.
    """

    incidence: Tensor
    pairs: Tensor
    identity: Tensor
    eye: Tensor
    halves: Tensor
    lever: Tensor

    def __init__(self, paths: Tensor) -> None:
        super().__init__()
        # lever[k] takes a force to minus its moment about the origin, when it acts at unit k.
        lever = torch.zeros(3, 6, 6)
        lever[:, 3:, :3] = torch.linalg.cross(torch.eye(3)[:, None], torch.eye(3)[None])
        add_constants(
            self,
            torch.float64,
            incidence=paths.T,
            pairs=(paths[:, None] * paths).flatten(0, 1),
            identity=torch.eye(6),
            eye=torch.eye(3),
            halves=torch.eye(2).view(2, 1, 2, 1),
            lever=lever.flatten(1),
        )

    def forward(
        self, tubes: Tubes, young_pa: Tensor, shear_pa: Tensor, unknowns: Tensor, loads: Tensor
    ) -> Response:
        """Solve for the unknowns, so that every loop closes and no support moves.

        `unknowns` and `loads` are (batch, 6 * path, k): each column holds a wrench for each path.
        """
        count, paths = loads.shape[0], self.incidence.shape[1]
        to_centre = (tubes.centre_m @ self.lever).unflatten(-1, (6, 6)) + self.identity
        flexibility = to_centre.mT @ self._at_centre(tubes, young_pa, shear_pa) @ to_centre
        coupling = (self.pairs @ flexibility.flatten(2)).view(count, paths, paths, 6, 6)
        coupling = coupling.transpose(2, 3).reshape(count, 6 * paths, 6 * paths)

        gaps = unknowns.mT.bmm(coupling)
        system = gaps.bmm(unknowns)
        system = system.add(system.diagonal(0, 1, 2).diag_embed(), alpha=RIDGE)
        amounts = torch.linalg.solve_ex(system, gaps.bmm(loads)).result
        on_paths = loads.baddbmm(unknowns, amounts, alpha=-1)
        on_tubes = self.incidence @ on_paths.view(count, paths, 6 * loads.shape[2])
        return Response(
            flexibility=loads.mT.bmm(coupling.bmm(on_paths)),
            wrenches=to_centre @ on_tubes.unflatten(-1, (6, loads.shape[2])),
        )

    def _at_centre(self, tubes: Tubes, young_pa: Tensor, shear_pa: Tensor) -> Tensor:
        """Each tube's 6 x 6 flexibility about its centre, where force and moment are uncoupled."""
        per_area, per_inertia = tubes.length_m / tubes.area_m2, tubes.length_m / tubes.inertia_m4
        bend = per_inertia / young_pa
        slide = per_area / (shear_pa * SHEAR_AREA_SHARE)
        sway = torch.addcmul(slide, bend, tubes.length_m.square(), value=1 / 12)
        along = torch.stack([per_area / young_pa, per_inertia / (shear_pa + shear_pa)], -1)
        across = torch.stack([sway, bend], -1)
        on_axis = (tubes.axis.unsqueeze(-1) * tubes.axis.unsqueeze(-2)).unsqueeze(2)
        blocks = torch.addcmul(
            across[..., None, None] * self.eye,
            (along - across)[..., None, None],
            on_axis,
        )
        diagonal = blocks.unsqueeze(-2) * self.halves
        return diagonal.reshape(*bend.shape, 6, 6)


def end_stresses(tubes: Tubes, wrenches: Tensor) -> Tensor:
    """The peak von Mises stress at each tube's start and end, in Pa: (batch, tube, 2, load).

    Like any beam model, it knows nothing of the stress that concentrates at joints.
    """
    force, moment = wrenches.chunk(2, 2)
    axis = tubes.axis.unsqueeze(-1)
    tension, torque = (force * axis).sum(2, keepdim=True), (moment * axis).sum(2, keepdim=True)
    bending = torch.addcmul(moment, torque, axis, value=-1)
    change = torch.linalg.cross(axis, force, dim=2) * (tubes.length_m * 0.5)[..., None, None]
    at_ends = torch.stack([bending + change, bending - change], 2)
    per_moment = (tubes.radius_m / tubes.inertia_m4)[..., None, None]
    normal = torch.addcmul(
        tension.abs() / tubes.area_m2[..., None, None],
        (at_ends.square().sum(3) + 1e-12).sqrt(),
        per_moment,
    )
    twisting = torque * per_moment  # twice the shear stress
    return torch.addcmul(normal.square(), twisting, twisting, value=0.75).sqrt()
