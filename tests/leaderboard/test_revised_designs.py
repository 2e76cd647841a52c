"""The 64 and 83 columns: reading, writing and converting them."""

import json

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
import torch

from bikeforge.geometry.frame import saddle_point, solve_frame
from bikeforge.schemas.design_files import design_matrix
from bikeforge.schemas.encoding import decode, from_one_hot, named_columns
from bikeforge.schemas.errors import BikeforgeError
from bikeforge.schemas.revised import (
    COLUMNS,
    decode_revised,
    from_revised,
    read_revised,
    revised_matrix,
    revised_table,
    to_revised,
    write_submission,
)
from bikeforge.schemas.tables.writing import write_table

BLENDED = np.random.default_rng(0).random((30, 83))
DESIGNS = decode_revised(BLENDED)
OURS = decode(np.random.default_rng(1).random((30, 90)))


def test_the_columns_are_the_published_ones(reference):
    assert list(COLUMNS) == json.loads((reference / "columns.json").read_bytes())


@pytest.mark.parametrize("mixed", [False, True])
@pytest.mark.parametrize("suffix", [".csv", ".parquet", ".xlsx"])
def test_files_are_read_by_name_in_any_order_and_case(tmp_path, mixed, suffix):
    table = revised_table(DESIGNS, mixed).iloc[:, ::-1].rename(columns=str.lower).assign(note="x")
    write_table(table, tmp_path / f"designs{suffix}")
    assert table.shape[1] == 1 + (64 if mixed else 83)
    np.testing.assert_allclose(read_revised(tmp_path / f"designs{suffix}"), DESIGNS, rtol=1e-14)


def test_every_form_gives_the_same_matrix():
    mixed = revised_table(DESIGNS, mixed=True)
    worded = mixed.assign(
        MATERIAL=mixed.MATERIAL.str.replace("ALUMINIUM", " aluminum"),
        BELTorCHAIN=np.where(mixed.BELTorCHAIN, "yes", "No"),
    )
    indexed = mixed.copy()
    for name in mixed.select_dtypes(["object", "string"]):
        indexed[name] = pd.factorize(mixed[name], sort=True)[0]
    forms = (worded, pa.table(mixed), mixed.to_numpy(), indexed.to_numpy(float))
    for form in (*forms, torch.tensor(DESIGNS, requires_grad=True)):
        assert (design_matrix(form, rules=None) == DESIGNS).all()
    assert (revised_matrix(revised_table(BLENDED)) == BLENDED).all()
    ours = from_one_hot(OURS).to_pandas().assign(std=1)
    assert (design_matrix(ours, rules=None) == OURS).all()


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"Stack": [1, np.nan, 1]}, "Row 2 .* 'Stack' is empty or NaN"),
        ({"Stack": [1, 1, np.inf]}, "Row 3 .* holds inf"),
        ({"htd": "45 mm"}, "holds '45 mm'"),
        ({"MATERIAL": "CARBON"}, "one of ALUMINIUM, STEEL, TITANIUM"),
        ({"stack": 1}, "'Stack' is there more than once"),
        ({"MATERIAL OHCLASS: ALUMINIUM": 1}, "both by name and one-hot"),
    ],
)
def test_a_bad_table_is_refused_with_its_cause(change, message):
    with pytest.raises(BikeforgeError, match=message):
        revised_matrix(revised_table(DESIGNS[:3], mixed=True).assign(**change))


def test_converting_to_ours_and_back_loses_only_what_it_names():
    ours, losses = from_revised(BLENDED)
    back, no_losses = to_revised(ours)
    changed = revised_table(back, mixed=True) != revised_table(DESIGNS, mixed=True)
    assert changed.columns[changed.any()].tolist() == ["Down tube type"] and not no_losses
    assert losses == {
        "'Down tube type' is dropped": changed["Down tube type"].sum(),
        "fractional flags, counts or categories are rounded": 30,
    }


def test_converting_ours_and_back_loses_only_what_it_names():
    theirs, losses = to_revised(OURS)
    before, after = (from_one_hot(x).to_pandas() for x in (OURS, from_revised(theirs)[0]))
    for name, changed in (before != after).sum().items():
        assert changed == sum(rows for loss, rows in losses.items() if repr(name) in loss)
    assert set(after.MATERIAL[before.MATERIAL == "CARBON"]) == {"STEEL"}
    assert (theirs[:, COLUMNS.index("htd")] == before["Head tube diameter"]).all()


def test_a_converted_saddle_is_where_the_authors_put_it(reference, real):
    design = named_columns(from_revised(real.to_numpy(float))[0])
    saddle = saddle_point(solve_frame(design), design["Saddle height"])
    hips_mm = pd.read_parquet(reference / "train_designs_criteria.parquet") * 1000
    assert np.median(abs(saddle.y + 27 - hips_mm.hip_y)) < 2
    assert np.median(abs(saddle.x + hips_mm.hip_x)) < 5


def test_a_submission_has_a_header_no_index_and_its_rows_in_order(tmp_path):
    table = revised_table(np.ones((10_000, 83))).assign(condition=np.arange(10_000) % 100)
    write_submission(table.assign(Stack=table.condition), tmp_path / "entry.parquet")
    written = pd.read_parquet(tmp_path / "entry.parquet")
    assert tuple(written) == COLUMNS and (written.Stack == np.arange(10_000) // 100).all()
    with pytest.raises(BikeforgeError, match="exactly 100 times"):
        write_submission(table.assign(condition=0), tmp_path / "entry.csv")
