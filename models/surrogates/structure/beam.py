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


class TubeNetwork(nn.Module):
    """The topology of a structure.

    `paths` is a (path, tube) array: 1 where the path runs along a tube, -1 where it runs against
    it, and otherwise 0. A load's path runs from the ground to the load. Gaps in a path are rigid.
    `patterns` is (group, pattern, path, 6): a wrench on each path. A group's first `unknowns`
    patterns are the unknowns, and the rest its unit loads. Groups must not bear on each other, as
    the symmetric and antisymmetric patterns of a mirrored structure do not.
    """

    statics: Tensor
    assembly: Tensor
    eye: Tensor
    lever: Tensor

    def __init__(self, paths: Tensor, patterns: Tensor, unknowns: int) -> None:
        super().__init__()
        self.unknowns, self.shape = unknowns, patterns.shape[:2]
        statics = torch.einsum("pt,gkpw->wtgk", paths, patterns)
        force, moment = statics.chunk(2)
        blocks = [
            torch.einsum("itgk,jtgl->gklijt", first, second)
            for first, second in ((force, force), (force, moment), (moment, moment))
        ]
        blocks[1] = blocks[1] + blocks[1].transpose(1, 2)
        # Takes the tubes' flexibilities, as `_flexibilities` lists them, to the patterns'.
        assembly = torch.stack(blocks, 3).flatten(3).flatten(0, 2).double().to_sparse()
        self.register_buffer("assembly", assembly, persistent=False)
        add_constants(
            self,
            torch.float64,
            statics=statics.flatten(2),
            eye=torch.eye(3)[..., None, None],
            lever=torch.linalg.cross(torch.eye(3)[:, None], torch.eye(3)[None]).flatten(0, 1),
        )

    def forward(
        self, tubes: Tubes, young_pa: Tensor, shear_pa: Tensor, loads: Tensor
    ) -> tuple[Tensor, Tensor]:
        """Solve for the unknowns, so that every loop closes and no support moves.

        `loads` is (batch, group, unit load, case). The results are the movement along each unit
        load, in that shape, and the amount of each pattern: (batch, group, pattern, case).
        """
        coupling = (self.assembly @ self._flexibilities(tubes, young_pa, shear_pa)).T.contiguous()
        coupling = coupling.unflatten(1, (*self.shape, self.shape[1]))
        sizes = [self.unknowns, loads.shape[2]]
        closing, moving = coupling.split(sizes, 2)
        system, loading = closing.split(sizes, 3)
        system = system.add(system.diagonal(0, 2, 3).diag_embed(), alpha=RIDGE)
        amounts = torch.cat([-torch.linalg.solve_ex(system, loading @ loads).result, loads], 2)
        return moving @ amounts, amounts

    def end_stresses(self, tubes: Tubes, amounts: Tensor) -> Tensor:
        """The peak von Mises stress at each tube's start and end, in Pa: (batch, tube, 2, case).

        Like any beam model, it knows nothing of the stress that concentrates at joints.
        """
        by_pattern = amounts.flatten(1, 2).permute(1, 2, 0)
        force, moment = torch.tensordot(self.statics, by_pattern, 1).chunk(2)
        centre, axis, length, area, per_moment = (
            _batch_last(part).unsqueeze(-2)
            for part in (
                *(tubes.centre_m, tubes.axis, tubes.length_m),
                *(tubes.area_m2, tubes.radius_m / tubes.inertia_m4),
            )
        )
        moment = moment - _cross(centre, force)
        tension, torque = (force * axis).sum(0), (moment * axis).sum(0)
        bending, change = moment - torque * axis, _cross(axis * (length * 0.5), force)
        at_ends = torch.stack([bending + change, bending - change])
        normal = tension.abs() / area + (at_ends.square().sum(1) + 1e-12).sqrt() * per_moment
        twisting = torque * per_moment  # twice the shear stress
        stresses = torch.addcmul(normal.square(), twisting, twisting, value=0.75).sqrt()
        return stresses.permute(3, 1, 0, 2)

    def _flexibilities(self, tubes: Tubes, young_pa: Tensor, shear_pa: Tensor) -> Tensor:
        """Each tube's 3 x 3 blocks about the origin: force, force with moment, and moment."""
        per_area, per_inertia = tubes.length_m / tubes.area_m2, tubes.length_m / tubes.inertia_m4
        bend = per_inertia / young_pa
        sway = per_area / (shear_pa * SHEAR_AREA_SHARE) + bend * tubes.length_m.square() / 12
        # Stretching and twisting, as what they add along the axis.
        stretch, twist = per_area / young_pa - sway, per_inertia / (shear_pa + shear_pa) - bend
        centre, axis, bend, sway, stretch, twist = map(
            _batch_last, (tubes.centre_m, tubes.axis, bend, sway, stretch, twist)
        )
        arm, bent = _cross(centre, axis), centre * bend
        twisted = (arm * twist).unsqueeze(1)
        forces = self.eye * (sway + (bent * centre).sum(0)) - bent.unsqueeze(1) * centre
        forces = forces.addcmul((axis * stretch).unsqueeze(1), axis).addcmul(twisted, arm)
        mixed = (twisted * axis) - torch.tensordot(self.lever, bent, 1).unflatten(0, (3, 3))
        moments = (self.eye * bend).addcmul((axis * twist).unsqueeze(1), axis)
        return torch.cat([forces, mixed, moments]).flatten(0, 2)


def _batch_last(values: Tensor) -> Tensor:
    """Reverses the axes. Arithmetic is several times quicker along a batch than along x, y, z."""
    return values.permute(*reversed(range(values.ndim))).contiguous()


def _cross(first: Tensor, second: Tensor) -> Tensor:
    return (first * second.roll(-1, 0) - first.roll(-1, 0) * second).roll(-1, 0)
