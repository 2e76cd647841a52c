"""The stage that draws each document, as an SVG and a PNG."""

from math import prod

import pyarrow as pa

from ...renderers import DEFAULT_SIZE, svg_to_png, xml_to_svg
from ...schemas.dataset import IMAGES
from ...schemas.errors import BikeforgeError
from ..inputs import picture_size
from ..recipe import Input, Recipe
from .declaration import Details, stage


def render(
    documents: pa.Table, rasteriser: str, size: tuple[int, int] = DEFAULT_SIZE
) -> tuple[pa.Table, dict[str, str]]:
    """The pictures, and by id the reason for each document that has nulls instead."""
    rows, undrawn = [], {}
    for document in documents.to_pylist():
        rows.append(row := {"id": document["id"]})
        try:
            if document["xml"] is not None:
                svg = xml_to_svg(document["xml"], size)
                image = {"bytes": svg_to_png(svg, rasteriser), "path": f"{row['id']}.png"}
                row |= {"svg": svg, "image": image}
        except BikeforgeError as error:
            undrawn[str(row["id"])] = str(error)
    return pa.Table.from_pylist(rows, schema=IMAGES), undrawn


def _bytes_per_design(recipe: Recipe) -> float:
    """A line drawing's PNG grows with its outlines' length, more than with its area."""
    return 6_000 + 36_000 * (prod(picture_size(recipe.image_size)) / prod(DEFAULT_SIZE)) ** 0.6


@stage(
    name="render",
    reads=["cad"],
    writes="images",
    settings=["rasteriser", "image_size"],
    batch_rows=100,
    thread_safe=True,
    bytes_per_design=_bytes_per_design,
)
def render_stage(
    documents: pa.Table,
    rasteriser: str,
    image_size: str | None,
    designs_from: Input | None,
    details: Details,
) -> pa.Table:
    images, undrawn = render(documents, rasteriser, picture_size(image_size))
    # The generator's designs can all be drawn, so many failures mean a broken rasteriser.
    if len(undrawn) > max(1, len(documents) // 2) and not designs_from:
        design, reason = next(iter(undrawn.items()))
        raise BikeforgeError(f"Most designs cannot be drawn. Design {design}: {reason}")
    details.setdefault("undrawn", {}).update(undrawn)
    return images
