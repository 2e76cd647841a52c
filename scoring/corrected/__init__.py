"""The `corrected` rules: the first paper's criteria and protocol, with their faults mended."""
