"""The stages, the shard store, publishing and `load`."""

from .loading import Dataset, load

__all__ = ["Dataset", "load"]
