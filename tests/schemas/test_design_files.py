import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

from bikeforge.schemas.design_files import (
    column_key,
    design_matrix,
    other_columns,
    read_design_chunks,
    read_designs,
    write_designs,
)
from bikeforge.schemas.encoding import DESIGN_SCHEMA, from_one_hot, to_one_hot
from bikeforge.schemas.errors import BikeforgeError
from bikeforge.schemas.parameters import NAMES, ONE_HOT_NAMES, PARAMETERS
from bikeforge.schemas.tables import reading as tables


@pytest.fixture
def designs(road_bike):
    other = {"MATERIAL": "TITANIUM", "Fork type": 2, "Display RACK": True, "Stack": 601.25}
    return pa.Table.from_pylist([road_bike, road_bike | other, road_bike], DESIGN_SCHEMA)


def one_hot_frame(designs):
    return pd.DataFrame(to_one_hot(designs), columns=list(ONE_HOT_NAMES))


@pytest.mark.parametrize("suffix", [".csv", ".tsv", ".parquet", ".xlsx", ".npy"])
def test_every_format_round_trips(tmp_path, designs, suffix):
    write_designs(designs, tmp_path / f"designs{suffix}")
    assert read_designs(tmp_path / f"designs{suffix}").equals(designs)


@pytest.mark.parametrize(
    "change",
    [
        lambda table: table.iloc[:, ::-1].rename(columns=str.upper),
        lambda table: table.rename(columns=lambda name: name.lower().replace(" ", "_")),
        lambda table: table.astype({"Fork type": float, "Display RACK": int}),
        lambda table: table.assign(MATERIAL=table["MATERIAL"].str.title(), note="x"),
        lambda table: table.astype(str),
        lambda table: table.set_axis(range(70), axis=1),
        lambda table: pd.get_dummies(
            table.astype({"Fork type": pd.CategoricalDtype([0, 1, 2])}), columns=["Fork type"]
        ),
    ],
)
def test_other_spellings_give_the_same_designs(tmp_path, designs, change):
    changed = change(designs.to_pandas())
    changed.to_csv(tmp_path / "designs.csv", sep=";")
    assert read_designs(tmp_path / "designs.csv").equals(designs)
    np.testing.assert_array_equal(design_matrix(changed), to_one_hot(designs))


def test_no_two_columns_share_a_key():
    names = {*NAMES, *ONE_HOT_NAMES}
    assert len({column_key(name) for name in names}) == len(names)


def test_a_continuous_models_output_is_decoded(designs):
    relaxed = one_hot_frame(designs) + 0.3
    relaxed["MATERIAL OHCLASS: CARBON"] = 1.4
    decoded = from_one_hot(design_matrix(relaxed)).to_pydict()
    assert decoded["MATERIAL"] == ["CARBON"] * 3
    assert decoded["Display RACK"] == [False, True, False]
    assert decoded["Number of cogs"] == [9] * 3


@pytest.mark.parametrize(
    ("column", "value", "found"),
    [
        ("Stack", np.nan, "is empty or NaN"),
        ("Saddle length", np.inf, "holds inf"),
        ("Stack", 1e30, "holds 1e\\+30"),
        ("Stack", "57 cm", "holds '57 cm'"),
        ("MATERIAL", "WOOD", "holds 'WOOD'; expected one of ALUMINIUM"),
        ("Fork type", 3, "holds 3"),
        ("Fork type", None, "is empty or NaN"),
        ("Display RACK", 50, "holds 50"),
        ("SEATSTAYbrdgCheck", np.nan, "is empty or NaN"),
        ("Number of cogs", 2.5, "holds 2.5; expected a whole number"),
    ],
)
def test_a_bad_cell_is_named(tmp_path, monkeypatch, designs, column, value, found):
    monkeypatch.setattr(tables, "CHUNK_ROWS", 2)
    table = designs.to_pandas().astype(object)
    table.loc[2, column] = value
    table.to_csv(tmp_path / "designs.csv")
    with pytest.raises(BikeforgeError, match=f"designs.csv: Row 3 .*'{column}' {found}"):
        read_designs(tmp_path / "designs.csv")
    with pytest.raises(BikeforgeError, match=f"Row 3 .*'{column}' {found}"):
        design_matrix(table)


@pytest.mark.parametrize(
    ("column", "value"), [("Display RACK", 50), ("MATERIAL OHCLASS: STEEL", np.nan)]
)
def test_a_bad_one_hot_cell_is_named(designs, column, value):
    table = one_hot_frame(designs)
    table.loc[1, column] = value
    with pytest.raises(BikeforgeError, match=f"Row 2 .*'{column}'"):
        design_matrix(pa.Table.from_pandas(table))


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda table: table.drop(columns="Stack"), "Missing column: 'Stack'"),
        (lambda table: table.assign(stack=1), "'Stack' is there more than once"),
        (lambda table: table.assign(MATERIAL_STEEL=1), "both by name and one-hot"),
        (lambda table: pd.DataFrame({"a b": [1]}), "No column is a design parameter"),
        (lambda table: np.zeros((2, 89)), "have 89"),
        (lambda table: np.zeros((2, 83)), "convert --rules corrected"),
        (
            lambda table: table.rename(
                columns={"Head tube diameter": "htd", "Seat tube diameter": "std"}
            ),
            "Missing column: 'Down tube type'",
        ),
    ],
)
def test_wrong_columns_are_explained(designs, change, cause):
    with pytest.raises(BikeforgeError, match=cause):
        design_matrix(change(designs.to_pandas()))


