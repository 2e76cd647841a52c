"""Times the metrics on one thread, each beside the usual way of computing it.

python benchmarks/metrics.py [--rows 10000] [--stream 1400000] [--hypervolume CASES.parquet]
"""

import argparse
import platform
import resource
import time
from collections.abc import Callable, Iterator
from multiprocessing import get_context
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from scipy.spatial.distance import pdist
from sklearn.cluster import KMeans
from sklearn.metrics.pairwise import euclidean_distances, rbf_kernel
from threadpoolctl import threadpool_limits

from bikeforge.scoring import metrics

COLUMNS = 90
TEST_ROWS = 900


def designs(rows: int, seed: int) -> np.ndarray:
    return np.random.default_rng(seed).normal(0.05 * min(seed, 1), 1, (rows, COLUMNS))


class Stream:
    def __init__(self, rows: int) -> None:
        self.rows = rows

    def batches(self) -> Iterator[pa.RecordBatch]:
        for start in range(0, self.rows, 1000):
            columns = designs(min(1000, self.rows - start), start + 1).T
            yield pa.record_batch(list(columns), names=[f"x{i}" for i in range(COLUMNS)])


def whole_matrix_mmd(generated: np.ndarray, data: np.ndarray, bandwidth: float) -> float:
    pairs = ((generated, generated, 1), (data, data, 1), (generated, data, -2))
    return sum(sign * rbf_kernel(a, b, gamma=0.5 / bandwidth**2).mean() for a, b, sign in pairs)


def whole_kmeans_f1(generated: np.ndarray, data: np.ndarray) -> float:
    union = np.vstack([generated, data])
    runs = np.array([KMeans(20, n_init=10, random_state=i).fit_predict(union) for i in range(5)])
    shares = [
        np.array([np.bincount(run, minlength=20) / len(run) for run in part])
        for part in np.hsplit(runs, [len(generated)])
    ]
    return metrics.PrecisionRecall(*shares).f_score(1)


def show(label: str, function: Callable[[], Any]) -> None:
    """Runs in a process of its own, so that the peak memory is this function's and the imports'."""

    def run() -> None:
        start = time.process_time()
        with threadpool_limits(1):
            value = function()
        seconds = time.process_time() - start
        unit = 1 if platform.system() == "Darwin" else 1024
        peak_mb = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit / 1e6
        print(f"{label:<52}{seconds:7.2f} s{peak_mb:7.0f} MB   {value:.9g}", flush=True)

    process = get_context("fork").Process(target=run)
    process.start()
    process.join()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=10_000, help="of each set")
    parser.add_argument("--stream", type=int, nargs="*", default=[100_000], help="rows streamed")
    parser.add_argument("--hypervolume", help="Bike-Bench's objectives, scaled, with their volumes")
    parser.add_argument("--no-baselines", action="store_true")
    options = parser.parse_args()
    generated, data = designs(options.rows, 1), designs(options.rows, 0)
    test = data[:TEST_ROWS]
    bandwidth = float(np.median(pdist(test)))
    print(f"{options.rows:,} x {options.rows:,} x {COLUMNS}: CPU time, peak memory, value")

    pairs = {
        "nearest_datapoint": (
            lambda: metrics.nearest_datapoint(generated, data).mean(),
            lambda: euclidean_distances(generated, data).min(1).mean(),
        ),
        "mmd": (
            lambda: metrics.mmd(generated, data, bandwidth=bandwidth),
            lambda: whole_matrix_mmd(generated, data, bandwidth),
        ),
        f"mmd_bootstrap against {TEST_ROWS} rows": (
            lambda: metrics.mmd_bootstrap(generated, test, bandwidth=bandwidth)[0],
            lambda: whole_matrix_mmd(generated, test, bandwidth),
        ),
        "precision_recall_curve": (
            lambda: metrics.prd_f1(generated, data),
            lambda: whole_kmeans_f1(generated, data),
        ),
    }
    for label, (ours, baseline) in pairs.items():
        show(label, ours)
        if not options.no_baselines:
            show("  scikit-learn on the whole matrix", baseline)
    for rows in options.stream:
        show(
            f"report of {rows:,} streamed rows against {TEST_ROWS} (mmd)",
            lambda rows=rows: metrics.report(Stream(rows), test)["mmd"],
        )
    if options.hypervolume:
        for case, table in pd.read_parquet(options.hypervolume).groupby("case"):
            objectives = table.iloc[:, 2:11].to_numpy()
            show(
                f"hypervolume of {case}, {len(table):,} x 9",
                lambda objectives=objectives: metrics.hypervolume(objectives, 1),
            )
            recorded = table.iloc[0]
            print(f"{'  pygmo alone, as recorded':<52}{recorded.cpu_s_pygmo:7.2f} s", end="")
            print(f"{'':13}{recorded.hv_pygmo:.9g}")


if __name__ == "__main__":
    main()
