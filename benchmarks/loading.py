"""Times `load` beside plain pyarrow, and beside `datasets` with Pillow, on a dataset's files.

python benchmarks/loading.py OUT
"""

import sys
import tempfile
import time
from collections.abc import Callable, Iterable
from pathlib import Path

import datasets
import numpy as np
import pyarrow.parquet as pq
from PIL import Image, ImageOps

from bikeforge.pipeline import load

SIDE_PX, BATCH_SIZE, DECODED_ROWS = 224, 256, 1_024


def compare(title: str, rows: int, repeats: int, **ways: Callable[[], Iterable[object]]) -> None:
    """The least CPU time of each way, taken in turns."""
    seconds = {name: [] for name in ways}
    for _ in range(repeats):
        for name, way in ways.items():
            start_s = time.process_time()
            for _ in way():
                pass
            seconds[name].append(time.process_time() - start_s)
    costs = (f"{name} {min(taken) / rows * 1e6:,.1f}" for name, taken in seconds.items())
    print(f"{title}, CPU µs a row: {', '.join(costs)}")


def streaming(out: Path, table: str, columns: list[str] | None = None) -> None:
    def plain() -> Iterable[object]:
        for file in sorted(out.glob(f"{table}/*.parquet")):
            yield from pq.ParquetFile(file).iter_batches(1_000, columns=columns)

    title = f"Streaming {table} {columns or ''}".strip()
    compare(title, len(load(out)), 7, pyarrow=plain, load=load(out, table, columns).batches)


def decoding(out: Path, cache: str) -> None:
    files = [str(file) for file in sorted(out.glob("images/*.parquet"))]
    theirs = datasets.load_dataset("parquet", data_files=files, split="train", cache_dir=cache)
    theirs = theirs.select_columns(["id", "image"]).select(range(min(DECODED_ROWS, len(theirs))))

    def padded_first(picture: Image.Image) -> Image.Image:
        square = Image.new("RGB", (max(picture.size),) * 2, "white")
        square.paste(picture, [(square.width - side) // 2 for side in picture.size])
        return square.resize((SIDE_PX, SIDE_PX), Image.Resampling.BICUBIC)

    def resized_first(picture: Image.Image) -> Image.Image:
        return ImageOps.pad(picture, (SIDE_PX, SIDE_PX), color="white")

    def pillow(fit: Callable[[Image.Image], Image.Image]) -> Iterable[object]:
        for batch in theirs.iter(BATCH_SIZE):
            yield np.stack([fit(picture.convert("RGB")) for picture in batch["image"]])

    ours = load(out, columns="image", ids=range(len(theirs)))
    compare(
        "Decoded batches",
        len(theirs),
        2,
        datasets_as_clip=lambda: pillow(padded_first),
        datasets_resized_first=lambda: pillow(resized_first),
        load=lambda: ours.to_torch(BATCH_SIZE, image_size=SIDE_PX, shuffle=True),
    )


if __name__ == "__main__":
    dataset = Path(sys.argv[1])
    for name in ("designs", "cad", "images", "embeddings"):
        streaming(dataset, name)
    streaming(dataset, "images", ["id", "image"])
    with tempfile.TemporaryDirectory() as folder:
        decoding(dataset, folder)
