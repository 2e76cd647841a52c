"""A frame's mass, built so that a thicker wall always weighs more."""

import math

import torch
from torch import Tensor, nn
from torch.nn import functional

from ..frames import FRAME_INPUTS, WALLED_TUBES, positions
from ..layers import Ensemble, Standardiser, add_constants
from ..training import Schedule, train
from .frame_beams import BEAMS, THINNEST_TUBE_M, FrameAnalysis

MEMBERS, HIDDEN = 2, (64, 64)
SCHEDULE = Schedule(epochs=100, batch_rows=256, learning_rate=6e-3, weight_decay=0.05)
LARGEST_LOG_CORRECTION = 0.7
DROPOUTS_M3 = 1e-5
# A wall cannot be thicker than the radius. What is asked beyond that is still charged, at this
# share of a thin wall's rate, so that mass has a slope that leads back to tubes that exist.
EXCESS_WALL_SHARE = 0.01

_WHOLE_LENGTHS = ("ST", "HT", "BB")  # these tubes run on beyond their beams
_SHAPE_INPUTS = [name for name in FRAME_INPUTS if not name.endswith("Thickness")]


class FrameMass(nn.Module):
    """Sums the tubes' volumes, each scaled for its mitres by a network that never sees a wall."""

    beam_lengths: Tensor
    given_lengths: Tensor
    sections: Tensor
    shape_inputs: Tensor

    def __init__(self) -> None:
        super().__init__()
        by_beam = [[kind == tube for tube in WALLED_TUBES] for kind, *_ in BEAMS]
        given = [
            [name == f"{tube} Length" and tube in _WHOLE_LENGTHS for tube in WALLED_TUBES]
            for name in FRAME_INPUTS
        ]
        from_beams = torch.tensor([tube not in _WHOLE_LENGTHS for tube in WALLED_TUBES])
        add_constants(
            self,
            torch.float64,
            beam_lengths=torch.tensor(by_beam) & from_beams,
            given_lengths=given,
        )
        sections = (f"{tube} {size}" for size in ("OD", "Thickness") for tube in WALLED_TUBES)
        add_constants(
            self, torch.int64, sections=positions(sections), shape_inputs=positions(_SHAPE_INPUTS)
        )
        self.standardise = Standardiser(len(_SHAPE_INPUTS))
        self.network = Ensemble(MEMBERS, (len(_SHAPE_INPUTS), *HIDDEN, len(WALLED_TUBES) + 1))

    def forward(self, frames: Tensor, analysis: FrameAnalysis) -> Tensor:
        """The mass in kg, as an (n, 1) tensor."""
        shape = self.standardise.forward(frames.index_select(1, self.shape_inputs))
        parts_kg = self._parts_kg(frames, analysis)
        return (parts_kg * self._factors(shape).mean(0)).sum(1, keepdim=True)

    def _parts_kg(self, frames: Tensor, analysis: FrameAnalysis) -> Tensor:
        """The plain mass of each kind of tube, then of the dropouts and bridges together."""
        tubes = analysis.tubes
        lengths = (tubes.length_m @ self.beam_lengths).addmm(frames.abs(), self.given_lengths)
        diameters, walls = frames.index_select(1, self.sections).relu().chunk(2, 1)
        diameters = diameters.clamp(min=THINNEST_TUBE_M)
        possible = walls.minimum(diameters * 0.5)
        excess = diameters * (walls - possible)
        areas = (possible * (diameters - possible)).add(excess, alpha=EXCESS_WALL_SHARE)
        bridges = (tubes.area_m2 * tubes.length_m)[:, -2:].sum(1, keepdim=True)
        volumes = torch.cat([areas * lengths * math.pi, bridges + DROPOUTS_M3], 1)
        return volumes * analysis.density_kg_m3

    def _factors(self, shape: Tensor) -> Tensor:
        return (self.network.forward(shape).tanh() * LARGEST_LOG_CORRECTION).exp()

    def fit(
        self, frames: Tensor, analysis: FrameAnalysis, mass_kg: Tensor, effort: float, seed: int
    ) -> None:
        self.standardise.fit(frames[:, self.shape_inputs])
        shape = self.standardise(frames[:, self.shape_inputs])
        parts_kg, log_mass = self._parts_kg(frames, analysis).float(), mass_kg.log().float()

        def loss(rows: Tensor) -> Tensor:
            predicted = (parts_kg[rows] * self._factors(shape[rows])).sum(2)
            return functional.smooth_l1_loss(predicted.log(), log_mass[rows], beta=0.02)

        train(self.network, loss, torch.arange(len(frames)), SCHEDULE, effort, seed)
