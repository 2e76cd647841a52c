"""Bike-Bench's protocols: which condition each submitted design must meet."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ...schemas.design_columns import CONDITION_COLUMN
from ...schemas.errors import BikeforgeError
from ...schemas.revised.tables import CONDITION_COUNT as LEADERBOARD_COUNT

PROTOCOLS = ("conditional", "unconditional")
CONDITION_COUNT = 10_000
CASE_COUNT, DESIGNS_PER_CASE = 10, 1_000

_RULES = {
    "conditional": "one design for each of 10,000 conditions, in order",
    "unconditional": "1,000 designs for each of 10 cases, one case after another",
    "leaderboard": "100 designs for each of 100 conditions, one condition after another",
}


def condition_count(protocol: str) -> int:
    if protocol not in PROTOCOLS:
        raise BikeforgeError(f"The protocol is {' or '.join(PROTOCOLS)}, not {protocol!r}.")
    return CONDITION_COUNT if protocol == "conditional" else CASE_COUNT


def assign_conditions(
    rows: int, protocol: str, labels: Any = None, partial: bool = False
) -> NDArray[np.int64]:
    """The number of each row's test condition: its label if it has one, or else by position."""
    count = LEADERBOARD_COUNT if protocol == "leaderboard" else condition_count(protocol)
    if rows > CONDITION_COUNT or (rows < CONDITION_COUNT and labels is None and not partial):
        advice = (
            f"To score them anyway, add a {CONDITION_COLUMN!r} column that says which condition "
            "each was made for, or use --partial to take the conditions in order."
        ) + " For one unconditional case, use --case." * (protocol in PROTOCOLS)
        raise BikeforgeError(
            f"The {protocol} protocol takes {_RULES[protocol]}, and there are "
            + (f"{rows:,} designs. {advice}" if rows < CONDITION_COUNT else "more. Keep 10,000.")
        )
    if labels is None:
        return np.arange(rows) // (CONDITION_COUNT // count)

    given = pd.Series(np.broadcast_to(labels, rows))
    numbers = pd.Series(pd.to_numeric(given, errors="coerce"))
    known = numbers.isin(range(count)).to_numpy()
    if not known.all():
        row = known.argmin()
        raise BikeforgeError(
            f"Row {row + 1} has {CONDITION_COLUMN} {given[row]}, and the {protocol} protocol "
            f"numbers its conditions from 0 to {count - 1:,}."
        )
    conditions = numbers.to_numpy(np.int64)
    uses, allowed = np.bincount(conditions), CONDITION_COUNT // count
    if uses.max() > allowed:
        other = " Is this for --protocol unconditional?" if protocol == "conditional" else ""
        raise BikeforgeError(
            f"{uses.max():,} designs are for condition {uses.argmax()}, and the {protocol} "
            f"protocol allows {allowed:,}.{other}"
        )
    return conditions
