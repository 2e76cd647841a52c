"""The studies of Regenwetter et al., "Beyond Statistical Similarity" (arXiv:2302.02913)."""

from .catalogue import STUDIES
from .results import StudyResult
from .running import run_studies

__all__ = ["STUDIES", "StudyResult", "run_studies"]
