"""A drawing as pixels."""
