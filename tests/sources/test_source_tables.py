import pandas as pd
import pytest

from bikeforge.schemas.encoding import DESIGN_SCHEMA, to_one_hot
from bikeforge.schemas.errors import BikeforgeError
from bikeforge.schemas.sources import (
    prepare_sources,
    real_designs,
    riders,
    source_folder,
    text_prompts,
)


def edit(path, change):
    change(pd.read_csv(path, index_col=0)).to_csv(path)


def test_each_fault_is_counted_and_removed(made_up):
    prepared = prepare_sources(made_up)
    assert prepared.report["frame_structure"] == {
        "published_rows": 100,
        "test_rows_in_train_dropped": 1,
        "other_duplicates_dropped": 1,
        "negative_diameter_repaired": 1,
        "stack_in_wrong_unit_dropped": 1,
        "train_rows": 78,
        "test_rows": 19,
    }
    frames = prepared.tables["frame_structure"].to_pandas().set_index("id")
    assert set(range(1000, 1100)) - set(frames.index) == {1098, 1090, 1000}
    assert frames.loc[1080, "SSB OD"] == 0.004
    assert len(prepared.published_structure_test) == 20


def test_a_consensus_is_seven_raters_in_ten(made_up):
    usable = prepare_sources(made_up).tables["usability"]["usable"].to_pylist()
    assert usable[:5] == [True, None, None, False, False]


def test_tables_describe_themselves(made_up):
    tables = prepare_sources(made_up).tables
    assert tables["frame_validity"].schema.field("Stack").metadata[b"unit"] == b"m"
    assert tables["usability"].schema.field("Stack").metadata[b"unit"] == b"mm"
    for table in tables.values():
        assert table.column_names[:2] == ["id", "split"]
        assert b"Regenwetter" in table.schema.metadata[b"credit"]
        assert all(field.metadata[b"description"] for field in table.schema)


def test_the_authors_layout_and_resaved_files_read_the_same(made_up):
    before = prepare_sources(made_up).tables
    (made_up / "datasets").mkdir()
    for path in made_up.glob("*.csv"):
        (made_up / "datasets" / path.name).write_text(
            path.read_text().replace(",", ";").replace("Stack", "STACK")
        )
        path.unlink()
    edit_path = made_up / "datasets" / "aero_Y_train.csv"
    header, *lines = edit_path.read_text().splitlines()
    edit_path.write_text("\n".join([header, *sorted(lines)]))
    assert prepare_sources(made_up).tables == before


@pytest.mark.parametrize(
    ("name", "change", "message"),
    [
        ("aero_Y_test", lambda rows: rows[1:], "id 1019 has no finite 'drag'"),
        ("aero_X_test", lambda rows: rows.drop(columns="hip_x"), "no column 'hip_x'"),
        ("aero_X_test", lambda rows: pd.concat([rows, rows]), "an id is repeated"),
        ("aero_X_test", lambda rows: rows.assign(hip_y="high"), "no finite 'hip_y'"),
        ("validity_X_test", lambda rows: rows.assign(Material="Oak"), "'Oak' is not one of"),
        ("structure_Y_test", lambda rows: rows.assign(Mass=0), "'Mass' that is not above 0"),
        ("usability_cont_y_test", lambda rows: rows * 100, "not a share"),
        ("bike_bench_mixed_modality", lambda rows: rows.assign(MATERIAL="OAK"), "OAK"),
    ],
)
def test_a_damaged_file_is_named(made_up, name, change, message):
    edit(made_up / f"{name}.csv", change)
    with pytest.raises(BikeforgeError, match=f"{name}.*{message}"):
        prepare_sources(made_up)


def test_what_scoring_reads(made_up):
    assert real_designs(made_up, "test").schema.equals(DESIGN_SCHEMA, check_metadata=True)
    poses = pd.read_csv(made_up / "aero_X_test.csv")
    assert riders(made_up, "test").to_pandas().to_numpy() == pytest.approx(poses.to_numpy()[:, 6:])
    assert text_prompts(made_up) == ["A red bike, fast.", "A blue one."]


def test_the_published_tables(shared):
    folder = shared / "sources"
    prepared = prepare_sources(folder)
    structure = prepared.report["frame_structure"]
    assert structure["test_rows_in_train_dropped"] == 460
    assert structure["other_duplicates_dropped"] == 1376 - 460
    assert structure["stack_in_wrong_unit_dropped"] == 30
    assert structure["negative_diameter_repaired"] == 680
    assert prepared.report["frame_validity"]["invalid"] == 172

    labels = pd.concat(map(pd.read_csv, folder.glob("usability_binary_y_*.csv")))
    ours = prepared.tables["usability"].to_pandas().dropna()
    assert dict(ours[["id", "usable"]].to_numpy()) == dict(labels[["bid", "usable"]].to_numpy())
    assert (ours["usable"].sum(), len(ours)) == (49, 100)

    one_hot = pd.read_csv(folder / "bike_bench_test.csv", index_col=0).to_numpy(float)
    assert abs(to_one_hot(real_designs(folder, "test")) - one_hot).max() < 1e-3


def test_python_callers_take_the_sources_variable_as_the_commands_do(made_up, monkeypatch):
    monkeypatch.setenv("BIKEFORGE_SOURCES", str(made_up))
    assert source_folder(None) == made_up
