import subprocess
import sys

import pandas as pd
import pytest
from click.testing import CliRunner
from PIL import Image

from bikeforge.cli.main import main
from bikeforge.renderers import design_to_xml, xml_to_design
from bikeforge.renderers.inputs import design_chunks
from bikeforge.schemas.design_files import other_columns, read_designs
from bikeforge.schemas.errors import BikeforgeError


@pytest.fixture(autouse=True)
def files(road_bike, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "bike.bcad").write_text(design_to_xml(road_bike))
    (tmp_path / "broken.bcad").write_text(design_to_xml(road_bike)[:900])
    rows = [
        road_bike | {"id": 7, "maker": "A"},
        road_bike | {"id": 9, "maker": "B", "Stack": 590.0},
    ]
    pd.DataFrame(rows).to_csv("two.csv", index=False)


def run(line):
    return CliRunner().invoke(main, line.split(), catch_exceptions=False)


def names(folder):
    return sorted(path.name for path in folder.glob("[!.]*"))


def test_render_one_file_without_heavy_imports():
    script = (
        "import sys; from bikeforge.cli.main import main\n"
        "main('render bike.bcad --to out/a.png --size 400x300'.split(), standalone_mode=False)\n"
        "assert not {'pandas', 'torch', 'pyarrow'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script], check=True)
    assert Image.open("out/a.png").size == (400, 300)


def test_render_many_and_lose_none_to_a_bad_one(tmp_path):
    result = run("render broken.bcad two.csv gone.bcad bike.bcad bike.bcad --to out --format svg")
    assert result.exit_code == 1
    assert names(tmp_path / "out") == ["bike.svg", "bike_2.svg", "two-7.svg", "two-9.svg"]
    broken, gone, summary = result.stderr.splitlines()
    assert broken.startswith("Error: broken.bcad: not XML, or cut short")
    assert gone == "Error: gone.bcad: No such file or directory"
    assert summary == "Wrote 4 bikes to out; 2 failed"


def test_an_impossible_row_is_named(road_bike, tmp_path):
    pd.DataFrame([road_bike | {"DT Length": 9.0}, road_bike]).to_csv("t.csv", index=False)
    result = run("render t.csv --to out --rider average")
    assert result.exit_code == 1 and "t.csv, row 1: impossible geometry" in result.stderr
    assert names(tmp_path / "out") == ["t-2.png"]


@pytest.mark.parametrize(
    ("line", "reason"),
    [
        ("render two.csv --to a.png", "give a folder"),
        ("render bike.bcad --to a.jpg", ".png, .svg"),
        ("render bike.bcad --to a.png --format svg", "cannot write svg"),
        ("render bike.bcad --to a.png --size big", "--size"),
        ("render bike.bcad --to a.png --rider 1,2", "6 numbers"),
        ("render bike.bcad --to out --rider 41,51,68,53,28,36", "centimetres"),
        ("render bkie --to out", "bkie does not exist"),
        ("convert tow.csv --to out", "tow.csv does not exist"),
        ("render two.csv --to two.csv/pictures", "two.csv is a file"),
        ("convert two.csv --to two.csv", "overwritten"),
        ("convert bike.bcad --to . --template bike.bcad", "overwritten"),
        ("convert broken.bcad --to a.csv", "cut short"),
        ("convert two.csv --to out --template broken.bcad", "template broken.bcad"),
        ("convert two.csv --to out --sources .", "--template"),
    ],
)
def test_a_bad_request_changes_nothing(tmp_path, line, reason):
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    result = run(line)
    assert result.exit_code != 0 and reason in result.stderr
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


def test_a_table_becomes_files_and_a_table_again(tmp_path):
    assert run("convert two.csv --to cad --template bike.bcad").exit_code == 0
    assert xml_to_design((tmp_path / "cad/two-9.bcad").read_text())["Stack"] == pytest.approx(590)
    result = run("convert cad broken.bcad --to back.parquet")
    assert result.exit_code == 1 and "Note" not in result.stderr
    assert pd.read_parquet("back.parquet")["file"].tolist() == ["cad/two-7.bcad", "cad/two-9.bcad"]
    pd.testing.assert_frame_equal(
        read_designs("back.parquet").to_pandas(), read_designs("two.csv").to_pandas()
    )


@pytest.mark.parametrize("suffix", ["parquet", "xlsx", "npy"])
def test_table_to_table(suffix):
    assert run(f"convert two.csv --to copy.{suffix}").exit_code == 0
    assert read_designs(f"copy.{suffix}").equals(read_designs("two.csv"))
    if suffix == "parquet":
        assert pd.read_parquet("copy.parquet")["maker"].tolist() == ["A", "B"]


def test_a_picture_that_is_not_ours_stops_the_command_before_any_is_drawn(tmp_path):
    (tmp_path / "two-9.svg").write_text("mine")
    assert (
        "two-9.svg was not written by bikeforge" in run("render two.csv --to . --format svg").stderr
    )
    assert (tmp_path / "two-9.svg").read_text() == "mine" and not (tmp_path / "two-7.svg").exists()
    (tmp_path / "two-9.svg").unlink()
    assert [run("render two.csv --to . --format svg").exit_code for _ in range(2)] == [0, 0]


def test_a_folder_of_shards_gains_nothing_but_one_of_documents_may(tmp_path):
    assert run("convert two.csv --to shards/a.parquet").exit_code == 0
    assert "read as one table" in run("convert shards --to shards/all.parquet").stderr
    assert "overwritten" in run("convert shards --to shards/a.parquet").stderr
    assert run("convert two.csv --to cad --template bike.bcad").exit_code == 0
    for _ in range(2):
        assert run("convert cad --to cad/all.parquet").exit_code == 0
    assert len(read_designs("cad/all.parquet")) == 2


def test_ids_name_the_pictures_and_survive_a_merge(road_bike, tmp_path):
    pd.DataFrame([road_bike | {"id": "007"}, {}, road_bike | {"id": "../x"}]).to_csv(
        "t.csv", index=False
    )
    assert run("render t.csv --to out --format svg").exit_code == 0
    assert names(tmp_path / "out") == ["t-.._x.svg", "t-007.svg"]
    assert run("convert bike.bcad t.csv two.csv --to all.parquet").exit_code == 0
    assert pd.read_parquet("all.parquet")["id"].tolist() == ["bike", "007", "../x", "7", "9"]


def test_a_folder_of_documents_is_a_table_with_their_names_as_ids(road_bike, tmp_path):
    (tmp_path / "cad").mkdir()
    (tmp_path / "cad/._b2.bcad").write_bytes(b"\0")
    for name, stack_mm in (("b10", 590), ("b2", 560)):
        (tmp_path / f"cad/{name}.bcad").write_text(design_to_xml(road_bike | {"Stack": stack_mm}))
    ((piece, matrix),) = design_chunks("cad")
    assert other_columns(piece).to_pydict() == {"id": ["b2", "b10"]}
    assert matrix[:, 2] == pytest.approx([560, 590])
    with pytest.raises(BikeforgeError, match=r"broken\.bcad: not XML"):
        list(design_chunks("."))
