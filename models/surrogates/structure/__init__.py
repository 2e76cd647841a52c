"""The surrogate of a frame's structure, and the physics that it corrects."""

from .surrogate import STRUCTURE_OUTPUTS, StructureSurrogate, fit

__all__ = ["STRUCTURE_OUTPUTS", "StructureSurrogate", "fit"]
