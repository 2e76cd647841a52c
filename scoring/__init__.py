"""The 25 criteria, the benchmark protocol and the design metrics."""
