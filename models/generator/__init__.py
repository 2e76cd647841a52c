"""The CTGAN that makes designs. Sampling needs only NumPy and Arrow; fitting imports ctgan."""

from .fitting import fit_generator
from .generator import Generator

__all__ = ["Generator", "fit_generator"]
