"""The surrogate that maps a design's parameters straight to its picture's CLIP embedding."""

from .network import EmbeddingSurrogate
from .training import Block, fit_embedding_surrogate, retrieval_scores

__all__ = ["Block", "EmbeddingSurrogate", "fit_embedding_surrogate", "retrieval_scores"]
