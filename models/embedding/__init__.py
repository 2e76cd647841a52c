"""The surrogate that maps a design's parameters straight to its picture's CLIP embedding."""

from .network import EmbeddingSurrogate
from .training import MIN_DESIGNS, Block, fit_embedding_surrogate, retrieval_scores

__all__ = [
    "MIN_DESIGNS",
    "Block",
    "EmbeddingSurrogate",
    "fit_embedding_surrogate",
    "retrieval_scores",
]
