"""Times kinds of build against a plain one, in the same run.

    python benchmarks/builds.py [--designs 10000] [--beside OTHER/.venv/bin/bikeforge] [--rows N]

`--beside` also times another installation's plain build. `--rows` sizes the table for `--from`.
"""

import argparse
import shutil
import tempfile
from pathlib import Path

import pyarrow.csv
from whole_build import timed_build

from bikeforge.pipeline import load


def report(scratch: Path, designs: int, rows: int, beside: str | None) -> None:
    def row(label: str, *options: str, program: str | None = None) -> None:
        shutil.rmtree(scratch / "out", ignore_errors=True)
        seconds, peak_gb = timed_build(scratch / "out", *options, program=program)
        print(f"| {label} | {seconds:.0f} | {peak_gb:.2f} |", flush=True)

    print("| Build | Seconds | Peak GB |\n|---|---|---|")
    if designs:
        size = [f"--designs={designs}", f"--shard-size={min(2500, designs // 4)}"]
        row(f"{designs:,} designs", *size)
        if beside:
            row("The same, by the other installation", *size, program=beside)
        row(f"{designs:,} valid designs", *size, "--where=valid")
    if rows:
        timed_build(scratch / "some", f"--designs={rows // 10}", "--stages=generate")
        some = load(scratch / "some").to_arrow()
        for repeats in (1, 10):
            with pyarrow.csv.CSVWriter(scratch / "own.csv", some.schema) as writer:
                for _ in range(repeats):
                    writer.write(some)
            options = f"--from={scratch / 'own.csv'}", "--stages=generate,extras"
            row(f"Taking in a CSV of {repeats * len(some):,} designs", *options)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--designs", type=int, default=10_000)
    parser.add_argument("--rows", type=int, default=1_000_000)
    parser.add_argument("--beside")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        report(Path(folder), arguments.designs, arguments.rows, arguments.beside)
