"""The stage that embeds each picture with CLIP."""

from typing import TYPE_CHECKING

import numpy as np
import pyarrow as pa

from ...models.clip import load_clip
from ...schemas.dataset import embeddings_schema
from ...schemas.errors import BikeforgeError
from ..inputs import clip_input
from ..recipe import Input
from .declaration import Details, stage

if TYPE_CHECKING:
    from ...models.clip.model import Clip


def _load(clip_model: Input, device: str) -> Clip:
    if clip_input(clip_model.location) != clip_model:
        raise BikeforgeError(
            f"CLIP model {clip_model.location} has changed. Name it in --clip-model."
        )
    return load_clip(clip_model.location, device)


@stage(
    reads=["images"],
    writes="embeddings",
    settings=["clip_model"],
    model=_load,
    gpu=True,
    batch_rows=500,
    thread_safe=True,
    bytes_per_design=lambda recipe: 2_100,
)
def embed(images: pa.Table, clip: Clip, details: Details | None = None) -> pa.Table:
    """The embedding of each stored PNG; null where there is none."""
    drawn = images["image"].is_valid().to_numpy()
    vectors = np.zeros((images.num_rows, clip.dimensions), np.float32)
    vectors[drawn] = clip.embed_images([i["bytes"] for i in images["image"].to_pylist() if i])
    if not np.isfinite(vectors).all():
        raise BikeforgeError("CLIP gave an embedding that is not finite")
    if details is not None:
        details.update(device=clip.device.type, precision=clip.precision)
    schema = embeddings_schema(clip.dimensions)
    column = pa.FixedSizeListArray.from_arrays(
        pa.array(vectors.ravel()), type=schema.field("embedding").type, mask=pa.array(~drawn)
    )
    return pa.table([images["id"], column], schema=schema)
