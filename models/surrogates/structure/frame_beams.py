"""A bicycle frame as 17 beams under FRAMED's three load cases.

x points forward, y up and z to the right. The head tube is clamped, and the dropouts may slide in
the frame's plane but neither leave it nor tilt out of it. The loads are those of `LOAD_CASES`.
Moments are about the middle of the rear axle, where all frames' supports have the same wrenches.
"""

from dataclasses import dataclass
from itertools import pairwise

import torch
from torch import Tensor, nn
from torch.nn import functional

from ....geometry.frame import solve_frame
from ....schemas.sources.columns import FRAME_PARAMETERS
from ..frames import FRAME_INPUTS, positions
from ..layers import add_constants
from .beam import TubeNetwork, Tubes

# FRAMED's planar simulation pulls the dropouts down, not up, on frames with more drop than this.
LOAD_REVERSAL_DROP_M = 0.0531
THINNEST_WALL_M, THINNEST_TUBE_M = 1e-5, 1e-4

MATERIALS = (  # Young's and shear modulus (Pa), density (kg/m³), yield stress (Pa)
    (205e9, 80e9, 7850.0, 460e6),  # steel
    (69e9, 26e9, 2700.0, 275e6),  # aluminium
    (104.8e9, 41e9, 4429.0, 827e6),  # titanium
)

# Unit loads, and how much of each is in the planar, transverse and eccentric case (N, N·m).
BB_X, BB_Y, BB_Z, BB_ROLL, DROPOUTS_X, DROPOUTS_Y = range(6)
LOAD_CASES = (
    {BB_Y: -2000.0, DROPOUTS_Y: 2000.0},
    {BB_Z: 500.0},
    {BB_Y: -2000.0, BB_ROLL: 140.0},
)
# The displacements that FRAMED averages into each compliance, as (unit load, case).
CHANNELS = (
    (BB_X, 0), (BB_Y, 0), (DROPOUTS_X, 0), (DROPOUTS_Y, 0), (BB_Z, 1), (BB_Y, 2), (BB_ROLL, 2),
)  # fmt: skip

_CENTRE_NODES = ("bb", "down_tube_front", "top_tube_front", "top_tube_rear", "seat_tube_fork")
_CENTRE_NODES += ("stays_junction",)
_SIDE_NODES = ("chain_stay_front", "seat_stay_top", "dropout", "chain_bridge", "seat_bridge")
_NODES = (*_CENTRE_NODES, *(f"{node}{side}" for side in "+-" for node in _SIDE_NODES))


def _rear_triangle(side: str) -> list[tuple[str, str, str]]:
    chain = ("chain_stay_front", "chain_bridge", "dropout", "seat_bridge", "seat_stay_top")
    nodes = ["bb", *(f"{node}{side}" for node in chain)]
    return list(zip(("BB", "CS", "CS", "SS", "SS"), nodes, nodes[1:], strict=False))


# Section, start and end. The seat tube forks at the lower of its two junctions, so that either
# may be on top: one of the two branches has no length.
BEAMS = (
    ("DT", "down_tube_front", "bb"),
    ("TT", "top_tube_front", "top_tube_rear"),
    ("ST", "bb", "seat_tube_fork"),
    ("ST", "seat_tube_fork", "top_tube_rear"),
    ("ST", "seat_tube_fork", "stays_junction"),
    *_rear_triangle("+"),
    *_rear_triangle("-"),
    ("CSB", "chain_bridge+", "chain_bridge-"),
    ("SSB", "seat_bridge+", "seat_bridge-"),
)
_PATHS = (
    # Five loops. The head tube closes the first, and the seat stays' tops join rigidly.
    "down_tube_front bb seat_tube_fork top_tube_rear top_tube_front",
    *(
        f"stays_junction seat_tube_fork bb chain_stay_front{side} chain_bridge{side} "
        f"dropout{side} seat_bridge{side} seat_stay_top{side}"
        for side in "+-"
    ),
    "bb chain_stay_front+ chain_bridge+ chain_bridge- chain_stay_front- bb",
    "seat_stay_top+ seat_bridge+ seat_bridge- seat_stay_top-",
    # From the head tube to each loaded point.
    "down_tube_front bb",
    *(f"down_tube_front bb chain_stay_front{s} chain_bridge{s} dropout{s}" for s in "+-"),
)
_MAIN_LOOP, _REAR_LOOPS, _BRIDGE_LOOPS, _BB_PATH, _DROPOUT_PATHS = 0, (1, 2), (3, 4), 5, (6, 7)
# A wrench's components in the frame's plane and out of it. A mirror reverses the second three.
_IN_PLANE, _OUT_OF_PLANE = (0, 1, 5), (2, 3, 4)
_UNKNOWNS = 18  # symmetric ones, and as many antisymmetric


