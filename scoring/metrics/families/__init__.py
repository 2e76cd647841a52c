"""The metrics themselves, as functions over arrays."""
