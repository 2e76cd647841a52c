"""The stage that samples only designs that meet `--where`, before any is drawn."""

from collections import Counter
from collections.abc import Callable, Iterator
from itertools import count, islice
from pathlib import Path

import pyarrow as pa

from ...schemas.dataset import DESIGNS
from ...schemas.errors import BikeforgeError
from ...scoring.corrected.criteria import CRITERIA_VERSION, DESIGN_CRITERIA_SCHEMA
from ..labels import LABELS
from ..reading.where import Condition
from .criteria import evaluate
from .declaration import Details, stage
from .designs import BATCH_ROWS, SETTINGS, generate, load_generator, numbered
from .labels import label, load_style

LEAST_RATE = 0.001
TRIAL_CANDIDATES = 20_000
# Each block of ids has its own run of the generator's ids, so none depends on another block.
BLOCK_IDS, BLOCK_CANDIDATES, DRAW_CANDIDATES = 250, 10_000_000, 500
UNMET = "condition_not_met"


class Selection:
    """The generator's designs that meet a condition."""

    def __init__(self, models: Path, where: str, seed: int) -> None:
        self.condition, self.models, self.seed = design_condition(where), models, seed
        self.generator, self.style = load_generator(models), load_style(models)

    def block(self, block: int, alive: Callable[[], object]) -> tuple[pa.Table, Counter[str]]:
        """Its designs, and the candidates that were rejected on the way."""
        found, rejections = [], Counter[str]()
        for designs, rejected in self._draws(block):
            alive()
            found.append(designs)
            rejections += rejected
            if sum(map(len, found)) >= BLOCK_IDS:
                break
        return pa.concat_tables(found)[:BLOCK_IDS], rejections

    def try_out(self) -> None:
        """Refuse a condition that almost nothing meets."""
        found = 0
        for designs, _ in islice(self._draws(0), TRIAL_CANDIDATES // DRAW_CANDIDATES):
            if (found := found + len(designs)) >= LEAST_RATE * TRIAL_CANDIDATES:
                return
        raise BikeforgeError(
            f"Only {found} of {TRIAL_CANDIDATES:,} designs ({found / TRIAL_CANDIDATES:.2%}) meet "
            f"`{self.condition.text}`, and a build needs {LEAST_RATE:.1%}. Loosen it."
        )

    def _draws(self, block: int) -> Iterator[tuple[pa.Table, Counter[str]]]:
        for start in count(block * BLOCK_CANDIDATES, DRAW_CANDIDATES):
            ids = range(start, start + DRAW_CANDIDATES)
            candidates, rejected = generate(self.generator, self.seed, ids)
            designs = candidates.filter(self.condition.mask(self._with_columns(candidates)))
            yield designs.drop_columns("id"), rejected + Counter({UNMET: len(ids) - len(designs)})

    def _with_columns(self, designs: pa.Table) -> pa.Table:
        """Only the tables that the condition names are worked out."""
        tables, wanted = [designs], set(self.condition.columns)
        if wanted - set(DESIGNS.names):
            tables.append(evaluate(designs, self.models))
        if wanted & set(LABELS.names):
            tables.append(label(*tables, self.style))
        return pa.table({name: table[name] for table in tables for name in table.column_names})


def design_condition(where: str) -> Condition:
    condition = Condition(where, pa.unify_schemas([DESIGNS, DESIGN_CRITERIA_SCHEMA, LABELS]))
    if numbering := {"id", "split"} & set(condition.columns):
        raise BikeforgeError(
            f"--where cannot use {min(numbering)}: designs are numbered and split after they are "
            "chosen. `load` and `export` can select by it."
        )
    return condition


@stage(
    name="generate",
    reads=["models/generator", *evaluate.reads[1:], "models/style"],
    version=CRITERIA_VERSION + label.version,
    writes="designs",
    settings=SETTINGS,
    batch_rows=BATCH_ROWS,
    when=lambda recipe: recipe.where,
)
def generate_where(
    models: Path, where: str, seed: int, ids: range, details: Details, alive: Callable[[], object]
) -> pa.Table:
    selection, parts = Selection(models, where, seed), []
    selection.try_out()
    for first in range(ids.start - ids.start % BLOCK_IDS, ids.stop, BLOCK_IDS):
        designs, rejections = selection.block(first // BLOCK_IDS, alive)
        parts.append(designs[max(ids.start - first, 0) : ids.stop - first])
        details.setdefault("rejections", Counter()).update(rejections if first in ids else {})
    return numbered(pa.concat_tables(parts), ids)
