"""Mass, compliances and safety factors of a frame: a beam model with a learned correction."""

import math
from functools import partial

import pyarrow as pa
import torch
from torch import Tensor
from torch.nn import functional

from ....schemas.sources import PreparedSources
from ....schemas.sources.columns import STRUCTURE_FIELDS
from ...parity import parity_histogram
from ..base import Assessment, in_chunks
from ..frames import FRAME_INPUTS, WALLED_TUBES, FrameSurrogate, frame_inputs
from ..layers import Ensemble, Standardiser, add_constants
from ..training import Schedule, columns, is_train, r_squared, train
from .frame_beams import BEAMS, CHANNELS, LOAD_REVERSAL_DROP_M, FrameAnalysis, FrameBeams
from .mass import FrameMass

STRUCTURE_OUTPUTS = tuple(field.name.lower().replace(" ", "_") for field in STRUCTURE_FIELDS)
REQUIRED_SAFETY_FACTOR = 1.5

# The correction may make a frame look at most twice as good as its beams, or 30 times as bad:
# thin walls give way at the joints, which beams do not show.
BEST_LOG_CORRECTION, WORST_LOG_CORRECTION = -math.log(2), math.log(30)
MEMBERS, HIDDEN = 4, (192, 192, 192)
SCHEDULE = Schedule(epochs=80, batch_rows=256, learning_rate=4e-3, weight_decay=0.1)
HUBER_WIDTH = 0.05
EMPHASIS_ON_LARGE = 0.4

_STRESSES = (len(BEAMS) - 2) * 2 * 2
_FEATURES = len(FRAME_INPUTS) + 1 + 2 * len(WALLED_TUBES) + len(CHANNELS) + 5 + _STRESSES


class StructureSurrogate(FrameSurrogate):
    """Predicts FRAMED's six results for a frame, as an (n, 6) tensor.

    They are the mass in kg, the planar, transverse and eccentric compliance (1 is FRAMED's mean),
    and the planar and eccentric safety factor. A beam model gives each, and networks correct it
    by a bounded factor. Mass always rises with wall thickness. Carbon, bamboo and other count as
    steel.

    The planar load pushes the dropouts up at every bottom bracket drop. FRAMED's simulation pulled
    them down above a drop of 53.1 mm, so each planar label is fitted and scored under its own load.
    The results are no evidence that a real frame is safe.
    """

    NAME, DATASET = "structure", "frame_structure"
    channel_weights: Tensor
    stress_factor: Tensor
    signs: Tensor

    def __init__(self) -> None:
        super().__init__()
        self.beams = FrameBeams()
        self.mass = FrameMass()
        self.standardise = Standardiser(_FEATURES)
        self.network = Ensemble(MEMBERS, (_FEATURES, *HIDDEN, 5))
        self.register_buffer("channel_weights", torch.zeros(len(CHANNELS), 3).double())
        self.register_buffer("stress_factor", torch.ones(2).double())
        add_constants(self, torch.float64, signs=(1, 1, 1, -1, -1))

    def as_simulated(self, frames: Tensor) -> Tensor:
        """Like `from_frames`, but with the planar results under the load that FRAMED applied."""
        pulled_down = in_chunks(partial(self.predict, load_sign=-1.0), frames)
        return pulled_down.where(_reversed_labels(frames), self.from_frames(frames))

    def predict(self, frames: Tensor, load_sign: float = 1.0) -> Tensor:
        analysis = self.beams.forward(frames, load_sign)
        weakness = self.log_weakness(analysis)
        standard = self.standardise.forward(self._features(frames, analysis, weakness))
        corrected = weakness + _bounded(self.network.forward(standard)).mean(0)
        return torch.cat([self.mass.forward(frames, analysis), (corrected * self.signs).exp()], 1)

    def log_weakness(self, analysis: FrameAnalysis) -> Tensor:
        """The beams' three compliances and two inverse safety factors, uncorrected, as logs."""
        compliances = analysis.displacements @ self.channel_weights
        peaks = analysis.stress_shares.amax((1, 2)) * self.stress_factor
        return torch.cat([compliances, peaks], 1).clamp(1e-12, 1e12).log()

    def _features(self, frames: Tensor, analysis: FrameAnalysis, weakness: Tensor) -> Tensor:
        positive = [
            frames.index_select(1, self.walls),
            frames.index_select(1, self.diameters),
            analysis.displacements,
            analysis.stress_shares.flatten(1),
        ]
        logs = (torch.cat(positive, 1).relu() + 1e-5).log()
        load_sign = frames.new_full((len(frames), 1), analysis.load_sign)
        return torch.cat([frames, load_sign, weakness, logs], 1)

    def fit(self, frames: Tensor, results: Tensor, effort: float, seed: int) -> None:
        """Each frame is analysed under both loads, and each label teaches only under its own."""
        self.fit_extent(frames)
        up, down = self.beams(frames), self.beams(frames, -1.0)
        self.mass.fit(frames, up, results[:, 0], effort, seed)
        true_weakness = results[:, 1:].log() * self.signs
        reversed_labels = _reversed_labels(frames)[:, 1:]
        self._calibrate(up, down, reversed_labels, true_weakness)
        features = torch.cat([self._features(frames, a, self.log_weakness(a)) for a in (up, down)])
        residuals = torch.cat([true_weakness - self.log_weakness(a) for a in (up, down)]).float()
        self.standardise.fit(features)
        standard = self.standardise(features)

        # Errors are relative, and would otherwise neglect the large values.
        emphasis = (results[:, 1:] / results[:, 1:].mean(0)).clamp(0.25, 8) ** EMPHASIS_ON_LARGE
        weights = torch.cat([emphasis * ~reversed_labels, emphasis * reversed_labels]).float()

        def loss(rows: Tensor) -> Tensor:
            corrections = _bounded(self.network(standard[rows]))
            errors = functional.smooth_l1_loss(
                corrections, residuals[rows], beta=HUBER_WIDTH, reduction="none"
            )
            return (errors * weights[rows]).mean()

        train(self.network, loss, weights.any(1).nonzero()[:, 0], SCHEDULE, effort, seed)

    def _calibrate(
        self, up: FrameAnalysis, down: FrameAnalysis, reversed_labels: Tensor, true_weakness: Tensor
    ) -> None:
        """Scale the beams to the labels. A compliance divides each channel by its mean."""
        cases = functional.one_hot(torch.tensor([case for _, case in CHANNELS]))
        simulated = down.displacements.where(reversed_labels.any(1, True), up.displacements)
        self.channel_weights.copy_(cases / simulated.mean(0)[:, None])
        self.stress_factor.fill_(1)
        weakness = self.log_weakness(down).where(reversed_labels, self.log_weakness(up))
        factors = (true_weakness - weakness).median(0).values.exp()
        self.channel_weights.mul_(factors[:3])
        self.stress_factor.mul_(factors[3:])


