"""Sums finished runs up in a row for each method and protocol."""

from math import hypot
from pathlib import Path
from statistics import fmean, stdev
from typing import Any

from .entries import RUNS, Entry

SCORE_FORMATS = {
    "validity": ".1%",
    "optimality": ".4f",
    "similarity": ".4f",
    "meets_constraints": ".1%",
    "buildable": ".1%",
    "distinct": ".1%",
}
_MEANS = (*SCORE_FORMATS, "valid_and_buildable", "copies_of_training", "outside_training_data")

type Row = dict[str, Any]


def summed_up(entries: list[Entry], out: Path) -> Row:
    """Of one method under one protocol. A file of designs has no seed, budget or times."""
    runs = [entry.results(out / RUNS) for entry in entries]
    first, seeds = runs[0], list(dict.fromkeys(run["seed"] for run in runs))
    names = ("rules", "protocol", "method", "model", "class", "evaluator_access")
    row = {name: first.get(name) for name in names}
    for name in _MEANS:
        by_seed = [fmean(run[name] for run in runs if run["seed"] == seed) for seed in seeds]
        row |= {name: fmean(by_seed), f"{name}_sd": stdev(by_seed) if len(seeds) > 1 else None}
    timed = "seconds" in first
    return row | {
        "optimality_estimated": any(run["optimality_estimated"] for run in runs),
        "optimality_error": hypot(*(run["optimality_error"] for run in runs)) / len(runs),
        "seeds": ", ".join(map(str, seeds)) if timed else None,
        "cases": None if first["case"] is None else len(runs) // len(seeds),
        "designs": round(fmean(run["designs"] for run in runs)),
        "seconds": fmean(run["seconds"] for run in runs) if timed else None,
        "longest_seconds": max(run["seconds"] for run in runs) if timed else None,
        "cpu_seconds": fmean(run["cpu_seconds"] for run in runs) if timed else None,
        **{name: first.get(name) for name in ("budget_s", "threads", "device", "targets")},
        "runs": [f"{RUNS}/{entry.folder}" for entry in entries],
    }
