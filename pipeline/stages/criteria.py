"""The stage that evaluates each design."""

from pathlib import Path

import pyarrow as pa

from ...schemas.dataset import ID
from ...scoring.corrected.criteria import CRITERIA_VERSION
from .declaration import stage


@stage(
    reads=["designs", "models/structure", "models/validity", "models/usability"],
    version=CRITERIA_VERSION,
    writes="criteria",
    batch_rows=10_000,
    outdated={1: "Its criteria used the old load, which reverses above a drop of 53.1 mm."},
)
def evaluate(designs: pa.Table, models: Path) -> pa.Table:
    """The criteria that need no rider or prompt."""
    from ...scoring import design_criteria

    return design_criteria(designs.drop_columns("id"), models).add_column(0, ID, designs["id"])
