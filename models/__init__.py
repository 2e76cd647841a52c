"""The generator, CLIP and the surrogates, with their shipped weights."""
