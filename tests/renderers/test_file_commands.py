import subprocess
import sys

import pandas as pd
import pytest
from click.testing import CliRunner
from PIL import Image

from bikeforge.cli.main import main
from bikeforge.renderers import design_to_xml, xml_to_design
from bikeforge.schemas.design_files import read_designs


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
    return sorted(path.name for path in folder.iterdir())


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
