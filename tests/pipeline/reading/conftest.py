import datetime

import numpy as np
import pyarrow as pa
import pytest

from bikeforge.models.generator import Generator
from bikeforge.models.store import SHIPPED_MODELS
from bikeforge.models.style import StyleModel
from bikeforge.pipeline.labels import labels
from bikeforge.pipeline.store.parquet import write_parquet
from bikeforge.renderers import design_to_xml, svg_to_png, xml_to_svg
from bikeforge.schemas.dataset import CAD, IMAGES, embeddings_schema, shard_path
from bikeforge.schemas.manifest import MANIFEST, encode_document
from bikeforge.scoring import design_criteria

ROWS, SHARD_ROWS, GROUP_ROWS = 50, 20, 5
UNDRAWN, SIZE = 13, (321, 201)


@pytest.fixture(scope="session")
def tables():
    """Those of a dataset with small pictures, one design undrawn, and a user's own columns."""
    ids = pa.array(range(ROWS))
    designs, _ = Generator.load(SHIPPED_MODELS / "generator").designs(0, 0, ROWS)
    criteria = design_criteria(designs).add_column(0, "id", ids)
    documents = [design_to_xml(row) for row in designs.to_pylist()]
    svgs = [None if n == UNDRAWN else xml_to_svg(xml, SIZE) for n, xml in enumerate(documents)]
    designs = designs.add_column(0, "id", ids)
    own = {
        "id": ids,
        "mass": [f"{n} lb" for n in range(ROWS)],
        "price": [n or None for n in range(ROWS)],
        "made": [datetime.date(2020, 1, 1)] * ROWS,
        "part": [{"name": "bell", "code": b"\xff"}] * ROWS,
        "gears": [list(range(n % 3)) for n in range(ROWS)],
        "grid": pa.array(
            [[[n, 1], [2, 3]] for n in range(ROWS)], pa.list_(pa.list_(pa.int8(), 2), 2)
        ),
    }
    vectors = [svg and [n, 1, 2] for n, svg in enumerate(svgs)]
    return {
        "designs": designs,
        "extras": pa.table(own),
        "cad": pa.table([ids, documents], schema=CAD),
        "images": pa.table(
            [ids, svgs, [s and {"bytes": svg_to_png(s)} for s in svgs]], schema=IMAGES
        ),
        "embeddings": pa.table([ids, vectors], schema=embeddings_schema(3)),
        "criteria": criteria,
        "labels": labels(designs, criteria, StyleModel.load()),
    }


@pytest.fixture(scope="session")
def bikes(tables, tmp_path_factory):
    """Those tables as a published dataset of three shards. Tests only read it."""
    out, files = tmp_path_factory.mktemp("bikes"), {}
    for name, table in tables.items():
        for shard, start in enumerate(np.arange(0, ROWS, SHARD_ROWS)):
            rows = table.slice(start, SHARD_ROWS)
            step = GROUP_ROWS if name == "images" else SHARD_ROWS
            groups = (rows.slice(first, step) for first in range(0, len(rows), step))
            write_parquet(out / shard_path(name, shard), groups)
            files[shard_path(name, shard)] = {"rows": len(rows)}
    described = {name: {"columns": dict.fromkeys(t.column_names)} for name, t in tables.items()}
    (out / MANIFEST).write_bytes(encode_document({"files": files, "tables": described}))
    return out
