"""CPU time and peak memory to read a long table of designs, beside plain pandas."""

import argparse
import resource
import time
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet as pq

from bikeforge.schemas.design_files import read_design_chunks, read_designs
from bikeforge.schemas.tables.reading import CHUNK_ROWS


def timed(label: str, count_rows: Callable[[], int]) -> None:
    start = time.process_time()
    rows = count_rows()
    peak_mb = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024
    print(f"{label}: {rows:,} rows, {time.process_time() - start:.1f} s, {peak_mb} MB so far")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("designs", help="a table or a dataset, which is repeated")
    parser.add_argument("--rows", type=int, default=1_000_000)
    arguments = parser.parse_args()
    designs = read_designs(arguments.designs)
    schema = designs.schema.append(pa.field("id", pa.int64()))
    with TemporaryDirectory() as folder:
        text, parquet = Path(folder, "a.csv"), Path(folder, "a.parquet")
        with pyarrow.csv.CSVWriter(text, schema) as one, pq.ParquetWriter(parquet, schema) as other:
            for start in range(0, arguments.rows, CHUNK_ROWS):
                ids = np.arange(start, min(start + CHUNK_ROWS, arguments.rows))
                piece = designs.take(ids % len(designs)).append_column("id", [ids])
                one.write_table(piece)
                other.write_table(piece)
        timed("parquet", lambda: sum(len(piece) for piece, _ in read_design_chunks(parquet)))
        timed("CSV", lambda: sum(len(piece) for piece, _ in read_design_chunks(text)))
        plain = pd.read_csv(text, chunksize=CHUNK_ROWS, float_precision="round_trip")
        timed("CSV by pandas, unchecked", lambda: sum(map(len, plain)))


if __name__ == "__main__":
    main()
