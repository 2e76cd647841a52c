"""Each study: its problem, its models, its metrics, and what the paper found."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from ...scoring.metrics.declarations import Direction
from ...scoring.metrics.reporting.results import declaration
from .training import CONDITIONAL_GAN, CONDITIONAL_VAE, DTAI_GAN, GAN, MO_PADGAN, VAE


@dataclass(frozen=True)
class Row:
    """One line of a study's table."""

    metric: str
    winners: tuple[str, ...]
    """The models that, by the paper, beat the others that it compares."""
    published: tuple[float, ...] = ()
    """The paper's figure for each model that it compares."""
    remark: str = ""
    options: Mapping[str, Any] = field(default_factory=dict)
    """For `metrics.report`, over the problem's own."""
    reversed: bool = False
    """Whether the metric's worse end is wanted here, as when distance stands for novelty."""

    @property
    def label(self) -> str:
        return f"{self.metric} ({self.remark})" if self.remark else self.metric

    @property
    def better(self) -> Direction:
        is_higher = declaration(self.metric).better == "higher"
        return "higher" if is_higher != self.reversed else "lower"


@dataclass(frozen=True)
class Study:
    title: str
    problem: str
    compared: tuple[str, ...]
    """The models that the paper compares."""
    rows: tuple[Row, ...]
    added: tuple[str, ...] = ()

    @property
    def models(self) -> tuple[str, ...]:
        return self.compared + self.added


def _passing(column: str, remark: str, *winners: str) -> Row:
    return Row("constraint_satisfaction", winners, remark=remark, options={"valid": column})


# The paper's F10 is our precision and its F0.1 our recall, since its code exchanges the two.
STUDIES = {
    "similarity": Study(
        "Table 2: similarity, on six modes",
        "modes",
        (VAE, GAN),
        (
            Row("nearest_datapoint", (GAN,), (0.043, 0.018)),
            Row("nearest_generated_sample", (VAE,), (0.090, 0.100)),
            Row("rediscovery", (VAE,), (0.093, 0.099)),
            Row("prd_f1", (VAE,), (0.475, 0.386)),
            Row("precision", (GAN,), (0.907, 0.934)),
            Row("recall", (VAE,), (0.804, 0.753)),
            Row("prd_auc", (VAE,), (0.468, 0.379)),
            Row("mmd", (GAN,), (0.045, 0.013)),
            Row("ml_efficacy", (GAN,), (0.675, 0.765)),
        ),
    ),
    "diversity": Study(
        "Table 3: novelty and diversity, on six modes",
        "modes",
        (VAE, GAN),
        (
            Row("nearest_datapoint", (VAE,), (0.043, 0.018), "as novelty", reversed=True),
            Row("inter_sample_distance", (VAE,), (0.030, 0.019)),
            Row("convex_hull_volume", (GAN,), (5.651, 7.173)),
            Row("dpp_score", (VAE,), (14.398, 14.688), "paper: another kernel"),
            Row("distance_to_centroid", (GAN,), (1.120, 1.391)),
        ),
    ),
    "constraints": Study(
        "Table 4: constraints, on the rings",
        "rings",
        (VAE, GAN),
        (
            Row("constraint_satisfaction", (GAN,), (0.713, 0.833)),
            Row("constraint_satisfaction_rate", (GAN,), (0.857, 0.917)),
            Row("predicted_constraint_satisfaction", (GAN,), (0.698, 0.823)),
            Row("nearest_invalid_datapoint", (GAN,), (0.170, 0.173), "paper: a wider box"),
        ),
    ),
    "quality": Study(
        "Table 5: performance and targets, on KNO1",
        "modes",
        (GAN, MO_PADGAN),
        (
            Row("hypervolume", (MO_PADGAN,), (0.460, 0.571), "paper: minimised"),
            # The winner is the text's. The figures, taken against a wrong front, contradict it.
            Row("generational_distance", (MO_PADGAN,), (0.215, 0.315), "paper: another front"),
            Row("weighted_target_achievement_rate", (MO_PADGAN,), (0.162, 0.430)),
            Row("signed_distance_to_target", (MO_PADGAN,), (-0.275, -0.154)),
            Row("dtai", (MO_PADGAN,), (0.324, 0.433)),
        ),
        added=(DTAI_GAN,),
    ),
    "conditioning": Study(
        "Table 6: conditioning, on six modes",
        "conditional",
        (CONDITIONAL_VAE, CONDITIONAL_GAN),
        (
            Row("conditioning_reconstruction", (CONDITIONAL_VAE,), (0.007, 0.026)),
            Row("conditioning_adherence", (CONDITIONAL_VAE,), (0.008, 0.026)),
            Row("conditional_precision", (CONDITIONAL_VAE,), (0.909, 0.826)),
            Row("conditional_recall", (CONDITIONAL_GAN,), (0.879, 0.960)),
            Row("conditional_mmd", (CONDITIONAL_GAN,), (0.035, 0.021)),
            Row("precision", (CONDITIONAL_VAE,), (0.949, 0.933), "marginal"),
            Row("recall", (CONDITIONAL_GAN,), (0.447, 0.554), "marginal"),
            Row("mmd", (CONDITIONAL_VAE,), (0.068, 0.097), "marginal"),
        ),
    ),
    "frames": Study(
        "Section 9: bicycle frames",
        "frames",
        (GAN, MO_PADGAN, DTAI_GAN),
        (
            Row("nearest_datapoint", (GAN,)),
            Row("nearest_generated_sample", (GAN,)),
            Row("prd_f1", (GAN,)),
            Row(
                "nearest_datapoint",
                (DTAI_GAN,),
                remark="as novelty of performance",
                options={"space": "performance"},
                reversed=True,
            ),
            Row("inter_sample_distance", (MO_PADGAN, DTAI_GAN)),
            Row("dpp_score", (MO_PADGAN, DTAI_GAN)),
            _passing("predicted_valid", "validity surrogate", DTAI_GAN),
            _passing("sound_geometry", "geometry", DTAI_GAN),
            _passing("within_data", "within the surrogate's data"),
            Row("hypervolume", (DTAI_GAN,)),
            Row("weighted_target_achievement_rate", (DTAI_GAN,)),
            Row("signed_distance_to_target", (DTAI_GAN,)),
            Row("dtai", (DTAI_GAN,)),
        ),
    ),
}
