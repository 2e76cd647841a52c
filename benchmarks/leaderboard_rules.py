"""Compares the leaderboard's rules with the authors' stored results, and times them on one thread.

    python benchmarks/leaderboard_rules.py SOURCES REFERENCE

REFERENCE holds `submission_NAME_{designs,criteria}.parquet`, `submission_NAME_scores.json` and
`scores_per_condition.csv`, whose distances are to the first 760 designs of the training table.
"""

import argparse
import json
import time
from functools import partial
from pathlib import Path
from timeit import repeat

import numpy as np
import pandas as pd
import torch
from threadpoolctl import threadpool_limits

from bikeforge.scoring import Conditions
from bikeforge.scoring.leaderboard import Benchmark, Evaluator
from bikeforge.scoring.leaderboard.criteria import CONSTRAINT_NAMES
from bikeforge.scoring.leaderboard.distances import DistanceScores

STAND_IN_ROWS = 760


def agreement(benchmark: Benchmark, reference: Path, name: str) -> dict[str, float]:
    stem, constraints = f"{reference}/submission_{name}", list(CONSTRAINT_NAMES)
    stored = json.loads(Path(f"{stem}_scores.json").read_bytes())
    start = time.process_time()
    scores = benchmark.score(f"{stem}_designs.parquet")
    seconds = time.process_time() - start

    violated = pd.read_parquet(f"{stem}_criteria.parquet")[constraints] > 0
    sub_scores = pd.Series(stored["detailed"])
    distances = DistanceScores(benchmark.designs()[:STAND_IN_ROWS])
    ours = pd.DataFrame(map(distances, np.split(scores.matrix, 100))).to_numpy()
    blocks = pd.read_csv(reference / "scores_per_condition.csv").query("submission == @name")
    return {
        "verdicts that differ": ((scores.by_design[constraints] > 0) != violated).to_numpy().sum(),
        "quality, relative error": scores.design_quality / next(iter(stored["main"].values())) - 1,
        "sub-scores, worst error": (pd.Series(scores.sub_scores) - sub_scores).abs().max(),
        "distances, worst error": abs(ours - blocks.filter(like="standin").to_numpy()).max(),
        "validity": scores.validity,
        "sound": scores.sound,
        **scores.unsound,
        "seconds to score": seconds,
    }


def evaluate(evaluator: Evaluator, designs: np.ndarray, given: Conditions, slopes: bool) -> None:
    values = evaluator(torch.tensor(designs, requires_grad=slopes), given).values
    if slopes:
        values.sum().backward()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sources", type=Path)
    parser.add_argument("reference", type=Path)
    arguments = parser.parse_args()
    benchmark = Benchmark(arguments.sources)
    torch.set_num_threads(1)
    threadpool_limits(1)

    for rows, repeats in ((1, 100), (100, 30), (10_000, 5), (100_000, 1)):
        designs = benchmark.designs().take(np.arange(rows), 0, mode="wrap")
        conditions = benchmark.conditions()[np.arange(rows) % 100]
        for slopes in (False, True):
            work = partial(evaluate, benchmark.evaluator, designs, conditions, slopes)
            seconds = min(repeat(work, timer=time.process_time, repeat=repeats, number=1))
            print(f"{rows:>7,} designs, gradients {slopes!s:<5} {seconds * 1000:9.2f} ms")

    files = sorted(arguments.reference.glob("submission_*_scores.json"))
    names = [file.name.removeprefix("submission_").removesuffix("_scores.json") for file in files]
    table = pd.DataFrame({name: agreement(benchmark, arguments.reference, name) for name in names})
    print(table.to_string(float_format="{:.4g}".format))


if __name__ == "__main__":
    main()
