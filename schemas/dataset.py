"""The Arrow schemas and file names of a dataset's tables."""

import json

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from .encoding import DESIGN_SCHEMA

ID = pa.field("id", pa.int64(), metadata={"description": "The design's number, from 0"})
DESIGNS = DESIGN_SCHEMA.insert(0, ID)
CAD = pa.schema([ID, pa.field("xml", pa.string(), metadata={"description": "BikeCAD XML"})])
IMAGES = pa.schema(
    [
        ID,
        pa.field("svg", pa.string(), metadata={"description": "The drawing of the XML"}),
        pa.field(
            "image",
            pa.struct([("bytes", pa.binary()), ("path", pa.string())]),
            metadata={"description": "The drawing as a PNG"},
        ),
    ],
    metadata={"huggingface": json.dumps({"info": {"features": {"image": {"_type": "Image"}}}})},
)


def embeddings_schema(dimensions: int) -> pa.Schema:
    vector = pa.list_(pa.field("element", pa.float32(), nullable=False), dimensions)
    description = "CLIP's projected embedding of the PNG, not normalised"
    return pa.schema([ID, pa.field("embedding", vector, metadata={"description": description})])


def shard_path(table: str, shard: int) -> str:
    # No "-of-N" in the name, so that extending a dataset renames nothing.
    return f"{table}/part-{shard:05d}.parquet"


def embedding_matrix(column: pa.Array | pa.ChunkedArray) -> NDArray[np.float32]:
    """One row per embedding that is not null."""
    array = column.combine_chunks() if isinstance(column, pa.ChunkedArray) else column
    return array.flatten().to_numpy().reshape(-1, column.type.list_size)
