"""The stages, the shard store, publishing and `load`."""
