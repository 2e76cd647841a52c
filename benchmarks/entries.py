"""Makes and scores the leaderboard entries: `python benchmarks/entries.py SOURCES [NAME...]`.

A fifth of the training table is kept from the entries, and stands in for the authors' test table.
"""

import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd

from bikeforge.baselines.repair import ENTRIES, make_entry
from bikeforge.schemas.sources.revised import DESIGN_TABLES
from bikeforge.scoring.leaderboard import Benchmark


def hold_back_a_fifth(sources: Path, folder: Path) -> None:
    (folder / "revised").mkdir()
    for file in [*sources.glob("*.csv"), *sources.glob("revised/*")]:
        if file.parent == sources or file.name not in DESIGN_TABLES.values():
            (folder / file.relative_to(sources)).symlink_to(file)
    table = pd.read_csv(sources / "revised" / DESIGN_TABLES["train"], index_col=0)
    table, held = table.sample(frac=1, random_state=0), len(table) // 5
    table[held:].to_csv(folder / "revised" / DESIGN_TABLES["train"])
    table[:held].to_csv(folder / "revised" / DESIGN_TABLES["test"])


def main(sources: str, *names: str) -> None:
    with TemporaryDirectory() as folder:
        hold_back_a_fifth(Path(sources).resolve(), Path(folder))
        benchmark = Benchmark(folder)
        for name in names or ENTRIES:
            started_s = time.process_time()
            entry = make_entry(name, benchmark)
            print(f"{name}: {entry.labels}, {time.process_time() - started_s:.0f} CPU s")
            scores = benchmark.score(entry.designs)
            print(scores, flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