@dataclass(frozen=True)
class FrameAnalysis:
    tubes: Tubes
    density_kg_m3: Tensor  # (n, 1)
    load_sign: float
    displacements: Tensor  # (n, channel), in m or radians
    stress_shares: Tensor  # (n, beam, end, planar or eccentric): stress over yield; no bridges


class FrameBeams(nn.Module):
    """Analyses (n, 39) FRAMED inputs. Results are finite for any finite frame."""

    materials: Tensor
    mirror: Tensor
    load_terms: Tensor
    steady_loads: Tensor
    reversing_loads: Tensor
    starts: Tensor
    ends: Tensor
    sections: Tensor
    channels: Tensor
    bridge_offsets: Tensor

    def __init__(self) -> None:
        super().__init__()
        paths = torch.tensor([_incidence(path) for path in _PATHS])
        self.network = TubeNetwork(paths, torch.stack([_patterns(1), _patterns(-1)]), _UNKNOWNS)
        loads = torch.tensor([[case.get(load, 0.0) for case in LOAD_CASES] for load in range(6)])
        reversing = loads * (torch.arange(6) == DROPOUTS_Y)[:, None]
        add_constants(
            self,
            torch.float64,
            materials=MATERIALS,
            mirror=(1, 1, -1),
            load_terms=_load_terms().flatten(1),
            steady_loads=loads - reversing,
            reversing_loads=reversing,
        )
        kinds, starts, ends = zip(*BEAMS, strict=True)
        add_constants(
            self,
            torch.int64,
            starts=[_NODES.index(node) for node in starts],
            ends=[_NODES.index(node) for node in ends],
            sections=[
                *positions(f"{kind} OD" for kind in kinds),
                *positions(f"{kind[:2]} Thickness" for kind in kinds),  # a bridge has its stay's
                *positions(["CSB_Include", "SSB_Include"]),
            ],
            channels=[load * len(LOAD_CASES) + case for load, case in CHANNELS],
            bridge_offsets=positions(["CSB Offset", "SSB Offset"]),
        )

    def forward(self, frames: Tensor, load_sign: float = 1.0) -> FrameAnalysis:
        """A `load_sign` of -1 pulls the dropouts down in the planar case."""
        inputs = dict(zip(FRAME_INPUTS, frames.unbind(1), strict=True))
        shares = frames[:, :3].clamp(min=1e-9)
        properties = shares @ self.materials / shares.sum(1, keepdim=True)
        young_pa, shear_pa, density_kg_m3, yield_pa = properties.split(1, 1)

        nodes = self._nodes(frames, inputs)
        axle = nodes[:, _NODES.index("dropout+"), :2]
        tubes = self._tubes(frames, nodes - functional.pad(axle, (0, 1)).unsqueeze(1))
        unit_loads = (functional.pad(axle, (0, 1), value=1.0) @ self.load_terms).view(-1, 10, 6)
        cases = self.steady_loads.add(self.reversing_loads, alpha=load_sign)
        loads = (unit_loads @ cases).unflatten(1, (2, 5))
        movements, amounts = self.network.forward(tubes, young_pa, shear_pa, loads)
        along_loads = unit_loads.mT @ movements.flatten(1, 2)
        displacements = along_loads.flatten(1).index_select(1, self.channels)
        stresses_pa = self.network.end_stresses(tubes, amounts[..., ::2])[:, :-2]
        stress_shares = stresses_pa / yield_pa.view(-1, 1, 1, 1)
        return FrameAnalysis(tubes, density_kg_m3, load_sign, displacements.abs(), stress_shares)

    def _nodes(self, frames: Tensor, inputs: dict[str, Tensor]) -> Tensor:
        """(n, node, 3) positions, in the order of `_NODES`."""
        design = {name: inputs[frame_name] for frame_name, name in FRAME_PARAMETERS.items()}
        zero = torch.zeros_like(inputs["Stack"])
        wheels = {"Wheel diameter rear": 0.0, "Wheel diameter front": 0.0, "FORK0R": 0.0}
        frame = solve_frame(design | wheels)
        fork = frame.seat_axis * (inputs["ST Length"] - inputs["ST UX"].maximum(inputs["SS E"]))
        centre_line = (frame.down_tube_front, frame.top_tube_front, frame.top_tube_rear, fork)
        stays, axle = frame.seat_stay_top, frame.rear_axle
        points = (
            (zero, zero, zero),
            *((point.x, point.y, zero) for point in (*centre_line, stays)),
            (zero, zero, inputs["BB Length"] * 0.5 - inputs["CS F"]),
            (stays.x, stays.y, inputs["SS Z"]),
            (axle.x, axle.y, inputs["Dropout Offset"] * 0.5),
        )
        nodes = torch.stack([value for point in points for value in point], 1).unflatten(1, (-1, 3))
        centre, stay_ends, dropout = nodes.split([len(_CENTRE_NODES), 2, 1], 1)
        stay_spans = stay_ends - dropout
        stay_lengths = (torch.linalg.vecdot(stay_spans, stay_spans) + 1e-8).sqrt()
        along = (frames.index_select(1, self.bridge_offsets) / stay_lengths).clamp(0.05, 0.95)
        right = torch.cat([stay_ends, dropout, dropout.addcmul(along.unsqueeze(2), stay_spans)], 1)
        return torch.cat([centre, right, right * self.mirror], 1)

    def _tubes(self, frames: Tensor, nodes: Tensor) -> Tubes:
        sizes = [len(BEAMS) - 2, 2, len(BEAMS), 2]
        frame_tubes, bridges, walls, present = frames.index_select(1, self.sections).split(sizes, 1)
        # An absent bridge is a hair: it carries nothing, and its loop can still be solved.
        diameters = torch.cat([frame_tubes, bridges * present.clamp(0, 1)], 1)
        return Tubes.between(
            nodes.index_select(1, self.starts),
            nodes.index_select(1, self.ends),
            diameters.clamp(min=THINNEST_TUBE_M),
            walls.clamp(min=THINNEST_WALL_M),
        )


