"""Times each stage and a whole build, beside the plain recipe in the same run.

    python benchmarks/whole_build.py [--designs 10000] [--device cuda] [--out FOLDER]

The plain recipe takes our SVGs through `cairosvg.svg2png`, the stock CLIP processor and float32
`transformers`, in one process per core. Its rate leaves out start-up; the build's does not.
"""

import argparse
import io
import json
import multiprocessing
import os
import platform
import resource
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from contextlib import suppress
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np
import psutil

from bikeforge.pipeline import load

CORES = len(os.sched_getaffinity(0))
PLAIN_BATCH = 32


def timed_build(out: Path, *options: str, program: str | None = None) -> tuple[float, float]:
    """Seconds, and the peak GB resident in all of the build's processes together."""
    command = [
        program or str(Path(sys.executable).with_name("bikeforge")),
        "build",
        str(out),
        *options,
    ]
    started, peak_bytes = time.perf_counter(), 0
    build = psutil.Popen(command, stdout=sys.stderr)
    while build.poll() is None:
        with suppress(psutil.NoSuchProcess):
            family = [build, *build.children(recursive=True)]
            peak_bytes = max(peak_bytes, sum(process.memory_info().rss for process in family))
        time.sleep(0.25)
    if build.returncode:
        raise SystemExit("The build failed.")
    return time.perf_counter() - started, peak_bytes / 1e9


def timed(work: Callable[[], Any]) -> tuple[float, Any]:
    started = time.perf_counter()
    result = work()
    return time.perf_counter() - started, result


def stage_alone(stage: str, out: Path, count: int, device: str) -> tuple[float, float]:
    """Designs a second, once warm, and the peak GB of this process."""
    from bikeforge.models.generator import Generator
    from bikeforge.pipeline import stages
    from bikeforge.renderers import DEFAULT_RASTERISER

    source = {"render": "cad", "embed": "images"}.get(stage, "designs")
    rows = load(out, source, ids=range(count)).to_arrow()
    generator = Generator.load(out / "models/generator")
    clip = None
    if stage == "embed":
        from bikeforge.models.clip import load_clip

        clip = load_clip(device=device)
    work = {
        "generate": lambda rows: stages.generate(generator, 1, range(len(rows))),
        "cad": stages.cad,
        "render": lambda rows: stages.render(rows, DEFAULT_RASTERISER),
        "embed": lambda rows: stages.embed(rows, clip),
        "evaluate": lambda rows: stages.evaluate(rows, out / "models"),
    }[stage]
    work(rows[:25])
    seconds, _ = timed(lambda: work(rows))
    return count / seconds, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6


