"""report.html: one self-contained page that shows what a build made."""

import base64
import io
import json
from collections.abc import Mapping
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from PIL import Image

from ...models.store import CONFIG_FILE
from ...renderers import contact_sheet
from ...schemas.dataset import embedding_matrix
from ...schemas.encoding import to_one_hot
from ...schemas.parameters import COLOUR_NAMES
from ...scoring import metrics
from ..reading.dataset import select
from ..reading.snapshot import Snapshot
from ..records import Record
from ..steps import Job
from . import plots
from .templates import fill

# Designs are independent draws, so the first ids are a fair sample.
SAMPLE_DESIGNS, SHEET_DESIGNS = 2_000, 40


def report(manifest: dict[str, Any], snapshot: Snapshot, records: Mapping[Job, Record]) -> str:
    ids = range(min(SAMPLE_DESIGNS, manifest["settings"]["designs"]))
    sample = select(snapshot, ["designs", "embeddings"], ids=ids).to_arrow().drop_null()
    shown = select(snapshot, columns="image", ids=sample["id"][:SHEET_DESIGNS]).to_arrow()
    paints = np.stack([sample[name] for name in COLOUR_NAMES], 1) / 255
    real = select(snapshot, "real_designs").to_arrow() if "real_designs" in snapshot.files else None
    pictures = {
        "sheet": contact_sheet([image["bytes"] for image in shown["image"].to_pylist()], columns=8),
        "distributions": plots.distributions(sample, real),
        "map": plots.embedding_map(embedding_matrix(sample["embedding"]), paints),
        "parity": plots.parity(_parity_histograms(snapshot, records)),
    }
    return fill(
        "report.html.jinja",
        **manifest,
        pictures={name: _data_url(picture) for name, picture in pictures.items()},
        sample_designs=sample.num_rows,
        metrics=_metrics(sample, real),
    )


def _parity_histograms(snapshot: Snapshot, records: Mapping[Job, Record]) -> list[dict[str, Any]]:
    configs = (
        json.loads(snapshot.store.read(record.location(name)) or b"{}")
        for record in records.values()
        for name in record.files
        if name.endswith(f"/{CONFIG_FILE}")
    )
    return [histogram for config in configs for histogram in config.get("parity", [])]


def _metrics(sample: pa.Table, real: pa.Table | None) -> dict[str, dict[str, float]]:
    """By set, then by metric. Real training designs, if at hand, give a scale to read them on."""
    if sample.num_rows < 2:
        return {}
    sets, test = {"Synthetic": to_one_hot(sample)}, None
    if real is not None:
        test, train = (to_one_hot(real.filter(pc.field("split") == s)) for s in ("test", "train"))
        sets["Real, training split"] = train[: sample.num_rows]
    basis = sets["Synthetic"] if test is None else test
    centre, spread = basis.mean(0), np.where(basis.std(0) > 1e-9, basis.std(0), 1)
    results = {}
    for name, rows in sets.items():
        generated = (rows - centre) / spread
        results[name] = {
            "inter_sample_distance": metrics.inter_sample_distance(generated).mean(),
            "distance_to_centroid": metrics.distance_to_centroid(generated).mean(),
        }
        if test is not None:
            data = (test - centre) / spread
            results[name] |= {
                "mmd": metrics.mmd(generated, data),
                "nearest_datapoint": metrics.nearest_datapoint(generated, data).mean(),
                "nearest_generated_sample": metrics.nearest_generated_sample(generated, data),
            }
    return results


def _data_url(picture: Image.Image) -> str:
    buffer = io.BytesIO()
    picture.save(buffer, "PNG", compress_level=3)
    return "data:image/png;base64," + base64.b64encode(buffer.getvalue()).decode()
