"""The stages, the shard store, publishing and `load`."""

from .reading.dataset import Dataset, load

__all__ = ["Dataset", "load"]
