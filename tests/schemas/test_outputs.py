import os
import resource

import pytest

from bikeforge.schemas.errors import BikeforgeError
from bikeforge.schemas.outputs import OutputFolder, check_output, write_file


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ["in.csv", "shards/a.parquet", "cad/a.bcad", "set/manifest.json"]:
        write_file(tmp_path / name, "old")
    write_file(tmp_path / "set/designs/part-00000.parquet", "old")
    (tmp_path / "link.csv").symlink_to("in.csv")
    os.mkfifo("pipe.csv")


@pytest.mark.parametrize(
    ("output", "cause"),
    [
        ("cad/../in.csv", "is an input"),
        ("link.csv", "is an input"),
        ("cad/a.bcad", "is an input"),
        ("shards/a.parquet", "is an input"),
        ("shards/new.csv", "one table"),
        ("shards/below/new.parquet", "one table"),
        ("set/report.html", "belongs to the dataset"),
        ("set/designs/extra.parquet", "belongs to the dataset"),
        ("cad", "Name a file"),
        ("pipe.csv", "Name a file"),
        ("in.csv/a/b.csv", "is a file, not a folder"),
    ],
)
def test_refusals(tmp_path, output, cause):
    with pytest.raises(BikeforgeError, match=cause):
        check_output(tmp_path / output, ["in.csv", "shards", "cad", "set", None, "s3://a/b"])


@pytest.mark.parametrize("output", ["new/out.csv", "cad/all.parquet", "set/scores.csv"])
def test_other_places_are_free(tmp_path, output):
    check_output(tmp_path / output, ["in.csv", "shards", "cad", "set"])
    write_file(tmp_path / output, "new")
    assert (tmp_path / output).read_text() == "new"


def test_a_full_disk_is_named_and_leaves_the_old_file(tmp_path):
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (100, limits[1]))
    try:
        with pytest.raises(OSError, match=r"a\.bcad"):
            write_file(tmp_path / "cad/a.bcad", "x" * 200)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert [file.read_text() for file in (tmp_path / "cad").iterdir()] == ["old"]


def test_a_replaced_file_keeps_its_link_and_permissions(tmp_path):
    (tmp_path / "in.csv").chmod(0o600)
    write_file(tmp_path / "link.csv", "new")
    assert (tmp_path / "in.csv").read_text() == "new"
    assert (tmp_path / "in.csv").stat().st_mode & 0o777 == 0o600


def test_a_folder_replaces_only_what_it_wrote_and_nobody_touched(tmp_path):
    out = tmp_path / "cad"
    for name in ("kept", "edited", "moved"):
        OutputFolder(out).write(name, name)
    (out / "edited").write_text("mine")
    (out / "moved").rename(out / "favourite")
    OutputFolder(out).write("kept", "second")
    assert (out / "kept").read_text() == "second"
    for name in ("a.bcad", "edited", "favourite"):
        with pytest.raises(BikeforgeError, match=f"{name} was not written by bikeforge"):
            OutputFolder(out).check(["new", name])
