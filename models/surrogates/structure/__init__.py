"""The surrogate of a frame's structure, and the physics that it corrects."""
