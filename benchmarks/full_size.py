"""Times what can be timed at 1.4M designs without waiting hours for CLIP.

    python benchmarks/full_size.py BUILT SCRATCH [--designs 1400000]

`generate`, `cad` and `evaluate` really run, into the new folder SCRATCH. Its images and embeddings
are stand-ins of the right size, taken from the published dataset BUILT on the same disk: hard links
to its images, and copies of its embeddings. So SCRATCH is no dataset to keep.
"""

import argparse
import os
import shutil
import subprocess
import sys
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import numpy as np
import pyarrow.parquet as pq
from whole_build import timed, timed_build

from bikeforge.pipeline import load
from bikeforge.pipeline.recipe import Recipe
from bikeforge.pipeline.running.jobs import job_name
from bikeforge.pipeline.search import nearest
from bikeforge.pipeline.stage_jobs import stage_jobs
from bikeforge.pipeline.store.records import Store
from bikeforge.schemas.dataset import shard_path


def add_stand_ins(built: Path, scratch: Path) -> None:
    source, store = Store(built), Store(scratch)
    originals, records = source.records(), store.records()
    model = Recipe.of_dataset(source)
    recipe = replace(Recipe.of_dataset(store), clip_model=model.clip_model)
    whole_shards = model.designs // recipe.shard_size
    tables = {"render": "images", "embed": "embeddings", "train.embedding": None}
    for job in (job for job in stage_jobs(recipe) if job.stage in tables):
        table = tables[job.stage]
        original, files = originals[job_name(job.stage, table and job.shard % whole_shards)], {}
        for name, file in original.files.items():
            copy = shard_path(table, job.shard) if table else name
            (scratch / copy).parent.mkdir(exist_ok=True)
            (os.link if table == "images" else shutil.copyfile)(built / name, scratch / copy)
            files[copy] = file
        record = replace(original, fingerprint=job.fingerprint(records), files=files)
        records[job.name] = store.stamp(job.name, record)
    recipe.save(store)


def best_of_three(work: Callable[[], object]) -> float:
    return min(timed(work)[0] for _ in range(3))


def stream_with_pyarrow(folder: Path) -> None:
    for file in sorted(folder.iterdir()):
        for _ in pq.ParquetFile(file).iter_batches(1000):
            pass


def report(built: Path, scratch: Path, designs: int) -> None:
    for stages in ("generate,cad", "evaluate"):
        seconds, peak_gb = timed_build(scratch, f"--designs={designs}", f"--stages={stages}")
        print(f"{stages} of {designs:,}: {seconds:.0f} s, {peak_gb:.2f} GB")
    add_stand_ins(built, scratch)
    print(f"publish: {timed_build(scratch)[0]:.0f} s")
    print(f"recognising the finished build: {timed_build(scratch)[0]:.1f} s")

    ours = best_of_three(lambda: load(scratch).to_arrow())
    bare = best_of_three(lambda: pq.read_table(scratch / "designs"))
    print(f"all parameters to Arrow: {ours:.2f} s (pyarrow {bare:.2f} s)")
    print(f"all parameters to pandas: {best_of_three(lambda: load(scratch).to_pandas()):.2f} s")
    ids = np.random.default_rng(0).integers(designs, size=30)
    times = [timed(lambda id_=id_: load(scratch, "images", ids=id_).to_arrow())[0] for id_ in ids]
    print(f"one image by id, load included: {1000 * np.median(times):.0f} ms (median)")
    for out, table in ((scratch, "designs"), (built, "images"), (built, "embeddings")):
        ours = best_of_three(lambda o=out, t=table: sum(map(len, load(o, t).batches())))
        bare = best_of_three(lambda o=out, t=table: stream_with_pyarrow(o / t))
        print(f"streaming {len(load(out, table)):,} {table}: {ours:.2f} s (pyarrow {bare:.2f} s)")
    print(f"search: {timed(lambda: nearest(str(scratch), np.ones(512)))[0]:.1f} s")
    command = [Path(sys.executable).with_name("bikeforge"), "--help"]
    print(f"--help: {best_of_three(lambda: subprocess.check_output(command)):.2f} s")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("built", type=Path)
    parser.add_argument("scratch", type=Path)
    parser.add_argument("--designs", type=int, default=1_400_000)
    arguments = parser.parse_args()
    if arguments.scratch.exists():
        parser.error("SCRATCH must not exist yet")
    report(arguments.built, arguments.scratch, arguments.designs)
