"""The stages that take a user's own designs, with `--from`."""

import pyarrow as pa

from ..inputs import OwnDesigns
from .declaration import stage
from .designs import SETTINGS


@stage(
    name="generate",
    writes="designs",
    settings=SETTINGS,
    model=OwnDesigns,
    in_caller=True,
    when=lambda recipe: recipe.designs_from,
)
def take_designs(file: OwnDesigns, ids: range) -> pa.Table:
    return file.shard("designs", ids)


@stage(
    settings=["shard_size", "designs_from"],
    model=OwnDesigns,
    in_caller=True,
    comes_along=True,
    when=lambda recipe: recipe.designs_from and "extras" in recipe.designs_from.about["shards"],
)
def extras(file: OwnDesigns, ids: range) -> pa.Table:
    return file.shard("extras", ids)
