"""Times the evaluator and `score` on one thread, in CPU time.

    python benchmarks/scoring.py SOURCES SUBMISSION [--models FOLDER]

SUBMISSION is a file of 10,000 designs.
"""

import argparse
import os
import resource
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import torch
from scipy.spatial.distance import cdist
from threadpoolctl import threadpool_limits

from bikeforge.models.store import SHIPPED_MODELS
from bikeforge.schemas.design_files import design_matrix, read_designs
from bikeforge.schemas.sources import real_designs
from bikeforge.scoring import Benchmark, design_criteria
from bikeforge.scoring.corrected.similarity import SimilaritySpace

DATASET_DESIGNS = 1_400_000
BASELINE_ROWS = 2_000


def seconds(work: Callable[[], object], repeats: int = 1) -> float:
    """The median CPU time of one call."""
    times = []
    for _ in range(repeats):
        start = time.process_time()
        work()
        times.append(time.process_time() - start)
    return float(np.median(times))


def command_seconds(*arguments: object) -> float:
    one_thread = os.environ | {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
    command = [Path(sys.executable).with_name("bikeforge"), *map(str, arguments)]
    before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    subprocess.run(command, env=one_thread, check=True, stdout=subprocess.DEVNULL)
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sources", type=Path)
    parser.add_argument("submission", type=Path)
    parser.add_argument("--models", type=Path, default=SHIPPED_MODELS)
    arguments = parser.parse_args()
    benchmark = Benchmark(arguments.sources, arguments.models)
    conditions, evaluator = benchmark.conditions(), benchmark.evaluator
    torch.set_num_threads(1)
    threadpool_limits(1)

    designs = read_designs(arguments.submission)
    matrix = design_matrix(designs)
    frame, tensor = designs.slice(0, 1).to_pandas(), torch.tensor(matrix[:1], requires_grad=True)
    for name, work in {
        "tensor": lambda: evaluator(tensor.detach()),
        "DataFrame": lambda: evaluator(frame),
        "tensor, with its gradient": lambda: evaluator(tensor).values.sum().backward(),
    }.items():
        print(f"One design, {name}: {seconds(work, 200) * 1000:.2f} ms (the authors': 24.7 ms)")
    print(f"10,000 designs: {seconds(lambda: evaluator(designs, conditions)):.2f} s")

    each_s = seconds(lambda: design_criteria(designs, arguments.models), 3) / len(designs)
    print(f"design_criteria: {each_s * DATASET_DESIGNS / 60:.1f} CPU minutes per 1.4M designs")

    space = SimilaritySpace(real_designs(arguments.sources, "test"))
    rows = space.points(matrix)
    plain_s = seconds(
        lambda: np.exp(-cdist(rows[:BASELINE_ROWS], rows, "sqeuclidean") / 300).mean()
    )
    print(
        f"MMD of 10,000, with its interval: {seconds(lambda: space.mmd(matrix)):.2f} s "
        f"(plain scipy, scaled up from a fifth: {plain_s * len(rows) / BASELINE_ROWS:.1f} s)"
    )
    options = ("--sources", arguments.sources, "--models", arguments.models)
    print(f"bikeforge score: {command_seconds('score', arguments.submission, *options):.1f} s")


if __name__ == "__main__":
    main()
