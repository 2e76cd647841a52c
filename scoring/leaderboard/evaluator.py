"""Computes the leaderboard's 50 criteria of a batch of designs, with gradients."""

from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor

from ...geometry.arrays import Array, namespace
from ...geometry.frame import solve_frame
from ...models.clip import DEFAULT_CLIP
from ...models.devices import choose_device
from ...models.published import AestheticsNetwork, PublishedNetwork
from ...schemas.design_files import design_matrix
from ...schemas.errors import BikeforgeError
from ...schemas.parameters import BY_NAME
from ...schemas.revised import COLUMNS
from ...schemas.revised.columns import FLAGS, GROUPS, NUMERIC, RENAMED
from ...schemas.sources.columns import FRAME_PARAMETERS
from ..conditions import Conditions
from ..evaluation import Evaluation
from .constraints import WALLS, design_constraints
from .criteria import CRITERION_NAMES, FRAME_OBJECTIVES, OBJECTIVE_NAMES, RULES, VISIBLE_NAMES
from .posture import Body, Posture

CPU_BATCH_ROWS = 5_120  # bounds the memory of the formulas

_MATERIALS = [f"MATERIAL OHCLASS: {level}" for level in ("STEEL", "ALUMINIUM", "TITANIUM")]
_FRAME_INPUTS = [*_MATERIALS, *FRAME_PARAMETERS.values()]
_INPUTS = {
    "usability": ["Saddle height", "Stack", "CS textfield"],
    "frame": [RENAMED.get(name, name) for name in _FRAME_INPUTS],
    "aesthetics": [name for name in COLUMNS if name not in (*WALLS, *_MATERIALS)],
}
_GROUP_NUMBERS = np.array([n for n, group in enumerate(GROUPS.values()) for _ in group])
_SAME_GROUP = np.equal.outer(_GROUP_NUMBERS, _GROUP_NUMBERS).astype(np.float32)


