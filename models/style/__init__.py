"""Tells the type of a bike from its parameters."""

from .forest import BIKE_TYPES, StyleModel

__all__ = ["BIKE_TYPES", "StyleModel"]
