"""Asks a language model for designs, through any OpenAI-compatible endpoint."""

from .endpoint import Endpoint
from .method import llm

__all__ = ["Endpoint", "llm"]
