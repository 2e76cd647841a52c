"""The stage that publishes Bike-Bench's source tables, repaired."""

from pathlib import Path

import pyarrow.compute as pc

from ..recipe import Input
from ..store.parquet import write_parquet
from .declaration import Details, stage


@stage(
    writes="real_designs",
    settings=["sources"],
    once=True,
    comes_along=True,
    when=lambda recipe: recipe.sources,
)
def sources(sources: Input, output: Path, details: Details) -> None:
    from ...schemas.sources import prepare_sources, source_folder

    prepared = prepare_sources(source_folder(sources.location))
    for name, table in prepared.tables.items():
        for split in ("train", "test"):
            rows = table.filter(pc.field("split") == split)
            write_parquet(output.with_name(name) / f"{split}.parquet", [rows])
    details["report"] = prepared.report
