"""Computes the 25 criteria of a batch of designs, with gradients."""

import logging
from functools import lru_cache
from itertools import compress
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import torch
from torch import Tensor
from torch.nn import functional

from ...geometry.arrays import Array, Point
from ...geometry.checks import closed_form_checks
from ...geometry.frame import Frame, solve_frame
from ...geometry.plausible import added_checks
from ...geometry.rider import ContactPoints, Rider, contact_points, fit_errors, joint_angles
from ...models.devices import choose_device
from ...models.embedding import EmbeddingSurrogate
from ...models.store import CONFIG_FILE, SHIPPED_MODELS, model_digest
from ...models.surrogates.drag import DragSurrogate
from ...models.surrogates.structure.surrogate import REQUIRED_SAFETY_FACTOR, StructureSurrogate
from ...models.surrogates.usability import UsabilitySurrogate
from ...models.surrogates.validity import ValiditySurrogate
from ...schemas.design_files import design_matrix
from ...schemas.encoding import decode, named_columns, to_one_hot
from ...schemas.errors import BikeforgeError
from ...schemas.parameters import NAMES, NUMERIC_NAMES, ONE_HOT_NAMES
from ..conditions import Conditions
from ..evaluation import Evaluation
from .criteria import (
    ADDED_CHECK_NAMES,
    CONSTRAINT_NAMES,
    CRITERION_NAMES,
    DESIGN_CRITERIA_SCHEMA,
    OBJECTIVE_NAMES,
)

DESIGN_MODELS = ("structure", "validity", "usability")
CPU_BATCH_ROWS = 2_048  # bounds the memory of the networks' layers
HUGE = 1e30  # and still finite in float32
_COLUMNS = CRITERION_NAMES + ADDED_CHECK_NAMES

log = logging.getLogger(__name__)


