"""The stage that samples designs from the generator."""

from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import pyarrow as pa

from ...schemas.dataset import DESIGNS
from .declaration import Details, stage

if TYPE_CHECKING:
    from ...models.generator import Generator

SETTINGS = ("seed", "shard_size", "where", "designs_from")
BATCH_ROWS = 10_000


def generate(generator: Generator, seed: int, ids: range) -> tuple[pa.Table, Counter[str]]:
    """The designs of `ids`, and how many candidates were rejected for each reason."""
    designs, rejections = generator.designs(seed, ids.start, ids.stop)
    return numbered(designs, ids), rejections


def numbered(designs: pa.Table, ids: range) -> pa.Table:
    return pa.table([np.arange(ids.start, ids.stop), *designs.columns], schema=DESIGNS)


def load_generator(models: Path) -> Generator:
    from ...models.generator import Generator

    return Generator.load(models / "generator")


@stage(
    name="generate",
    reads=["models/generator"],
    writes="designs",
    settings=SETTINGS,
    model=load_generator,
    batch_rows=BATCH_ROWS,
    thread_safe=True,
    when=lambda recipe: not (recipe.where or recipe.designs_from),
)
def generate_stage(generator: Generator, seed: int, ids: range, details: Details) -> pa.Table:
    designs, rejections = generate(generator, seed, ids)
    details.setdefault("rejections", Counter()).update(rejections)
    return designs
