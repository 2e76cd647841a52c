"""Results that the benchmark's authors published: the best of each category, and a few others."""

from typing import NamedTuple

CREDIT = (
    "Published with BikeBench by Regenwetter, Abu Obaideh, Chiotti, Lykourentzou and Ahmed "
    "(October 2025, arXiv:2508.00830v2). Later entries on the leaderboard are not listed."
)


class Result(NamedTuple):
    method: str
    design_quality: float
    constraint_violation: float
    similarity: float
    novelty: float
    validity: float
    diversity: float
    evaluations: int
    labels: str


PUBLISHED_RESULTS = (
    Result("Guided diffusion", 0.01947, 0.000, 0.0374, 6.56, 1.000, 13.03, 921_000, ""),
    Result("Guided diffusion", 0.01874, 0.339, 0.0371, 6.42, 0.755, 12.97, 921_000, "masked"),
    Result("OA-VAE", 0.01863, 0.001, 0.3476, 10.69, 0.999, 14.97, 996_328, "conditional"),
    Result("Gradient descent", 0.01642, 0.092, 0.2658, 18.34, 0.941, 12.04, 996_600, ""),
    Result("TVAE", 0.01611, 0.053, 0.1533, 6.70, 0.947, 13.55, 1_000_000,
           "conditional, gradient-free"),
    Result("OA-VAE", 0.01572, 1.061, 0.2838, 10.12, 0.437, 14.92, 996_328, "conditional, masked"),
    Result("Valid training designs", 0.01514, 0.000, 0.0814, 6.27, 1.000, 12.28, 303_600,
           "gradient-free"),
    Result("NSGA-II", 0.01018, 0.000, 0.6216, 34.06, 1.000, 11.88, 993_600, "gradient-free"),
    Result("GPT-5", 0.00857, 0.448, 0.3630, 10.11, 0.700, 14.08, 303_600, "gradient-free"),
    Result("Random training designs", 0.00346, 2.699, 0.0051, 5.62, 0.020, 12.72, 0,
           "conditional, masked, gradient-free"),
)  # fmt: skip