class Evaluator:
    """The 10 objectives and 15 constraints, on the shipped models or a build's `models/` folder.

    Designs are a DataFrame, an Arrow table, one design's dict, or an array or tensor of 90 one-hot
    or 70 mixed columns. Flags, counts and categories are decoded first; in a tensor, gradients
    pass straight through that step.
    """

    def __init__(self, models: Path | str | None = None, device: str = "cpu") -> None:
        self.folder, self.device = Path(models or SHIPPED_MODELS), choose_device(str(device))
        folders = _model_folders(self.folder, *DESIGN_MODELS, "drag", "embedding")
        self.models = {name: model_digest(folder) for name, folder in folders.items()}
        self._design_models = _DesignModels(folders, self.device)
        self._drag = DragSurrogate.load(folders["drag"]).to(self.device)
        self._embedding = EmbeddingSurrogate.load(folders["embedding"]).to(self.device)
        self.clip_model = self._embedding.clip_model
        self._default_conditions = Conditions()

    def __call__(self, designs: Any, conditions: Conditions | None = None) -> Evaluation:
        """A tensor is answered on its own device, and in its dtype if that is floating-point."""
        one_hot = _decoded(designs, self.device)
        conditions = self._conditions_for(one_hot, conditions)
        targets = self._targets(conditions)
        step = CPU_BATCH_ROWS if self.device.type == "cpu" else len(one_hot)
        pieces = []
        with torch.inference_mode(not one_hot.requires_grad):
            for start in range(0, len(one_hot), step):
                rows = slice(start, start + step)
                parts: tuple[Array, ...] = (conditions.riders_mm, conditions.use_cases, targets)
                own_parts = (part if len(part) == 1 else part[rows] for part in parts)
                pieces.append(self._criteria(one_hot[rows], *own_parts))
        values = torch.cat(pieces)
        if torch.is_tensor(designs):
            values = values.to(designs if designs.is_floating_point() else designs.device)
        return Evaluation(values, CRITERION_NAMES, OBJECTIVE_NAMES, ADDED_CHECK_NAMES)

    def outside(self, designs: Any, conditions: Conditions | None = None) -> pd.DataFrame:
        """For each design and surrogate, whether the design lies outside its training data."""
        one_hot = _decoded(designs, self.device).detach()
        rider = Rider(*self._conditions_for(one_hot, conditions).riders_mm.T)
        columns = named_columns(one_hot)
        flags = {
            name: getattr(self._design_models, name).outside(one_hot) for name in DESIGN_MODELS
        }
        flags["drag"] = self._drag.outside(contact_points(columns, solve_frame(columns)), rider)
        flags["embedding"] = self._embedding.outside(one_hot)
        return pd.DataFrame({name: flag.numpy(force=True) for name, flag in flags.items()})

    def _criteria(
        self, one_hot: Tensor, riders_mm: Array, use_cases: Array, targets: Tensor
    ) -> Tensor:
        columns = named_columns(_for_formulas(one_hot))
        if torch.is_tensor(columns["Stack"]):
            riders_mm = torch.as_tensor(riders_mm, device=self.device)
            use_cases = torch.as_tensor(use_cases, device=self.device)
        frame, rider = solve_frame(columns), Rider(*riders_mm.T)
        contacts = contact_points(columns, frame)
        criteria = self._design_models.criteria(one_hot, columns, frame)
        criteria |= added_checks(columns, frame)
        criteria |= fit_errors(joint_angles(contacts, rider, rider.foot_mm), use_cases)
        held = ContactPoints(_as_tensors(contacts.hand), contacts.hip)
        criteria["drag"] = self._drag.forward(held, rider)
        frame = Frame(*map(_as_tensors, vars(frame).values()))
        looks = functional.normalize(self._embedding.forward(one_hot, frame))
        criteria["aesthetics"] = (1 - torch.linalg.vecdot(looks, targets)) / 2
        return torch.stack([_as_tensors(criteria[name]) for name in _COLUMNS], 1)

    def _conditions_for(self, one_hot: Tensor, conditions: Conditions | None) -> Conditions:
        conditions = conditions or self._default_conditions
        if len(conditions) not in (1, len(one_hot)):
            raise BikeforgeError(
                f"There are {len(conditions):,} conditions for {len(one_hot):,} designs. Give one "
                "for all, or one per design."
            )
        return conditions

    def _targets(self, conditions: Conditions) -> Tensor:
        average = self._embedding.mean_embedding
        given = conditions.targets(self.clip_model, str(self.device))
        targets = average[None] if given is None else torch.as_tensor(given, device=self.device)
        if targets.shape[1] != len(average):
            raise BikeforgeError(
                f"An embedding of {self.clip_model} has {len(average)} values, not "
                f"{targets.shape[1]}."
            )
        return functional.normalize(targets)


def design_criteria(designs: pa.Table, models_folder: Path | str = SHIPPED_MODELS) -> pa.Table:
    """The criteria that need no condition. They use only the three `DESIGN_MODELS`."""
    folders = _model_folders(Path(models_folder), *DESIGN_MODELS).values()
    models = _loaded_models(*((folder, model_digest(folder)) for folder in folders))
    batches = []
    for batch in designs.combine_chunks().to_batches(CPU_BATCH_ROWS):
        one_hot = _decoded(batch, torch.device("cpu"))
        columns = named_columns(one_hot.numpy())
        with torch.inference_mode():
            criteria = models.criteria(one_hot, columns, solve_frame(columns))
        values = [np.asarray(criteria[name], np.float32) for name in DESIGN_CRITERIA_SCHEMA.names]
        batches.append(pa.record_batch(values, schema=DESIGN_CRITERIA_SCHEMA))
    return pa.Table.from_batches(batches, DESIGN_CRITERIA_SCHEMA)


def failed_checks(designs: pa.Table, criteria: pa.Table) -> list[list[str]]:
    """The checks that each design fails, given its `design_criteria`. A valid one fails none."""
    margins = {name: criteria[name].to_numpy() for name in CONSTRAINT_NAMES}
    margins |= added_checks(named_columns(to_one_hot(designs)))
    failed = ~(np.stack(list(margins.values()), 1) <= 0)
    return [list(compress(margins, row)) for row in failed.tolist()]


