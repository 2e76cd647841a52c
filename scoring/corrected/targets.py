"""The protocol's aesthetic targets: CLIP's embeddings of our renders of real designs."""

import logging
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path

import numpy as np
import pyarrow as pa
import safetensors.numpy
from numpy.typing import NDArray

from ... import geometry, models, renderers
from ...models.clip import load_clip
from ...models.store import SHIPPED_MODELS
from ...schemas.digests import digest, file_digest
from ...schemas.encoding import to_one_hot
from ...schemas.errors import BikeforgeError
from ...schemas.outputs import write_file
from ...schemas.sources.files import cache_folder

# Raising this moves every score. Copy the two files that the next run caches to `SHIPPED_TARGETS`.
TARGETS_VERSION = 1
SHIPPED_TARGETS = SHIPPED_MODELS / "targets"
BATCH_DESIGNS = 200

type Embeddings = NDArray[np.float32]

log = logging.getLogger(__name__)


def fixed_targets(designs: pa.Table, clip_model: str, device: str = "cpu") -> Embeddings:
    """The embedding of each design that can be drawn, which no change to the drawing moves.

    Those of Bike-Bench's designs under the default CLIP model ship. Others are made once.
    """
    name = f"v{TARGETS_VERSION}-{_key(designs, clip_model)}.safetensors"
    shipped = SHIPPED_TARGETS / name
    file = shipped if shipped.exists() else cache_folder() / "targets" / name
    return _stored(file, lambda: _embedded(designs, clip_model, device).astype(np.float16))


def render_embeddings(designs: pa.Table, clip_model: str, device: str = "cpu") -> Embeddings:
    """Like `fixed_targets`, but of today's drawing: it is cached until that code changes."""
    code = [
        *Path(renderers.__file__).parent.rglob("*.py"),
        *Path(geometry.__file__).parent.glob("*.py"),
        *Path(models.__file__).parent.glob("clip/*.py"),
    ]
    name = f"{file_digest(*sorted(code))[:16]}-{_key(designs, clip_model)}.safetensors"
    file = cache_folder() / "renders" / name
    return _stored(file, lambda: _embedded(designs, clip_model, device))


def _stored(file: Path, make: Callable[[], NDArray[np.floating]]) -> Embeddings:
    with suppress(OSError, safetensors.SafetensorError):  # absent or damaged
        return safetensors.numpy.load_file(file)["embeddings"].astype(np.float32)
    embeddings = make()
    try:
        write_file(file, safetensors.numpy.save({"embeddings": embeddings}))
    except OSError as error:
        log.warning("The embeddings could not be cached: %s", error)
    return embeddings.astype(np.float32)


def _embedded(designs: pa.Table, clip_model: str, device: str) -> Embeddings:
    clip = load_clip(clip_model, device, exact=True)  # so that scores agree between machines
    batches = []
    for start in range(0, len(designs), BATCH_DESIGNS):
        log.warning("Drawing and embedding designs, once: %d of %d done.", start, len(designs))
        batches.append(clip.embed_images(list(_pngs(designs.slice(start, BATCH_DESIGNS)))))
    return np.concatenate(batches)


def _pngs(designs: pa.Table) -> Iterator[bytes]:
    for design in designs.to_pylist():
        with suppress(BikeforgeError):  # a few real designs are impossible
            yield renderers.svg_to_png(renderers.xml_to_svg(renderers.design_to_xml(design)))


def _key(designs: pa.Table, clip_model: str) -> str:
    """Single precision, because two parsers may read the last digit of a number differently."""
    local_model = [
        (f.name, f.stat().st_size, f.stat().st_mtime_ns) for f in Path(clip_model).glob("*")
    ]
    numbers = to_one_hot(designs).astype("<f4").tobytes().hex()
    return digest([clip_model, sorted(local_model), numbers])[:16]
