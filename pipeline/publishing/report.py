"""report.html: one self-contained page that shows what a build made."""

import json
from collections.abc import Mapping
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ...models.store import CONFIG_FILE, SHIPPED_REALISM
from ...schemas.dataset import embedding_matrix
from ...schemas.encoding import to_one_hot
from ...schemas.parameters import COLOUR_NAMES
from ...scoring import metrics
from ..reading.dataset import select
from ..reading.snapshot import Snapshot
from ..recipe import Recipe
from ..store.records import Record
from . import plots
from .pictures import SHEET_DESIGNS, data_url, designs_sheet
from .templates import fill

# Generated designs are independent draws, so the first ids are a fair sample.
SAMPLE_DESIGNS = 2_000
LEAST_COMPARED = 10


def report(manifest: dict[str, Any], snapshot: Snapshot, records: Mapping[str, Record]) -> str:
    ids = range(min(SAMPLE_DESIGNS, manifest["settings"]["designs"]))
    sample = select(snapshot, ["designs", "labels", "embeddings"], ids=ids).to_arrow()
    drawn = sample.filter(sample["embedding"].is_valid())
    paints = np.stack([drawn[name] for name in COLOUR_NAMES], 1) / 255
    real = select(snapshot, "real_designs").to_arrow() if "real_designs" in snapshot.files else None
    valid, invalid = (drawn.filter(pc.field("valid") == v)[:SHEET_DESIGNS] for v in (True, False))
    pictures = {
        "valid": _sheet(snapshot, valid, valid["bike_type"].to_pylist()),
        "invalid": _sheet(snapshot, invalid, [n[0] for n in invalid["failed_checks"].to_pylist()]),
        "distributions": plots.distributions(sample, real),
        "map": len(drawn) and plots.embedding_map(embedding_matrix(drawn["embedding"]), paints),
        "parity": plots.parity(_parity_histograms(snapshot, records)),
    }
    return fill(
        "report.html.jinja",
        **manifest,
        pictures={name: data_url(picture) for name, picture in pictures.items() if picture},
        sample_designs=len(sample),
        metrics=_metrics(sample, real),
    )


def realism_of(recipe: Recipe, snapshot: Snapshot) -> dict[str, dict[str, float]]:
    """The designs beside a Gaussian mixture, if that is known or there are real ones to go by."""
    if not (recipe.sources or recipe.fit_on or recipe.designs_from or recipe.where):
        return json.loads(SHIPPED_REALISM.read_bytes())
    count = min(SAMPLE_DESIGNS, snapshot.row_starts("designs")[-1])
    if "real_designs" not in snapshot.files or count < LEAST_COMPARED:
        return {}
    from ...scoring.realism import realism

    real = select(snapshot, "real_designs").to_arrow()
    return realism(select(snapshot, ids=range(count)).to_arrow(), *_train_and_test(real))


def _sheet(snapshot: Snapshot, rows: pa.Table, notes: list[str]) -> Any:
    ids = rows["id"].to_pylist()
    return designs_sheet(snapshot, ids, [f"{i}: {n}" for i, n in zip(ids, notes, strict=True)])


def _train_and_test(real: pa.Table) -> tuple[pa.Table, pa.Table]:
    return real.filter(pc.field("split") == "train"), real.filter(pc.field("split") == "test")


def _parity_histograms(snapshot: Snapshot, records: Mapping[str, Record]) -> list[dict[str, Any]]:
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
        train, test = map(to_one_hot, _train_and_test(real))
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