class _DesignModels:
    """The surrogates that need no condition."""

    def __init__(self, folders: dict[str, Path], device: torch.device) -> None:
        self.structure = StructureSurrogate.load(folders["structure"]).to(device)
        self.validity = ValiditySurrogate.load(folders["validity"]).to(device)
        self.usability = UsabilitySurrogate.load(folders["usability"]).to(device)
        self._unsolvable = torch.tensor([HUGE] * 4 + [0] * 2, dtype=torch.float64, device=device)

    def criteria(
        self, one_hot: Tensor, columns: dict[str, Array], frame: Frame
    ) -> dict[str, Array]:
        structure = self._finite_structure(one_hot).unbind(1)
        mass, planar, transverse, eccentric, planar_factor, eccentric_factor = structure
        return closed_form_checks(columns, frame) | {
            "usability": 1 - self.usability.forward(one_hot),
            "mass": mass,
            "planar_compliance": planar,
            "transverse_compliance": transverse,
            "eccentric_compliance": eccentric,
            "planar_safety": REQUIRED_SAFETY_FACTOR - planar_factor,
            "eccentric_safety": REQUIRED_SAFETY_FACTOR - eccentric_factor,
            "frame_invalid": self.validity.forward(one_hot) - 0.5,
        }

    def _finite_structure(self, one_hot: Tensor) -> Tensor:
        """A frame so absurd that its beams cannot be solved is as bad as can be, with no slope."""
        if one_hot.requires_grad:
            one_hot = one_hot.view_as(one_hot)  # so that the other criteria keep their gradients
            one_hot.register_hook(lambda slopes: slopes.nan_to_num().clamp(-HUGE, HUGE))
        results = self.structure.forward(one_hot)
        return results.where(results < HUGE, self._unsolvable)


@lru_cache(maxsize=1)
def _loaded_models(*folders_and_digests: tuple[Path, str]) -> _DesignModels:
    """Loads once per process, and again when the digests say that the files have changed."""
    folders = {folder.name: folder for folder, _ in folders_and_digests}
    return _DesignModels(folders, torch.device("cpu"))


def _model_folders(models: Path, *names: str) -> dict[str, Path]:
    """A build that stopped before some stages lacks their models, and borrows the shipped ones."""
    if not any(models.glob(f"*/{CONFIG_FILE}")):
        raise BikeforgeError(f"{models} holds no readable model. Name a build's models/ folder.")
    if lacking := [name for name in names if not (models / name).exists()]:
        log.warning("Using the shipped models for what %s lacks: %s.", models, ", ".join(lacking))
    return {name: (SHIPPED_MODELS if name in lacking else models) / name for name in names}


def _decoded(designs: Any, device: torch.device) -> Tensor:
    """The checked and decoded (n, 90) float64 tensor, joined to the graph of any tensor given."""
    given = designs.to(device, torch.float64) if torch.is_tensor(designs) else None
    matrix = design_matrix(designs if given is None else given.numpy(force=True))
    if not len(matrix):
        raise BikeforgeError("There are no designs to evaluate.")
    one_hot = torch.from_numpy(decode(matrix)).to(device)
    if given is None or not given.requires_grad:
        return one_hot
    zeros = torch.atleast_2d(given - given.detach())
    if zeros.shape[1] == len(NAMES):
        numeric = zeros[:, [NAMES.index(name) for name in NUMERIC_NAMES]]
        zeros = functional.pad(numeric, (0, len(ONE_HOT_NAMES) - len(NUMERIC_NAMES)))
    return one_hot + zeros


def _for_formulas(one_hot: Tensor) -> Array:
    """NumPy runs the closed forms several times faster, where no gradient or GPU is involved."""
    return one_hot.numpy() if one_hot.is_cpu and not one_hot.requires_grad else one_hot


def _as_tensors(value: Any) -> Any:
    if isinstance(value, Point):
        return Point(_as_tensors(value.x), _as_tensors(value.y))
    return torch.from_numpy(value) if isinstance(value, np.ndarray) else value
