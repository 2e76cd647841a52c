"""From stages to a published dataset, and back."""

from .building import build
from .reading.dataset import Dataset, load
from .stages.declaration import Stage, stage

__all__ = ["Dataset", "Stage", "build", "load", "stage"]