def _incidence(path: str) -> list[float]:
    steps = list(pairwise(path.split()))
    return [float(((a, b) in steps) - ((b, a) in steps)) for _, a, b in BEAMS]


def _patterns(parity: int) -> Tensor:
    """The unknowns, then five loads, that a mirror leaves alone (1) or reverses (-1)."""
    kept, lost = (_IN_PLANE, _OUT_OF_PLANE)[::parity]

    def pattern(component: int, path: int, mirrored_path: int | None = None) -> Tensor:
        wrenches = torch.zeros(len(_PATHS), 6)
        wrenches[path, component] = 1
        if mirrored_path is not None:
            wrenches[mirrored_path, component] = 1 if component in kept else -1
        return wrenches

    return torch.stack(
        [
            *(pattern(component, _MAIN_LOOP) for component in kept),
            *(pattern(component, *_REAR_LOOPS) for component in range(6)),
            # A mirror turns these loops round.
            *(pattern(component, loop) for loop in _BRIDGE_LOOPS for component in lost),
            *(pattern(component, *_DROPOUT_PATHS) for component in _OUT_OF_PLANE),  # supports
            *(pattern(component, _BB_PATH) for component in kept),
            *(pattern(component, *_DROPOUT_PATHS) / 2 for component in (0, 1)),
        ]
    )


def _load_terms() -> Tensor:
    """The unit loads as loads of `_patterns`: a term for each of the axle's (x, y, 1)."""
    terms = torch.zeros(3, 10, 6)
    bb_x, bb_y, bb_pitch, dropouts_x, dropouts_y, bb_z, bb_roll, bb_yaw = range(8)
    direct = [bb_x, bb_y, bb_z, bb_roll, dropouts_x, dropouts_y]
    terms[2, direct, [BB_X, BB_Y, BB_Z, BB_ROLL, DROPOUTS_X, DROPOUTS_Y]] = 1
    # A force at the bottom bracket has a moment about the axle.
    terms[1, bb_pitch, BB_X] = terms[0, bb_yaw, BB_Z] = 1
    terms[0, bb_pitch, BB_Y] = terms[1, bb_roll, BB_Z] = -1
    return terms
