"""From a dataset to its users: `load` and `export`."""
