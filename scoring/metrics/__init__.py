"""The design metrics of Regenwetter et al., "Beyond Statistical Similarity" (arXiv:2302.02913)."""

from .declarations import METRICS, Metric, markdown_table
from .families.conditioning import (
    conditional,
    conditional_rows,
    conditioning_adherence,
    conditioning_reconstruction,
)
from .families.constraints import (
    constraint_satisfaction,
    constraint_satisfaction_rate,
    nearest_invalid_datapoint,
    predicted_constraint_satisfaction,
    signed_distance_to_boundary,
)
from .families.discrepancy import median_bandwidth, mmd, mmd_bootstrap
from .families.diversity import (
    convex_hull_volume,
    distance_to_centroid,
    dpp_score,
    enclosing_radius,
    inter_sample_distance,
    mean_inter_sample_distance,
    smallest_enclosing_hypersphere,
)
from .families.fronts import hypervolume, pareto_front
from .families.information import entropy, kl_divergence
from .families.performance import (
    cumulative_optimality_gap,
    dtai,
    generational_distance,
    instantaneous_optimality_gap,
    signed_distance_to_target,
    target_achievement,
    weighted_target_achievement_rate,
)
from .families.prd import (
    PrecisionRecall,
    prd_auc,
    prd_f1,
    precision,
    precision_recall_curve,
    recall,
)
from .families.similarity import (
    mean_distance_to_data,
    ml_efficacy,
    nearest_datapoint,
    nearest_generated_sample,
    rediscovery,
)
from .families.topology import (
    compliance_error,
    distance_to_reference,
    floating_material,
    floating_material_share,
    load_violation,
    topology_diversity,
    volume_fraction_error,
)
from .reporting.intervals import Result
from .reporting.problem import Problem
from .reporting.reports import Comparison, compare, report
from .reporting.results import Report

__all__ = [
    "METRICS",
    "Comparison",
    "Metric",
    "PrecisionRecall",
    "Problem",
    "Report",
    "Result",
    "compare",
    "compliance_error",
    "conditional",
    "conditional_rows",
    "conditioning_adherence",
    "conditioning_reconstruction",
    "constraint_satisfaction",
    "constraint_satisfaction_rate",
    "convex_hull_volume",
    "cumulative_optimality_gap",
    "distance_to_centroid",
    "distance_to_reference",
    "dpp_score",
    "dtai",
    "enclosing_radius",
    "entropy",
    "floating_material",
    "floating_material_share",
    "generational_distance",
    "hypervolume",
    "instantaneous_optimality_gap",
    "inter_sample_distance",
    "kl_divergence",
    "load_violation",
    "markdown_table",
    "mean_distance_to_data",
    "mean_inter_sample_distance",
    "median_bandwidth",
    "ml_efficacy",
    "mmd",
    "mmd_bootstrap",
    "nearest_datapoint",
    "nearest_generated_sample",
    "nearest_invalid_datapoint",
    "pareto_front",
    "prd_auc",
    "prd_f1",
    "precision",
    "precision_recall_curve",
    "predicted_constraint_satisfaction",
    "recall",
    "rediscovery",
    "report",
    "signed_distance_to_boundary",
    "signed_distance_to_target",
    "smallest_enclosing_hypersphere",
    "target_achievement",
    "topology_diversity",
    "volume_fraction_error",
    "weighted_target_achievement_rate",
]
