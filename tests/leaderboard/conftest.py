import numpy as np
import pandas as pd
import pytest

from bikeforge.scoring.leaderboard import Benchmark


@pytest.fixture(scope="session")
def reference(shared):
    return shared / "reference" / "revised"


@pytest.fixture(scope="session")
def benchmark(shared):
    return Benchmark(shared / "sources")


@pytest.fixture(scope="session")
def row_conditions(benchmark):
    return benchmark.conditions()[np.arange(10_000) // 100]


@pytest.fixture(scope="session")
def real(reference):
    return pd.read_parquet(reference / "train_designs_recovered.parquet")