class Evaluator:
    """The 10 objectives and 40 constraints, or with `masked` only the 24 that such methods may see.

    Designs have the revision's 64 or 83 columns. As in the authors' code they are not decoded, and
    the arithmetic is float32. `evaluations` counts the rows evaluated so far.
    """

    def __init__(
        self, sources: Path | str | None = None, device: str = "cpu", *, masked: bool = False
    ) -> None:
        self.device, self.evaluations = choose_device(str(device)), 0
        self.names = VISIBLE_NAMES if masked else CRITERION_NAMES
        self._usability, self._drag, self._structure, self._validity = (
            PublishedNetwork(name, sources, self.device)
            for name in ("usability", "aero", "structural", "validity")
        )
        self._aesthetics = AestheticsNetwork("aesthetics", sources, self.device)
        self._default_conditions = Conditions()
        self._inputs = {
            network: torch.tensor([COLUMNS.index(name) for name in names], device=self.device)
            for network, names in _INPUTS.items()
        }
        in_mm = [name in BY_NAME and BY_NAME[name].unit == "mm" for name in _FRAME_INPUTS]
        self._frame_units = torch.tensor([1000 if mm else 1 for mm in in_mm], device=self.device)

    def __call__(self, designs: Any, conditions: Conditions | None = None) -> Evaluation:
        """The criteria, in the dtype of a floating-point tensor and otherwise in float32."""
        given = torch.is_tensor(designs) and designs.is_floating_point()
        matrix = design_matrix(designs.double().numpy(force=True) if given else designs, 0, RULES)
        conditions = conditions or self._default_conditions
        if not len(matrix) or len(conditions) not in (1, len(matrix)):
            raise BikeforgeError(
                f"There are {len(conditions):,} conditions for {len(matrix):,} designs. Give some "
                "designs, and one condition for all or one per design."
            )
        differentiable = given and designs.requires_grad
        rows = (
            torch.atleast_2d(designs) if differentiable else torch.from_numpy(matrix.astype("f4"))
        )
        if rows.shape[1] != len(COLUMNS):
            raise BikeforgeError(f"Gradients need the {len(COLUMNS)} one-hot columns.")
        parts: list[Array] = [conditions.riders_mm, conditions.use_cases, self._targets(conditions)]
        step, batches = CPU_BATCH_ROWS if self.device.type == "cpu" else len(rows), []
        for number, batch in enumerate(rows.split(step)):
            own_parts = (p if len(p) == 1 else p[number * step :][:step] for p in parts)
            criteria = self._criteria(batch.to(self.device, torch.float32), *own_parts)
            batches.append(_stacked([criteria[name] for name in self.names]))
        values = torch.cat(batches)
        self.evaluations += len(matrix)
        return Evaluation(
            values.to(designs.dtype) if given else values, self.names, OBJECTIVE_NAMES
        )

    def _criteria(
        self, rows: Tensor, riders_mm: Array, use_cases: Array, targets: Tensor
    ) -> dict[str, Array]:
        # NumPy runs the closed forms several times faster, where no gradient or GPU is involved.
        in_numpy = rows.is_cpu and not rows.requires_grad
        columns = rows.T.contiguous()
        columns = _as_fractions(columns.numpy() if in_numpy else columns)
        riders_m = np.broadcast_to(riders_mm.T / 1000, (len(Body._fields), len(rows)))
        riders_m, use_cases = (
            namespace(columns).asarray(part, device=columns.device)
            for part in (riders_m.astype(np.float32), use_cases)
        )

        design = dict(zip(COLUMNS, columns, strict=True))
        with np.errstate(all="ignore"):  # a level tube divides by zero, in their code too
            frame = solve_frame(design)
            posture = Posture(design, frame, Body(*riders_m))
            criteria = design_constraints(design, frame) | posture.constraints()
            criteria |= posture.angle_errors(use_cases)
            drag = self._drag(_stacked(posture.drag_inputs()))
        inputs = {name: torch.as_tensor(columns)[i].T for name, i in self._inputs.items()}
        frames = inputs["frame"] / self._frame_units
        *structure, planar_factor, eccentric_factor = self._structure(frames).relu().unbind(1)
        cosines = self._aesthetics.cosines(inputs["aesthetics"], targets)
        learned = {
            "Usability Score": (1 - self._usability(inputs["usability"])[:, 0]).clamp(0, 1),
            "Drag Force (N)": drag[:, 0].relu(),
            "Cosine Distance To Embedding": (1 - cosines) / 2,
            **dict(zip(FRAME_OBJECTIVES, structure, strict=True)),
            "Planar Safety Factor": 1 - planar_factor,
            "Eccentric Safety Factor": 1 - eccentric_factor,
            "Predicted Frame Validity": self._validity(frames)[:, 0].sigmoid() - 0.5,
        }
        return criteria | {name: v.numpy() if in_numpy else v for name, v in learned.items()}

    def _targets(self, conditions: Conditions) -> Tensor:
        given = conditions.targets(DEFAULT_CLIP, str(self.device))
        if given is None:
            return self._aesthetics.average_look()
        if given.shape[1] != 512:
            raise BikeforgeError(f"A CLIP embedding has 512 values, not {given.shape[1]}.")
        return torch.as_tensor(given, device=self.device)


def _as_fractions(columns: Array) -> Array:
    """The (83, n) columns with flags and indicators held to [0, 1], and each group summing to 1."""
    xp = namespace(columns)
    fractions = columns + 0
    fractions[FLAGS] = columns[FLAGS].clip(0, 1)
    held = columns[len(NUMERIC) :].clip(0, 1)
    same_group = xp.asarray(_SAME_GROUP, device=columns.device)
    fractions[len(NUMERIC) :] = held / (same_group @ held).clip(1e-8, None)
    return fractions


def _stacked(columns: list[Array]) -> Tensor:
    if isinstance(columns[0], np.ndarray):
        return torch.from_numpy(np.array(columns, np.float32)).T
    return torch.stack(columns).T
