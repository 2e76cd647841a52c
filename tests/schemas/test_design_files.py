import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

from bikeforge.schemas.design_files import column_key, design_matrix, read_designs, write_designs
from bikeforge.schemas.encoding import DESIGN_SCHEMA, from_one_hot, to_one_hot
from bikeforge.schemas.errors import BikeforgeError
from bikeforge.schemas.parameters import NAMES, ONE_HOT_NAMES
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
        (lambda table: np.zeros((2, 83)), "later 64-parameter format"),
        (
            lambda table: table.rename(
                columns={"Head tube diameter": "htd", "Seat tube diameter": "std"}
            ),
            "later 64-parameter format",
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
