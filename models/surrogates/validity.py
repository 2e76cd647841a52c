"""The chance that a frame's CAD model fails to build."""

import math

import torch
from torch import Tensor
from torch.nn import functional

from ...schemas.sources import PreparedSources
from ...schemas.sources.columns import FRAME_PARAMETERS
from ..parity import parity_histogram
from .base import Assessment
from .frames import FRAME_INPUTS, FrameSurrogate, frame_inputs
from .layers import Ensemble, add_constants
from .training import Schedule, columns, is_train, train

# Walls and material are left out: they only added noise in cross-validation.
SIZES = tuple(name for name in FRAME_PARAMETERS if not name.endswith("Thickness"))
# Differences of sizes that decide whether tubes can be mitred to each other.
CLEARANCES = (
    {"HT OD": 1, "TT OD": -1},
    {"HT OD": 1, "DT OD": -1},
    {"ST OD": 1, "TT OD": -1},
    {"BB OD": 1, "DT OD": -1},
    {"BB OD": 1, "ST OD": -1},
    {"BB Length": 1, "DT OD": -1},
    {"BB Length": 0.5, "CS F": -1, "CS OD": -0.5},
    {"HT LX": 1, "DT OD": -0.5},
    {"HT UX": 1, "TT OD": -0.5},
    {"ST UX": 1, "TT OD": -0.5},
    {"HT Length": 1, "HT LX": -1, "HT UX": -1},
    {"CS Length": 1, "CSB Offset": -1},
    {"ST OD": 0.5, "SS Z": -1},
)
QUANTILES = (0, 0.003, 0.015, 0.07, 0.25, 0.5, 0.75, 0.93, 0.985, 0.997, 1)
NARROWEST_BIN_SD = 0.002
MEMBERS, HIDDEN = 6, (48,)
SCHEDULE = Schedule(epochs=20, batch_rows=256, learning_rate=5e-3, weight_decay=0.4)
INVALID_REPEATS = 4  # 1% of frames are invalid, and a batch should hold several
MASKED_SHARE = 0.5  # of the measures, in each training row: dropout, against overfitting
FOLDS = 5


class ValiditySurrogate(FrameSurrogate):
    """Predicts the probability, as an (n,) tensor, that FRAMED's CAD model fails on a frame.

    Small networks read each size and clearance through ramps between its quantiles. The ramps are
    flat beyond the training data, so the prediction is too. About 1% of frames fail, and a
    threshold of 0.5 misses many of them: see the recall below.
    """

    NAME, DATASET = "validity", "frame_validity"
    measures: Tensor
    ramp_starts: Tensor
    ramp_widths: Tensor
    ramp_means: Tensor

    def __init__(self) -> None:
        super().__init__()
        measures = [{name: 1} for name in SIZES] + list(CLEARANCES)
        matrix = [[measure.get(name, 0) for measure in measures] for name in FRAME_INPUTS]
        add_constants(self, torch.float64, measures=matrix)
        shape = (len(measures), len(QUANTILES) - 1)
        self.register_buffer("ramp_starts", torch.zeros(shape))
        self.register_buffer("ramp_widths", torch.ones(shape))
        self.register_buffer("ramp_means", torch.zeros(shape).flatten())
        self.network = Ensemble(MEMBERS, (math.prod(shape), *HIDDEN, 1))

    def predict(self, frames: Tensor) -> Tensor:
        logits = self.network.forward(self._encode(frames))
        return (logits - math.log(INVALID_REPEATS)).sigmoid().mean((0, 2))

    def _encode(self, frames: Tensor) -> Tensor:
        values = (frames @ self.measures).to(self.ramp_starts.dtype).unsqueeze(2)
        return ((values - self.ramp_starts) / self.ramp_widths).clamp(0, 1).flatten(
            1
        ) - self.ramp_means

    def fit(self, frames: Tensor, invalid: Tensor, effort: float, seed: int) -> None:
        self.fit_extent(frames)
        values = frames @ self.measures
        edges = values.quantile(values.new_tensor(QUANTILES), 0).T
        narrowest = values.std(0).clamp(min=1e-6)[:, None] * NARROWEST_BIN_SD
        self.ramp_starts.copy_(edges[:, :-1])
        self.ramp_widths.copy_(edges.diff().maximum(narrowest))
        self.ramp_means.add_(self._encode(frames).mean(0))
        encoded, targets = self._encode(frames), invalid.float()
        generator = torch.Generator().manual_seed(seed + 1)

        def loss(rows: Tensor) -> Tensor:
            shown = torch.rand(*rows.shape, len(self.ramp_starts), 1, generator=generator)
            shown = (shown >= MASKED_SHARE) / (1 - MASKED_SHARE)
            inputs = encoded[rows].unflatten(2, self.ramp_starts.shape).mul_(shown).flatten(2)
            logits = self.network(inputs).squeeze(2)
            return functional.binary_cross_entropy_with_logits(logits, targets[rows])

        rows = torch.repeat_interleave(torch.where(invalid, INVALID_REPEATS, 1))
        train(self.network, loss, rows, SCHEDULE, effort, seed)


def fit(
    prepared: PreparedSources, effort: float, seed: int
) -> tuple[ValiditySurrogate, Assessment]:
    from sklearn.model_selection import StratifiedKFold

    table = prepared.tables[ValiditySurrogate.DATASET]
    frames, invalid = frame_inputs(table), columns(table, ["invalid"])[:, 0].bool()

    def fitted_on(rows: Tensor) -> ValiditySurrogate:
        model = ValiditySurrogate()
        model.fit(frames[rows], invalid[rows], effort, seed)
        return model

    held_out = torch.empty(len(frames))
    folds = StratifiedKFold(FOLDS, shuffle=True, random_state=seed % 2**32)
    for fold in folds.split(frames.numpy(), invalid.numpy()):
        seen, unseen = map(torch.from_numpy, fold)
        held_out[unseen] = fitted_on(seen).from_frames(frames[unseen])
    in_train = is_train(table)
    model = fitted_on(in_train)
    scores = _scores("cross_validated", invalid, held_out)
    scores |= _scores("test", invalid[~in_train], model.from_frames(frames[~in_train]))
    return model, Assessment(scores, [parity_histogram("Frame invalid", invalid, held_out)])


def _scores(split: str, invalid: Tensor, probability: Tensor) -> dict[str, float]:
    from sklearn.metrics import average_precision_score

    flagged = probability > 0.5
    found = float((flagged & invalid).sum())
    return {
        f"{split}_average_precision": float(average_precision_score(invalid, probability)),
        f"{split}_f1": 2 * found / max(int(flagged.sum() + invalid.sum()), 1),
        f"{split}_recall": found / max(int(invalid.sum()), 1),
        f"{split}_precision": found / max(int(flagged.sum()), 1),
    }
