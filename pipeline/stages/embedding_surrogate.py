"""The stage that trains the parameters-to-CLIP surrogate on the dataset itself."""

from collections.abc import Callable, Sequence
from pathlib import Path

import pyarrow as pa

from ...schemas.dataset import embedding_matrix
from ...schemas.encoding import to_one_hot
from ..recipe import Input
from .declaration import Details, stage
from .fitted_models import copy_shipped, describe_model

LEAST_OWN_PICTURES = 1_000
_THREADS = 2  # fixed, because the thread count changes the rounding of the weights


@stage(
    name="train.embedding",
    reads=["designs", "embeddings"],
    writes="models/embedding",
    settings=["seed"],
    once=True,
    gpu=True,
)
def train_embedding(
    shards: Sequence[Callable[[], list[pa.Table]]],
    seed: int,
    clip_model: Input,
    designs_from: Input | None,
    device: str,
    output: Path,
    details: Details,
) -> None:
    from ...models.devices import torch_threads
    from ...models.embedding import Block, fit_embedding_surrogate

    def read_block(shard: int) -> Block:
        designs, embeddings = shards[shard]()
        designs = designs.filter(embeddings["embedding"].is_valid())
        vectors = embedding_matrix(embeddings["embedding"])
        return Block(designs["id"].to_numpy(), to_one_hot(designs), vectors)

    if designs_from:
        pictures = sum(len(read_block(shard).ids) for shard in range(len(shards)))
        if pictures < LEAST_OWN_PICTURES:
            details["note"] = (
                f"train kept the shipped embedding surrogate: {pictures:,} pictures are too few "
                f"to fit one, which takes {LEAST_OWN_PICTURES:,}."
            )
            return copy_shipped(output, details)
    with torch_threads(_THREADS):
        fit_embedding_surrogate(
            read_block,
            len(shards),
            output,
            clip_model=clip_model.location,
            seed=seed,
            device=device,
        )
    describe_model(output, details)
