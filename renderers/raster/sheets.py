"""Many pictures on one page."""

import math
from collections.abc import Sequence
from io import BytesIO

from PIL import Image, ImageDraw, ImageOps

from ...schemas.errors import BikeforgeError

GAP_PX, LABEL_PX = 10, 18


def contact_sheet(
    pngs: Sequence[bytes],
    columns: int = 10,
    labels: Sequence[str] | None = None,
    cell_width_px: int = 214,
) -> Image.Image:
    """The pictures in rows, each over its label. Cells have the shape of the first picture."""
    if not pngs or columns < 1:
        raise BikeforgeError("a contact sheet needs at least one picture and one column")
    if labels is not None and len(labels) != len(pngs):
        raise BikeforgeError(f"{len(labels)} labels for {len(pngs)} pictures")
    width, height = Image.open(BytesIO(pngs[0])).size
    cell = (cell_width_px, max(round(cell_width_px * height / width), 1))
    step_x, step_y = cell[0] + GAP_PX, cell[1] + GAP_PX + (0 if labels is None else LABEL_PX)
    columns = min(columns, len(pngs))
    size = (columns * step_x + GAP_PX, math.ceil(len(pngs) / columns) * step_y + GAP_PX)
    sheet = Image.new("RGB", size, "white")
    pen = ImageDraw.Draw(sheet)
    for index, png in enumerate(pngs):
        x, y = GAP_PX + index % columns * step_x, GAP_PX + index // columns * step_y
        picture = Image.open(BytesIO(png)).convert("RGB")
        sheet.paste(ImageOps.contain(picture, cell, Image.Resampling.LANCZOS), (x, y))
        if labels is not None:
            below = (x + cell[0] / 2, y + cell[1] + 3)
            pen.text(below, str(labels[index]), "#333", anchor="ma", font_size=12)
    return sheet