def test_the_authors_mixed_and_one_hot_files_agree(shared):
    mixed = read_designs(shared / "sources/bike_bench_mixed_modality_test.csv")
    theirs = pd.read_csv(shared / "sources/bike_bench_test.csv", index_col=0)
    assert tuple(theirs) == ONE_HOT_NAMES
    np.testing.assert_allclose(to_one_hot(mixed), theirs.to_numpy(float), rtol=1e-6)


def read_others(path):
    return pa.concat_tables(other_columns(piece) for piece, _ in read_design_chunks(path))


@pytest.mark.parametrize("suffix", [".csv", ".xlsx", ".parquet"])
def test_other_columns_keep_their_values_and_one_type(tmp_path, monkeypatch, designs, suffix):
    monkeypatch.setattr(tables, "CHUNK_ROWS", 2)
    others = {
        "id": ["1.10", "1.1", "=1+1"],
        "batch": ["12", "13", "0014"],
        "note": [None, None, "late"],
        "count": [1317727999020, None, 3],
        "mass": [1, 2, 2.5],
    }
    write_designs(pa.table(others | designs.to_pydict()), tmp_path / f"a{suffix}")
    assert read_others(tmp_path / f"a{suffix}").equals(pa.table(others))


def test_an_array_may_have_named_columns_added(tmp_path, designs):
    pd.DataFrame(to_one_hot(designs), [7, 8, 5]).assign(condition=2).to_csv(tmp_path / "a.csv")
    assert read_designs(tmp_path / "a.csv").equals(designs)
    assert read_others(tmp_path / "a.csv").to_pydict() == {"id": [7, 8, 5], "condition": [2] * 3}


def test_a_dataset_is_its_designs(tmp_path, designs):
    write_designs(designs, tmp_path / "designs/part-00000.parquet")
    (tmp_path / "manifest.json").write_text('{"tables": {"designs": {"rows": 3}}}')
    assert read_designs(tmp_path).equals(designs)
    (tmp_path / "manifest.json").write_text('{"tables": {"designs": {"rows": 6}}}')
    with pytest.raises(BikeforgeError, match="should hold 6 designs, and has 3"):
        read_designs(tmp_path)


@pytest.mark.parametrize("empty", ["nan", ""])
@pytest.mark.parametrize("header", [True, False])
def test_a_row_of_nan_is_named(tmp_path, designs, empty, header):
    table = one_hot_frame(designs)
    table.loc[1] = np.nan
    table.to_csv(tmp_path / "a.csv", index=False, header=header, na_rep=empty)
    with pytest.raises(BikeforgeError, match=r"[Rr]ow 2 .* empty or NaN"):
        read_designs(tmp_path / "a.csv")


def test_the_drive_may_be_a_word(designs):
    table = designs.to_pandas().assign(BELTorCHAIN=["CHAIN", "Belt", "true"])
    assert from_one_hot(design_matrix(table))["BELTorCHAIN"].to_pylist() == [True, False, True]
    with pytest.raises(BikeforgeError, match=r"'shaft'; expected one of .*chain, belt"):
        design_matrix(table.assign(BELTorCHAIN="shaft"))


def rescaled(designs, unit, divisor):
    table = one_hot_frame(designs)
    names = [it.name for it in PARAMETERS if it.unit == unit or it.name.endswith(unit)]
    table[names] /= divisor
    return table


@pytest.mark.parametrize(
    ("unit", "divisor", "named"),
    [
        ("mm", 1000, "in metres"),
        ("mm", 10, "in centimetres"),
        ("mm", 25.4, "in inches"),
        ("deg", 57.3, "radians"),
        ("RGB", 255, "from 0 to 1"),
    ],
)
def test_a_files_wrong_unit_is_named_but_one_odd_row_is_read(
    tmp_path, designs, unit, divisor, named
):
    wrong = rescaled(designs, unit, divisor)
    assert design_matrix(wrong.to_numpy()).shape == (3, 90)
    wrong.to_csv(tmp_path / "wrong.csv")
    with pytest.raises(BikeforgeError, match=named):
        read_designs(tmp_path / "wrong.csv")
    pd.concat([wrong[:1], one_hot_frame(designs)]).to_csv(tmp_path / "odd.csv")
    assert len(read_designs(tmp_path / "odd.csv")) == 4


def test_black_bikes_placeholders_and_noise_are_not_a_wrong_unit(tmp_path, designs):
    noise = np.random.default_rng(0).random((50, 90))
    for rows in (rescaled(designs, "RGB", np.inf), -np.ones((3, 90)), np.ones((3, 90)), noise):
        np.save(tmp_path / "a.npy", rows)
        assert len(read_designs(tmp_path / "a.npy")) == len(rows)
