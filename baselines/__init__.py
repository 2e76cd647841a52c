"""The methods that the benchmark compares, and the metrics paper's studies."""
