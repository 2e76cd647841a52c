import io
import json
import tarfile
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner
from PIL import Image

from bikeforge.cli.main import main
from bikeforge.pipeline import load
from bikeforge.pipeline.reading import sharing


def export(*arguments):
    return CliRunner().invoke(main, ["export", *map(str, arguments)])


def contents(folder):
    return {file: file.read_bytes() for file in folder.rglob("*") if file.is_file()}


def test_datasets_reads_the_hub_copy_and_then_the_one_that_replaces_it(
    bikes, tables, tmp_path, monkeypatch
):
    import datasets

    monkeypatch.setattr(sharing, "FILE_ROWS", 8)
    for most, options in ((30, []), (10, ["--masks"])):
        result = export(
            bikes, "--to", tmp_path / "hub", "--format=hub", f"--where=id < {most}", *options
        )
        assert result.exit_code == 0, result.output
        copy = datasets.load_dataset(str(tmp_path / "hub"), cache_dir=str(tmp_path / "cache"))
        assert {split: list(rows["id"]) for split, rows in copy.items()} == {
            split: load(bikes, where=f"id < {most} and id <> 13", split=split).ids.tolist()
            for split in ("train", "validation", "test")
        }
    row = copy["test"][0]
    assert row["image"].size == row["mask"].size == (321, 201)
    assert np.shape(row["key_points"]) == (5, 2) and row["extras.mass"] == f"{row['id']} lb"
    for table, name in (("designs", "Stack"), ("labels", "caption"), ("criteria", "mass")):
        assert row[name] == tables[table][name][row["id"]].as_py()
    assert all(str(bikes).encode() not in data for data in contents(tmp_path / "hub").values())


def test_webdataset_reads_its_copy(bikes, tables, tmp_path):
    import webdataset

    result = export(bikes, "--to", tmp_path, "--format=webdataset", "--where=id < 10", "--masks")
    assert "8 train, 1 validation, 1 test rows" in result.output
    shards = [str(file) for file in tmp_path.glob("data/train-*.tar")]
    samples = list(webdataset.WebDataset(shards, shardshuffle=False).decode("pil"))
    ids = [sample["json"]["id"] for sample in samples]
    assert ids == load(bikes, where="id < 10", split="train").ids.tolist()
    sample, n = samples[-1], ids[-1]
    assert sample["png"].size == sample["mask.png"].size == (321, 201)
    assert sample["txt"] == tables["labels"]["caption"][n].as_py()
    assert sample["json"]["Stack"] == tables["designs"]["Stack"][n].as_py()
    assert sample["embedding.npy"].tolist() == [n, 1, 2]
    with tarfile.open(shards[0]) as tar:
        assert {(member.mtime, member.uname) for member in tar} == {(0, "")}


def test_files_with_masks(bikes, tmp_path):
    options = [
        "--to",
        tmp_path,
        "--template",
        Path(__file__).parents[3] / "docs/example.bcad",
        "--masks",
    ]
    assert "Wrote 5 files" in export(bikes, "--where=id in (7, 13)", *options).output
    mask = load(bikes, columns="mask", ids=7).to_arrow()["mask"][0]["bytes"].as_py()
    assert np.array_equal(Image.open(tmp_path / "7.mask.png"), Image.open(io.BytesIO(mask)))
    points = json.loads((tmp_path / "7.points.json").read_text())
    assert points["rear_axle"][0] < points["bottom_bracket"][0] < points["front_axle"][0]


@pytest.mark.parametrize(
    ("mine", "options", "message"),
    [
        ("7.bcad", ["--id=3", "--id=7", "--template={mine}"], "is an input"),
        ("7.png", ["--id=3", "--id=7"], "not written by bikeforge"),
        ("README.md", ["--format=hub"], "not written by bikeforge"),
        ("data/train-00009.parquet", ["--format=hub"], "not written by bikeforge"),
        ("notes", ["--id=3", "--id=13"], "Design 13 has no picture"),
        ("notes", ["--format=hub", "--where=mass < 0"], "No design"),
        ("notes", [], "--id or --where"),
    ],
)
def test_a_refused_export_changes_nothing(bikes, tmp_path, mine, options, message):
    (tmp_path / mine).parent.mkdir(exist_ok=True)
    (tmp_path / mine).write_text("mine")
    result = export(bikes, "--to", tmp_path, *(o.format(mine=tmp_path / mine) for o in options))
    assert result.exit_code and message in f"{result.output}{result.exception}"
    assert contents(tmp_path) == {tmp_path / mine: b"mine"}


def test_a_failure_leaves_the_earlier_copy_whole(bikes, tmp_path, monkeypatch):
    export(bikes, "--to", tmp_path, "--format=hub", "--where=id < 20")
    before = contents(tmp_path)
    monkeypatch.setattr(sharing, "_card", None)
    assert export(bikes, "--to", tmp_path, "--format=hub", "--where=id < 10").exit_code
    assert contents(tmp_path) == before and len(before) == 5
