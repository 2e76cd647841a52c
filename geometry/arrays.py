"""Lets one formula serve floats, NumPy arrays and torch tensors, without importing torch."""

import sys
from collections.abc import Mapping
from dataclasses import dataclass
from functools import reduce
from typing import Any

import numpy as np

type Array = Any  # a float, a NumPy array or a torch tensor
type Columns = Mapping[str, Array]  # one design or a batch, keyed by parameter name


def namespace(values: Array) -> Any:
    """The module, torch or numpy, whose functions apply to `values`."""
    return sys.modules["torch"] if hasattr(values, "requires_grad") else np


def at_least(values: Array, floor: float) -> Array:
    return np.maximum(values, floor) if namespace(values) is np else values.clamp(min=floor)


def worst(*margins: Array) -> Array:
    """The largest of several batches, design by design."""
    return reduce(namespace(margins[0]).maximum, margins)


def safe_sqrt(values: Array) -> Array:
    """A root whose value and gradient stay finite on impossible designs."""
    return at_least(values, 1e-6) ** 0.5


@dataclass(frozen=True, slots=True)
class Point:
    """A point or direction in the side view: mm from the bottom bracket, x forward, y up."""

    x: Array
    y: Array

    def __add__(self, other: Point) -> Point:
        return Point(self.x + other.x, self.y + other.y)

    def __sub__(self, other: Point) -> Point:
        return Point(self.x - other.x, self.y - other.y)

    def __mul__(self, factor: Array) -> Point:
        return Point(self.x * factor, self.y * factor)

    def dot(self, other: Point) -> Array:
        return self.x * other.x + self.y * other.y

    @property
    def length(self) -> Array:
        return safe_sqrt(self.dot(self))

    @property
    def clockwise(self) -> Point:
        """This direction turned a right angle: forward, for a tube that points up."""
        return Point(self.y, -self.x)
