"""Runs many methods under both protocols, resumably, and compares their scores."""

from .board import BoardSettings
from .running import run_board

__all__ = ["BoardSettings", "run_board"]