def _reversed_labels(frames: Tensor) -> Tensor:
    """Which of the (n, 6) results FRAMED simulated with the dropouts pulled down."""
    planar = torch.tensor([name.startswith("planar") for name in STRUCTURE_OUTPUTS])
    return (frames[:, FRAME_INPUTS.index("BB Drop"), None] > LOAD_REVERSAL_DROP_M) & planar


def _bounded(raw: Tensor) -> Tensor:
    span = WORST_LOG_CORRECTION - BEST_LOG_CORRECTION
    neutral = math.log(-BEST_LOG_CORRECTION / WORST_LOG_CORRECTION)  # so that 0 corrects nothing
    return (raw + neutral).sigmoid() * span + BEST_LOG_CORRECTION


def fit(
    prepared: PreparedSources, effort: float, seed: int
) -> tuple[StructureSurrogate, Assessment]:
    table = prepared.tables[StructureSurrogate.DATASET]
    frames, results, in_train = frame_inputs(table), _results(table), is_train(table)
    model = StructureSurrogate()
    model.fit(frames[in_train], results[in_train], effort, seed)

    published = prepared.published_structure_test
    true, predicted = results[~in_train], model.as_simulated(frames[~in_train])
    scores = _scores(
        "published_test", _results(published), model.as_simulated(frame_inputs(published))
    )
    scores |= _scores("clean_test", true, predicted)
    parity = [
        parity_histogram(field.name, true[:, index], predicted[:, index])
        for index, field in enumerate(STRUCTURE_FIELDS)
    ]
    return model, Assessment(scores, parity)


def _results(table: pa.Table) -> Tensor:
    return columns(table, [field.name for field in STRUCTURE_FIELDS])


def _scores(split: str, true: Tensor, predicted: Tensor) -> dict[str, float]:
    explained = r_squared(true, predicted)
    errors = (predicted / true - 1).abs().median(0).values
    agreed = ((true >= REQUIRED_SAFETY_FACTOR) == (predicted >= REQUIRED_SAFETY_FACTOR)).double()
    scores = {f"{split}_mean_r2": explained.mean()}
    for index, name in enumerate(STRUCTURE_OUTPUTS):
        scores[f"{split}_{name}_r2"] = explained[index]
        scores[f"{split}_{name}_median_error"] = errors[index]
        if name.endswith("safety_factor"):
            scores[f"{split}_{name}_verdict_agreement"] = agreed[:, index].mean()
    return {name: float(value) for name, value in scores.items()}
