"""Scores designs under the rules that are asked for, or that their columns imply."""

from pathlib import Path
from typing import Any

from ..schemas.manifest import is_dataset
from . import leaderboard
from .corrected.benchmark import Benchmark
from .corrected.results import Scores
from .submission import only_corrected, read_submission


def score(
    designs: Any,
    protocol: str | None = None,
    *,
    rules: str | None = None,
    case: int | None = None,
    partial: bool = False,
    estimate: bool | None = None,
    sources: Path | str | None = None,
    models: Path | str | None = None,
    device: str = "cpu",
) -> Scores | leaderboard.Scores:
    """The scores of a design file, table, array or tensor.

    `rules` are "corrected" or "leaderboard". By default the columns decide, and otherwise designs
    are converted. Row i meets condition i under the "conditional" protocol, which is the default,
    case i // 1000 under the "unconditional" one, and condition i // 100 on the leaderboard. A
    `condition` column overrides that order, and `case` gives all rows one unconditional case.
    `partial` accepts fewer than 10,000 rows. The hypervolume is exact where that is quick, unless
    `estimate` is true or false. A dataset is judged by its own models, unless `models` names
    others.
    """
    submission = read_submission(designs, protocol, case, partial, rules)  # before any download
    if submission.protocol == "leaderboard":
        only_corrected(estimate=estimate or None, models=models)
        return leaderboard.Benchmark(sources, device).score_submission(submission)
    if not models and isinstance(designs, str | Path) and is_dataset(Path(designs)):
        models = own if (own := Path(designs, "models")).is_dir() else None
    return Benchmark(sources, models, device).score_submission(submission, estimate)
