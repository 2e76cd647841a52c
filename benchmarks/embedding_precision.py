"""Compares every stored embedding of a dataset with float32, since the worst cases are rare.

    python benchmarks/embedding_precision.py BUILT

It takes about 40 ms a design on two cores.
"""

import argparse

import numpy as np
import torch

from bikeforge.models.clip import load_clip
from bikeforge.pipeline import load
from bikeforge.pipeline.recipe import Recipe
from bikeforge.pipeline.store.records import Store

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("built")
    built = parser.parse_args().built
    clip = load_clip(Recipe.of_dataset(Store(built)).clip_model.location, exact=True)
    cosines = []
    for batch in load(built, columns=["image", "embedding"]).batches():
        rows = [row for row in batch.to_pylist() if row["image"]]
        exact = torch.from_numpy(clip.embed_images([row["image"]["bytes"] for row in rows]))
        stored = torch.tensor([row["embedding"] for row in rows])
        cosines += torch.cosine_similarity(exact, stored).tolist()
    print(f"Cosine to float32 over {len(cosines):,} designs")
    for name, share in {"median": 0.5, "1 in 100": 0.01, "1 in 1,000": 0.001, "lowest": 0}.items():
        print(f"  {name}: {np.quantile(cosines, share):.5f}")
