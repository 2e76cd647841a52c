"""Pictures for the report and for Prefect's UI."""

import base64
import io
from collections.abc import Sequence

from PIL import Image

from ...renderers import contact_sheet
from ..reading.dataset import select
from ..reading.snapshot import Snapshot

SHEET_DESIGNS, SHEET_COLUMNS = 16, 8


def first_designs_sheet(snapshot: Snapshot) -> Image.Image | None:
    rows = snapshot.row_starts("images")[-1] if "images" in snapshot.files else 0
    return designs_sheet(snapshot, range(min(rows, SHEET_DESIGNS)))


def designs_sheet(
    snapshot: Snapshot, ids: Sequence[int], labels: Sequence[str] | None = None
) -> Image.Image | None:
    """Of those that have a picture, if any has."""
    images = select(snapshot, "images", "image", ids).to_arrow()["image"] if ids else []
    labels = labels or [str(design) for design in ids]
    shown = [
        (i.as_py()["bytes"], text) for i, text in zip(images, labels, strict=True) if i.is_valid
    ]
    if not shown:
        return None
    pictures, texts = map(list, zip(*shown, strict=True))
    return contact_sheet(pictures, columns=SHEET_COLUMNS, labels=texts)


def data_url(picture: Image.Image) -> str:
    buffer = io.BytesIO()
    picture.save(buffer, "PNG", compress_level=3)
    return "data:image/png;base64," + base64.b64encode(buffer.getvalue()).decode()
