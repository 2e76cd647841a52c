"""The per-design stages, as plain functions from one Arrow table to the next."""

from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import pyarrow as pa

from ..renderers import design_to_xml, svg_to_png, xml_to_svg
from ..schemas import dataset
from ..schemas.errors import BikeforgeError

if TYPE_CHECKING:
    from ..models.clip.model import Clip
    from ..models.generator import Generator


def generate(generator: Generator, seed: int, ids: range) -> tuple[pa.Table, Counter[str]]:
    """The designs of `ids`, and how many candidates were rejected for each reason."""
    designs, rejections = generator.designs(seed, ids.start, ids.stop)
    columns = [np.arange(ids.start, ids.stop), *designs.columns]
    return pa.table(columns, schema=dataset.DESIGNS), rejections


def cad(designs: pa.Table) -> pa.Table:
    documents = [design_to_xml(design) for design in designs.drop_columns("id").to_pylist()]
    return pa.table([designs["id"], documents], schema=dataset.CAD)


def render(documents: pa.Table, rasteriser: str) -> tuple[pa.Table, dict[str, str]]:
    """The pictures, and by id the reason for each design that has nulls instead."""
    rows, undrawn = [], {}
    for document in documents.to_pylist():
        row = {"id": document["id"]}
        try:
            svg = xml_to_svg(document["xml"])
            image = {"bytes": svg_to_png(svg, rasteriser), "path": f"{row['id']}.png"}
            row |= {"svg": svg, "image": image}
        except BikeforgeError as error:
            undrawn[str(row["id"])] = str(error)
        rows.append(row)
    return pa.Table.from_pylist(rows, schema=dataset.IMAGES), undrawn


def embed(images: pa.Table, clip: Clip) -> pa.Table:
    """The embedding of each stored PNG; null where there is none."""
    drawn = images["image"].is_valid().to_numpy()
    vectors = np.zeros((images.num_rows, clip.dimensions), np.float32)
    vectors[drawn] = clip.embed_images([i["bytes"] for i in images["image"].to_pylist() if i])
    if not np.isfinite(vectors).all():
        raise BikeforgeError("CLIP gave an embedding that is not finite")
    schema = dataset.embeddings_schema(clip.dimensions)
    column = pa.FixedSizeListArray.from_arrays(
        pa.array(vectors.ravel()), type=schema.field("embedding").type, mask=pa.array(~drawn)
    )
    return pa.table([images["id"], column], schema=schema)


def evaluate(designs: pa.Table, models: Path) -> pa.Table:
    """The criteria that need no rider or prompt."""
    from ..scoring import design_criteria

    return design_criteria(designs.drop_columns("id"), models).add_column(
        0, dataset.ID, designs["id"]
    )
