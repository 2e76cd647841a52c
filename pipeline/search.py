"""Finds the designs whose pictures are nearest to a prompt or an image."""

from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray
from PIL.Image import Image

from ..renderers import contact_sheet
from ..schemas.dataset import embedding_matrix
from ..schemas.errors import BikeforgeError
from ..schemas.manifest import MANIFEST
from .inputs import clip_input
from .reading.dataset import load
from .recipe import Recipe
from .store.records import Store


class Match(NamedTuple):
    id: int
    cosine: float


def embed_query(
    out: str, query: str | Path, clip_model: str | None = None, device: str = "auto"
) -> NDArray[np.float32]:
    """A prompt's or an image file's embedding, by the model that embedded the dataset."""
    from ..models.clip import load_clip

    store = Store(out)
    latest, manifest = Recipe.of_dataset(store).clip_model, store.document(MANIFEST)
    used = Recipe.from_json(manifest["settings"]).clip_model if manifest else latest
    if latest is None or used is None:
        raise BikeforgeError(f"{store.url} holds no embeddings.")
    name = clip_model or (latest if latest == used else used).location  # only that has a path
    if clip_input(name) != used:
        raise BikeforgeError(f"{name} is not the model that embedded {store.url}.")
    clip = load_clip(name, device, exact=True)
    return (clip.embed_images([query]) if isinstance(query, Path) else clip.embed_texts([query]))[0]


def nearest(out: str, embedding: NDArray[np.floating], count: int = 12) -> list[Match]:
    """The `count` designs of highest cosine, best first. Streams the embeddings."""
    dataset = load(out, "embeddings")
    direction = (embedding / np.linalg.norm(embedding)).astype(np.float32)

    def best_of(part: int) -> list[Match]:
        matches = []
        for batch in dataset.batches(parts=[part]):
            vectors = embedding_matrix(batch["embedding"])
            ids = batch["id"].filter(batch["embedding"].is_valid()).to_numpy()
            lengths = np.sqrt(np.einsum("ij,ij->i", vectors, vectors))
            cosines = np.einsum("ij,j->i", vectors, direction) / lengths
            matches += [Match(int(ids[i]), float(cosines[i])) for i in (-cosines).argsort()[:count]]
        return _best(matches, count)

    with ThreadPoolExecutor(pa.cpu_count()) as pool:
        return _best([m for best in pool.map(best_of, range(dataset.parts)) for m in best], count)


def match_sheet(out: str, matches: list[Match]) -> Image:
    images = load(out, columns="image", ids=[match.id for match in matches]).to_arrow()["image"]
    labels = [f"{match.id}: {match.cosine:.3f}" for match in matches]
    pictures = [image["bytes"] for image in images.to_pylist()]
    return contact_sheet(pictures, columns=min(4, len(pictures)), labels=labels)


def _best(matches: list[Match], count: int) -> list[Match]:
    return sorted(matches, key=lambda match: (-match.cosine, match.id))[:count]
