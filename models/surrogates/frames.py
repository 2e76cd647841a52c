"""FRAMED's 39 inputs: three material indicators, then 36 flags, lengths in metres and angles."""

from collections.abc import Iterable

import numpy as np
import pyarrow as pa
import torch
from torch import Tensor

from ...schemas.parameters import BY_NAME, ONE_HOT_NAMES
from ...schemas.sources.columns import FRAME_MATERIALS, FRAME_PARAMETERS
from .base import Surrogate, in_chunks
from .layers import Extent, add_constants
from .training import columns

FRAME_INPUTS: tuple[str, ...] = (*FRAME_MATERIALS, *FRAME_PARAMETERS)
WALLED_TUBES = ("DT", "TT", "ST", "HT", "BB", "CS", "SS")
LARGEST_INPUT = 200.0  # metres or degrees; holds every formula's result within float range

_SIMULATED_AS = {"ALUMINIUM": "Aluminum", "TITANIUM": "Titanium"}  # and all else as steel


def positions(names: Iterable[str]) -> list[int]:
    return [FRAME_INPUTS.index(name) for name in names]


def frame_inputs(table: pa.Table) -> Tensor:
    """The (n, 39) inputs of a `frame_structure` or `frame_validity` table."""
    materials = table["Material"].to_numpy()[:, None] == np.array(FRAME_MATERIALS)
    return torch.cat([torch.from_numpy(materials), columns(table, list(FRAME_PARAMETERS))], 1)


def design_to_frame() -> Tensor:
    """The (90, 39) matrix that takes one-hot designs, in mm, to FRAMED's inputs."""
    matrix = torch.zeros(len(ONE_HOT_NAMES), len(FRAME_INPUTS), dtype=torch.float64)
    material = BY_NAME["MATERIAL"]
    for level, name in zip(material.levels, material.one_hot_names, strict=True):
        simulated = _SIMULATED_AS.get(str(level), "Steel")
        matrix[ONE_HOT_NAMES.index(name), FRAME_INPUTS.index(simulated)] = 1
    for frame_name, name in FRAME_PARAMETERS.items():
        scale = 1e-3 if BY_NAME[name].unit == "mm" else 1
        matrix[ONE_HOT_NAMES.index(name), FRAME_INPUTS.index(frame_name)] = scale
    return matrix


class FrameSurrogate(Surrogate):
    """A surrogate that takes one-hot designs, or FRAMED's inputs through `from_frames`."""

    to_frame: Tensor
    walls: Tensor
    diameters: Tensor

    def __init__(self) -> None:
        super().__init__()
        add_constants(self, torch.float64, to_frame=design_to_frame())
        add_constants(
            self,
            torch.int64,
            walls=positions(f"{tube} Thickness" for tube in WALLED_TUBES),
            diameters=positions(f"{tube} OD" for tube in WALLED_TUBES),
        )
        self.extent = Extent(len(FRAME_INPUTS) + len(WALLED_TUBES))

    def forward(self, one_hot: Tensor) -> Tensor:
        return self.from_frames(self.frames(one_hot)).to(one_hot.dtype)

    def frames(self, one_hot: Tensor) -> Tensor:
        """FRAMED's inputs for (n, 90) designs. Carbon, bamboo and other count as steel."""
        return one_hot.to(self.to_frame.dtype) @ self.to_frame

    def from_frames(self, frames: Tensor) -> Tensor:
        """The prediction for (n, 39) inputs in the order of `FRAME_INPUTS`."""
        held = frames.to(self.to_frame.dtype).clamp(-LARGEST_INPUT, LARGEST_INPUT)
        return in_chunks(self.predict, held)

    def predict(self, frames: Tensor) -> Tensor:
        raise NotImplementedError

    def outside(self, one_hot: Tensor) -> Tensor:
        """Whether each design lies outside the training data."""
        return self.frames_outside(self.frames(one_hot))

    def frames_outside(self, frames: Tensor) -> Tensor:
        return self.extent(self._with_wall_shares(frames))

    def fit_extent(self, frames: Tensor) -> None:
        self.extent.fit(self._with_wall_shares(frames))

    def _with_wall_shares(self, frames: Tensor) -> Tensor:
        return torch.cat([frames, frames[:, self.walls] / frames[:, self.diameters]], 1)
