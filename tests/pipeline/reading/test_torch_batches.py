import io
import json
import os
import re
import runpy
import subprocess
import sys
from itertools import pairwise
from pathlib import Path

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from torch.utils.data import DataLoader

from bikeforge.pipeline import load
from bikeforge.pipeline.reading import columns
from bikeforge.pipeline.reading.order import batch_edges
from bikeforge.pipeline.reading.pictures import square_pictures
from bikeforge.renderers import KEY_POINT_NAMES, PART_NAMES

DRAWN = [n for n in range(50) if n != 13]
RANK = """
import json, sys
import torch.distributed as dist
from torch.utils.data import DataLoader
from bikeforge.pipeline import load

if __name__ == "__main__":
    out, rendezvous, rank = sys.argv[1], sys.argv[2], int(sys.argv[3])
    data = load(out, columns="image", where="id < 40 and id % 5 > 0")
    batches = data.to_torch(5, image_size=16, shuffle=True)
    dist.init_process_group("gloo", init_method=rendezvous, rank=rank, world_size=2)
    start = dict(num_workers=(3, 1)[rank], multiprocessing_context=("fork", "spawn")[rank])
    loader = DataLoader(batches, batch_size=None, persistent_workers=True, **start)
    epochs = []
    for epoch in range(2):
        batches.set_epoch(epoch)
        epochs.append([])
        for batch in loader:
            dist.barrier()
            epochs[-1].append(batch["id"].tolist())
        assert len(epochs[-1]) == len(loader)
    assert len(data.to_torch(1, across_ranks=False)) == 31
    print(json.dumps(epochs))
    dist.destroy_process_group()
"""


def ids_of(batches):
    return [batch["id"].tolist() for batch in batches]


@given(rows=st.integers(8, 200), batch_size=st.integers(1, 40), ranks=st.integers(1, 8))
def test_ranks_get_their_own_rows_in_equally_many_batches(rows, batch_size, ranks):
    shares = [batch_edges(rows, batch_size, rank, ranks) for rank in range(ranks)]
    batches = [range(*ends) for edges in shares for ends in pairwise(edges)]
    given_out = [row for batch in batches for row in batch]
    assert len({len(edges) for edges in shares}) == 1
    assert all(1 <= len(batch) <= batch_size for batch in batches)
    assert (
        len(set(given_out)) == len(given_out) == (rows if batch_size > 1 else rows - rows % ranks)
    )
    assert set(given_out) <= set(range(rows))


def test_two_processes_with_workers_share_each_epoch(bikes, tmp_path):
    (tmp_path / "rank.py").write_text(RANK)
    command = [sys.executable, tmp_path / "rank.py", bikes, (tmp_path / "meeting").as_uri()]
    environment = os.environ | {"GLOO_SOCKET_IFNAME": "lo" if sys.platform == "linux" else "lo0"}
    ranks = [subprocess.Popen([*command, n], stdout=subprocess.PIPE, env=environment) for n in "01"]
    try:
        seen = [json.loads(rank.communicate(timeout=180)[0].splitlines()[-1]) for rank in ranks]
    finally:
        for rank in ranks:
            rank.kill()
    for first, second in zip(*seen, strict=True):
        assert len(first) == len(second) == 4
        ids = sorted(n for batch in first + second for n in batch)
        assert ids == [n for n in DRAWN if n < 40 and n % 5]
    assert all(epochs[0] != epochs[1] for epochs in seen)


