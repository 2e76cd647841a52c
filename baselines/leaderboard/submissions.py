"""A user's file of designs, as the runs of a leaderboard that it answers."""

from functools import partial
from pathlib import Path

import pandas as pd

from ...schemas.errors import BikeforgeError
from ...schemas.parameters import ONE_HOT_NAMES
from ...scoring.corrected.protocol import CONDITION_COLUMN, PROTOCOLS
from ...scoring.submission import read_submission
from ..catalogue import CATALOGUE


def is_submission(name: str) -> bool:
    """Whether an item of --methods is a path to designs, even a mistyped one, and no method."""
    if name in CATALOGUE or name.endswith(".py") or not name:
        return False
    return Path(name).exists() or (":" not in name and bool(set(name) & set("./")))


def submitted_runs(
    name: str, protocol: str | None, cases: int, takes_fewer: bool
) -> dict[int | None, pd.DataFrame]:
    """The designs of each of the first `cases`, or under None those of a conditional file."""
    read = partial(read_submission, Path(name).expanduser(), case=None, partial=takes_fewer)
    try:
        submission = read(protocol)
    except BikeforgeError as error:
        try:  # its conditions may repeat because they are cases
            submission = read(protocol or "unconditional")
        except BikeforgeError:
            raise BikeforgeError(f"`bikeforge score` refuses {name}. {error}") from error
    if submission.protocol not in PROTOCOLS:
        raise BikeforgeError(
            f"{name} is for the leaderboard rules, and this command uses the corrected rules. "
            "`bikeforge score` ranks it among the authors' results."
        )
    designs = pd.DataFrame(submission.one_hot, columns=pd.Index(ONE_HOT_NAMES))
    designs.insert(0, CONDITION_COLUMN, submission.conditions)
    if submission.protocol == "conditional":
        return {None: designs}
    if absent := set(range(cases)) - set(submission.conditions.tolist()):
        raise BikeforgeError(f"{name} has no designs for case {min(absent)}. Give fewer --cases.")
    return {case: designs.loc[submission.conditions == case] for case in range(cases)}
