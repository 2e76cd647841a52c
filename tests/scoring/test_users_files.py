import io

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

from bikeforge.cli.main import main
from bikeforge.renderers import design_to_xml
from bikeforge.schemas.errors import BikeforgeError
from bikeforge.scoring.conditions import RIDER_COLUMNS, Conditions
from bikeforge.scoring.files import read_conditions
from bikeforge.scoring.metrics import report

RIDERS = pd.DataFrame([[350, 460, 560, 470, 280, 300]], columns=RIDER_COLUMNS)


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def run(line):
    return CliRunner().invoke(main, line.split(), catch_exceptions=False)


def conditions_of(table, folder):
    table.assign(use_case="mtb").to_csv(folder / "c.csv", index=False)
    return Conditions(**read_conditions(folder / "c.csv")[0])


@pytest.mark.parametrize(
    "rename",
    [lambda it: f"rider_{it}", lambda it: it.removesuffix("_mm").replace("_", " ").title()],
)
def test_riders_columns_may_be_spelt_otherwise(tmp_path, rename):
    table = RIDERS.rename(columns=rename).iloc[:, ::-1].assign(rider="Ann")
    np.testing.assert_array_equal(conditions_of(table, tmp_path).riders_mm, RIDERS)


@pytest.mark.parametrize(
    ("table", "cause"),
    [
        (RIDERS.rename(columns=lambda it: it.replace("mm", "cm")) / 10, "is in centimetres"),
        (RIDERS / 1000, "to be in metres"),
        (RIDERS.drop(columns="arm_length_mm"), "no column for 'arm_length_mm'"),
        (pd.DataFrame({"Inseam": [800], "height": [1800]}), "seems to describe riders"),
        (RIDERS.assign(prompts="red"), "meant to be 'prompt'"),
    ],
)
def test_a_condition_that_is_not_understood_is_never_the_default(tmp_path, table, cause):
    with pytest.raises(BikeforgeError, match=cause):
        conditions_of(table, tmp_path)


def test_a_rider_beside_the_design_is_not_passed_over(road_bike):
    RIDERS.assign(**road_bike).to_csv("both.csv", index=False)
    assert "--conditions" in run("evaluate both.csv").stderr
    given = run("evaluate both.csv --rider 350,460,560,470,280,300").stdout
    assert run("evaluate both.csv --conditions both.csv").stdout == given != ""


@pytest.mark.parametrize(
    ("ids", "printed"),
    [(["007", "=1+1"], ["007", "'=1+1"]), ([1317727999020.0, 0.5], ["1317727999020.0", "0.5"])],
)
def test_ids_are_printed_whole_and_never_as_formulas(road_bike, ids, printed):
    pd.DataFrame([road_bike] * 2).assign(id=ids).to_parquet("a.parquet")
    assert (
        pd.read_csv(io.StringIO(run("evaluate a.parquet").stdout), dtype=str).id.tolist() == printed
    )


def test_evaluate_and_metrics_take_documents(tmp_path, road_bike):
    for name, stack_mm in (("low", 560), ("tall", 590)):
        (tmp_path / f"{name}.bcad").write_text(design_to_xml(road_bike | {"Stack": stack_mm}))
    assert run("evaluate . --to out.parquet").exit_code == 0
    assert pd.read_parquet("out.parquet")["id"].tolist() == ["low", "tall"]
    result = report(".", pd.DataFrame([road_bike] * 2), only="nearest_datapoint", standardise=False)
    assert result["nearest_datapoint"] == pytest.approx(15, abs=0.5)


@pytest.mark.parametrize(
    "line",
    [
        "evaluate shards --to shards/a.parquet",
        "search . photo.png --to photo.png",
        "metrics photo.png --plot photo.png",
        "conditions --sources . --to aero_X_test.csv",
        "refit . --only usability --sources nowhere",
    ],
)
def test_a_users_file_is_never_replaced(tmp_path, line):
    files = ["shards/a.parquet", "photo.png", "aero_X_test.csv", "usability/README.md"]
    for file in map(tmp_path.joinpath, files):
        file.parent.mkdir(exist_ok=True)
        file.write_text("mine")
    message = run(line).stderr
    assert "would be overwritten" in message or "not written by bikeforge" in message
    assert {(tmp_path / file).read_text() for file in files} == {"mine"}


def test_metrics_never_measure_a_saved_index():
    table = pd.DataFrame({"Unnamed: 0": [0, 100], "x": [0.0, 1.0]})
    table.to_parquet("a.parquet")
    for generated in (table, "a.parquet"):
        result = report(generated, pd.DataFrame({"x": [3.0, 9.0]}), only="nearest_datapoint")
        assert result["nearest_datapoint"] == 2.5


def test_metrics_never_measure_a_row_of_totals(tmp_path):
    (tmp_path / "a.csv").write_text("id,x\n0,1.5\n1,2\nTotal,3.5\n")
    with pytest.raises(BikeforgeError, match="totals"):
        report("a.csv")


def test_metrics_name_a_wrong_unit(road_bike):
    pd.DataFrame([road_bike] * 2).replace({200.0: 0.8, 30.0: 0.1, 40.0: 0.2}).to_csv("a.csv")
    with pytest.raises(BikeforgeError, match="from 0 to 1"):
        report("a.csv")


def test_clip_space_names_and_leaves_out_what_cannot_be_drawn(road_bike, monkeypatch, caplog):
    monkeypatch.setattr(
        "bikeforge.scoring.corrected.targets.render_embeddings",
        lambda designs, _: designs["Stack"].to_numpy()[:, None],
    )
    data = pd.DataFrame([road_bike] * 3).assign(Stack=[570, 560, 580.0], c=[1, 2, 3])
    data.loc[1, "DT Length"] = 9
    options = {"space": "clip", "only": "nearest_datapoint", "conditions": "c"}
    generated = pd.DataFrame([road_bike] * 2).assign(Stack=560.0)
    assert report(generated, data, **options)["nearest_datapoint"] == 10
    assert "cannot be drawn: row 2" in caplog.text
