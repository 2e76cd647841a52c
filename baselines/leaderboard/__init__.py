"""Runs many methods under both protocols, resumably, and compares their scores."""

from .board import Board, BoardSettings
from .entries import Entry, complete_entry

__all__ = ["Board", "BoardSettings", "Entry", "complete_entry"]