@pytest.mark.parametrize("part_bytes", [1, 100_000, 1 << 26])
def test_shuffling_is_seeded_mixes_shards_and_keeps_rows_whole(
    bikes, tables, part_bytes, monkeypatch
):
    monkeypatch.setattr(columns, "PART_BYTES", part_bytes)
    data = load(bikes, columns=["image", "Stack"])
    batches = data.to_torch(16, shuffle=True)
    first = ids_of(batches)
    assert [len(ids) for ids in first] == [16, 16, 16, 1] and len(batches) == 4
    assert sorted(n for ids in first for n in ids) == DRAWN
    assert all(len({n // 20 for n in ids}) > 1 for ids in first[:2])
    assert first == ids_of(data.to_torch(16, shuffle=True))
    assert first != ids_of(data.to_torch(16, shuffle=True, seed=1))
    batches.set_epoch(1)
    assert first != ids_of(batches)
    batch = next(iter(batches))
    ids = batch["id"].tolist()
    assert batch["Stack"].tolist() == tables["designs"]["Stack"].take(ids).to_pylist()
    assert batch["image"] == [tables["images"]["image"][n]["bytes"].as_py() for n in ids]


@pytest.mark.parametrize("side_px", [64, 224, 500])
def test_pictures_masks_and_points_lie_on_one_square(bikes, tables, side_px):
    data = load(bikes, columns=["image", "mask", "key_points"], ids=range(6))
    batch = next(iter(data.to_torch(image_size=side_px)))
    assert (batch["image"].shape, batch["image"].dtype) == ((6, 3, side_px, side_px), torch.uint8)
    for n, (image, mask, points) in enumerate(zip(*list(batch.values())[1:], strict=True)):
        square = Image.new("RGB", (321, 321), "white")
        square.paste(Image.open(io.BytesIO(tables["images"]["image"][n]["bytes"].as_py())), (0, 60))
        pillows = np.array(square.resize((side_px, side_px), Image.Resampling.BICUBIC), int)
        assert abs(image.permute(1, 2, 0).numpy() - pillows).max() <= 2
        ink, parts = 255.0 - image.min(0).values, mask > 0
        moves = [(down, right) for down in (-1, 0, 1) for right in (-1, 0, 1)]
        assert max(moves, key=lambda move: ink[parts.roll(move, (0, 1))].sum()) == (0, 0)
        ys, xs = np.nonzero(mask.numpy() == PART_NAMES.index("front_wheel"))
        axle = points[KEY_POINT_NAMES.index("front_axle")].numpy()
        reach = max(1, side_px / 321) * 1.5
        assert ys.max() + 1 - axle[1] == pytest.approx(xs.max() + 1 - axle[0], abs=reach)


@pytest.mark.parametrize("mode", ["RGB", "P", "L"])
def test_any_png_is_decoded(mode):
    noise = np.random.default_rng(0).integers(0, 256, (9, 9, 3), np.uint8)
    picture = Image.fromarray(noise).convert(mode)
    picture.save(file := io.BytesIO(), "png")
    pixels = square_pictures([file.getvalue()], 9)[0].transpose(1, 2, 0)
    assert np.array_equal(pixels, picture.convert("RGB"))


def test_columns_of_any_type_come_through_a_data_loader(bikes):
    names = ["price", "made", "part", "gears", "grid", "one_hot", "valid", "embedding"]
    data = load(bikes, columns=names, ids=[0, 13, 2])
    (batch,) = DataLoader(data.to_torch(), batch_size=None)
    assert batch["embedding"].tolist() == [[0, 1, 2], [2, 1, 2]]
    assert batch["price"].nan_to_num(-1).tolist() == [-1, 2]
    assert batch["grid"][1].tolist() == [[2, 1], [2, 3]]
    assert batch["gears"] == [[], [0, 1]] and batch["part"][0]["name"] == "bell"
    assert batch["made"][0].year == 2020
    assert batch["one_hot"].shape == (2, 90) and batch["valid"].dtype == torch.bool


def test_the_example_is_short_and_reports_its_test_error(bikes, capsys):
    example = Path(__file__).parents[3] / "examples/picture_to_parameters.py"
    assert len(example.read_text().splitlines()) < 60
    runpy.run_path(str(example))["main"](bikes, 1)
    assert re.search(r"test error on [45] designs.*\n  Stack: \d", capsys.readouterr().out)
