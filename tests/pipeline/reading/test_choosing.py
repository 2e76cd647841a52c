import io
import shutil

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from PIL import Image

from bikeforge.pipeline import load
from bikeforge.pipeline.reading import columns
from bikeforge.schemas.encoding import from_one_hot
from bikeforge.schemas.errors import BikeforgeError
from bikeforge.schemas.manifest import DamagedError


@pytest.mark.parametrize("ids", [None, [49, 3, 3, 20, 8, 41, 7]])
def test_conditions_and_splits_choose_the_same_rows_in_every_form(bikes, tables, ids, monkeypatch):
    monkeypatch.setattr(columns, "PART_BYTES", 9_000)
    mass, split = tables["criteria"]["mass"].to_numpy(), tables["labels"]["split"].to_pylist()
    right = [n for n in ids or range(50) if mass[n] > 3 and split[n] == "train"]
    data = load(bikes, columns=["xml", "caption"], ids=ids, where="mass > 3", split="train")
    assert 1 < len(right) == len(data) < 40
    rows = data.to_arrow()
    assert rows["id"].to_pylist() == right == data.to_dask().compute()["id"].tolist()
    assert rows["caption"] == tables["labels"]["caption"].take(right)
    assert pa.Table.from_batches(data.batches(3)) == rows


def test_nothing_may_meet_a_condition(bikes):
    data = load(bikes, columns=["image", "mask", "one_hot"], where="mass < 0")
    assert (len(data), len(data.to_pandas()), list(data.to_torch(shuffle=True))) == (0, 0, [])


def test_a_users_column_does_not_hide_one_of_ours(bikes, tables):
    rows = load(bikes, columns=["mass", "extras.mass"], where=""" "extras.mass" = '7 lb' """)
    ours = tables["criteria"]["mass"][7].as_py()
    assert rows.to_arrow().to_pylist() == [{"id": 7, "mass": ours, "extras.mass": "7 lb"}]
    assert load(bikes, "extras").to_arrow().to_pylist() == tables["extras"].to_pylist()


def test_derived_columns(bikes, tables):
    data = load(bikes, columns=["one_hot", "mask", "key_points"], ids=[13, 2])
    rows = data.to_pandas()
    assert pa.Table.from_batches(data.batches(1)) == data.to_arrow()
    designs = tables["designs"].take([13, 2]).drop_columns("id")
    assert from_one_hot(np.stack(rows["one_hot"])).equals(designs)
    assert rows["mask"][0] is None and rows["key_points"][0] is None
    assert Image.open(io.BytesIO(rows["mask"][1]["bytes"])).size == (321, 201)
    streamed = load(bikes, columns="one_hot").batches(7)
    assert next(streamed)["one_hot"][2].as_py() == rows["one_hot"][1].tolist()


@pytest.mark.parametrize(
    "selection", [{"split": "test"}, {"where": "valid"}, {"columns": "caption"}]
)
def test_a_dataset_without_labels_says_how_to_get_them(shared, selection):
    with pytest.raises(BikeforgeError, match="no labels yet: `bikeforge build`"):
        load(shared / "format-1", **selection)


def test_a_split_that_does_not_exist(bikes):
    with pytest.raises(BikeforgeError, match="train, validation, test, not 'val'"):
        load(bikes, split="val")


@pytest.mark.parametrize("table", ["images", "embeddings", "criteria"])
def test_damage_to_any_column_is_noticed_or_harmless(bikes, tables, table, tmp_path):
    out = shutil.copytree(bikes, tmp_path / "copy")
    file = out / table / "part-00001.parquet"
    sound, group = file.read_bytes(), pq.read_metadata(file).row_group(0)
    noticed = 0
    for chunk in map(group.column, range(min(group.num_columns, 4))):
        start, size = (
            chunk.dictionary_page_offset or chunk.data_page_offset,
            chunk.total_compressed_size,
        )
        for at in (start + offset for offset in (0, 3, 9, size // 2, size - 1)):
            file.write_bytes(sound[:at] + bytes([sound[at] ^ 16]) + sound[at + 1 :])
            try:
                (rows,) = load(out, table).batches(parts=[1])
                assert rows.to_pylist() == tables[table][20:40].to_pylist()
            except DamagedError:
                noticed += 1
    assert noticed >= 8