def plain_recipe(out: Path, ids: range) -> dict[str, float]:
    """Its rates on one core, and how far our pictures and embeddings lie from its own."""
    import cairosvg
    import torch
    from PIL import Image, ImageOps
    from transformers import CLIPImageProcessorPil

    from bikeforge.models.clip.weights import DEFAULT_CLIP, clip_folder, read_clip

    model, processor = read_clip(clip_folder(DEFAULT_CLIP)), CLIPImageProcessorPil()
    rows = load(out, ["images", "embeddings"], ids=ids).to_arrow().to_pylist()

    def decoded(png: bytes) -> Image.Image:
        return Image.open(io.BytesIO(png)).convert("RGB")

    def embed(pngs: list[bytes], prepare: Callable[[Image.Image], Image.Image]) -> torch.Tensor:
        batches = (pngs[start : start + PLAIN_BATCH] for start in range(0, len(pngs), PLAIN_BATCH))
        pixels = (processor([prepare(decoded(p)) for p in b], return_tensors="pt") for b in batches)
        return torch.cat([model.get_image_features(**batch).pooler_output for batch in pixels])

    def square(picture: Image.Image) -> Image.Image:
        rim = picture.width - picture.height
        return ImageOps.expand(picture, (0, rim // 2, 0, rim - rim // 2), "white")

    ours = [row["image"]["bytes"] for row in rows]
    cosines = torch.cosine_similarity(
        embed(ours, square), torch.tensor([row["embedding"] for row in rows])
    )
    render_s, theirs = timed(lambda: [cairosvg.svg2png(row["svg"].encode()) for row in rows])
    embed_s, _ = timed(lambda: embed(theirs, lambda picture: picture))
    differences = [
        abs(np.int16(decoded(a)) - decoded(b)).mean() for a, b in zip(ours, theirs, strict=True)
    ]
    return {
        "render": len(rows) / render_s,
        "embed": len(rows) / embed_s,
        "whole": len(rows) / (render_s + embed_s),
        "cosine": cosines.min().item(),
        "difference": max(differences),
    }


def fresh_processes(count: int) -> ProcessPoolExecutor:
    os.environ |= {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1", "MKL_NUM_THREADS": "1"}
    return ProcessPoolExecutor(count, multiprocessing.get_context("spawn"), max_tasks_per_child=1)


def report(out: Path, designs: int, sample: int, device: str) -> None:
    packages = ", ".join(f"{name} {version(name)}" for name in ("torch", "prefect", "pyarrow"))
    print(f"{CORES} cores ({platform.machine()}); {packages}")
    build_s, build_gb = timed_build(out, f"--designs={designs}", f"--device={device}")
    manifest = json.loads((out / "manifest.json").read_bytes())
    share = min(sample, designs // CORES)
    with fresh_processes(CORES) as pool:
        parts = [range(core * share, (core + 1) * share) for core in range(CORES)]
        plain = list(pool.map(plain_recipe, [out] * CORES, parts))

    print("\n| Stage, per process | Designs/s | Plain | Ratio | Peak GB |\n|---|---|---|---|---|")
    with fresh_processes(CORES) as pool:  # every core is busy, as it was for the plain recipe
        for stage in ("generate", "cad", "render", "embed", "evaluate"):
            count = min(designs, 500 if stage in ("render", "embed") else 2500)
            copies = 1 if stage == "embed" and device.startswith("cuda") else CORES
            runs = [pool.submit(stage_alone, stage, out, count, device) for _ in range(copies)]
            rate, peak_gb = np.mean([run.result() for run in runs], axis=0)
            theirs = np.mean([part.get(stage, np.nan) for part in plain])
            beside = f"{theirs:.1f} | {rate / theirs:.1f}x" if stage in plain[0] else " | "
            print(f"| {stage} | {rate:,.1f} | {beside} | {peak_gb:.2f} |")
    rate, theirs = designs / build_s, sum(part["whole"] for part in plain)
    print(f"| whole build | {rate:.1f} | {theirs:.1f} | {rate / theirs:.1f}x | {build_gb:.2f} |")

    stages = manifest["stages"]
    train_s = stages["train.embedding"]["seconds"]  # it runs last and alone, on every core
    working_s = (sum(stage["seconds"] for stage in stages.values()) - train_s) / CORES + train_s
    table_bytes = sum(stage["bytes"] for stage in stages.values() if stage["designs"])
    print(f"\n{designs:,} designs in {build_s:.0f} s, of which train {train_s:.0f} s")
    print(f"Outside jobs (start-up, Dask, idle, publish): {1 - working_s / build_s:.1%}")
    print(f"Storage: {table_bytes / designs / 1000:.1f} kB a design")
    print(f"CLIP in {manifest['clip']['precision'][0]}, on {share * CORES} designs:")
    print(f"  lowest cosine to float32: {min(part['cosine'] for part in plain):.5f}")
    print(
        f"  largest mean difference from CairoSVG: {max(p['difference'] for p in plain):.2f} of 255"
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--designs", type=int, default=10_000)
    parser.add_argument("--sample", type=int, default=160, help="plain-recipe designs per core")
    parser.add_argument("--device", default="auto")
    parser.add_argument("--out", type=Path, help="a new folder in which to keep the dataset")
    arguments = parser.parse_args()
    if arguments.out and arguments.out.exists():
        parser.error("--out must not exist yet, or finished work would be skipped")
    with tempfile.TemporaryDirectory() as scratch:
        report(
            arguments.out or Path(scratch), arguments.designs, arguments.sample, arguments.device
        )
