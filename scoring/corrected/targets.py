"""The protocol's aesthetic targets: CLIP's embeddings of our renders of real designs."""

import hashlib
import logging
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray

from ... import geometry, models, renderers
from ...models.clip import load_clip
from ...schemas.encoding import to_one_hot
from ...schemas.errors import BikeforgeError
from ...schemas.sources.files import cache_folder
from ...schemas.tables.reading import read_table
from ...schemas.tables.writing import write_table

BATCH_DESIGNS = 100

log = logging.getLogger(__name__)


def render_embeddings(designs: pa.Table, clip_model: str) -> NDArray[np.float32]:
    """The embedding of each design that can be drawn.

    The result is cached on disk until the designs, the drawing code or the CLIP model change.
    """
    file = cache_folder() / "targets" / f"{_cache_key(designs, clip_model)}.npy"
    with suppress(BikeforgeError):  # absent or damaged
        return read_table(file).to_numpy(np.float32)
    log.warning(
        "Drawing and embedding %d designs as targets, once; this takes a while.", len(designs)
    )
    clip = load_clip(clip_model, exact=True)  # so that scores are the same on every machine
    batches = designs.to_batches(BATCH_DESIGNS)
    embeddings = np.concatenate([clip.embed_images(list(_pngs(batch))) for batch in batches])
    try:
        write_table(pd.DataFrame(embeddings), file)
    except OSError as error:
        log.warning("The embeddings could not be cached: %s", error)
    return embeddings


def _pngs(designs: pa.RecordBatch) -> Iterator[bytes]:
    for design in designs.to_pylist():
        with suppress(BikeforgeError):  # a few real designs are impossible
            yield renderers.svg_to_png(renderers.xml_to_svg(renderers.design_to_xml(design)))


def _cache_key(designs: pa.Table, clip_model: str) -> str:
    code = [
        Path(__file__),
        *Path(renderers.__file__).parent.rglob("*.py"),
        *Path(geometry.__file__).parent.glob("*.py"),
        *Path(models.__file__).parent.glob("clip/*.py"),
    ]
    local_model = [
        (f.name, f.stat().st_size, f.stat().st_mtime_ns) for f in Path(clip_model).glob("*")
    ]
    digest = hashlib.sha256(repr((clip_model, sorted(local_model))).encode())
    digest.update(to_one_hot(designs).tobytes())
    for file in sorted(code):
        digest.update(file.read_bytes())
    return digest.hexdigest()[:24]
