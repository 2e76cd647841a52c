import subprocess
import sys

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given
from hypothesis import strategies as st

from bikeforge.pipeline import load
from bikeforge.schemas.errors import BikeforgeError


@given(ids=st.lists(st.integers(0, 49)), batch_size=st.integers(1, 60))
def test_any_ids_come_in_the_order_asked(published, ids, batch_size):
    chosen = load(published, columns=["xml", "Stack"], ids=ids)
    rows = chosen.to_arrow()
    assert rows.column_names == ["id", "xml", "Stack"]
    assert rows["id"].to_pylist() == ids
    for table, column in (("cad", "xml"), ("designs", "Stack")):
        stored = pq.read_table(published / table)[column].to_pylist()
        assert rows[column].to_pylist() == [stored[id_] for id_ in ids]
    assert pa.Table.from_batches(chosen.batches(batch_size), chosen.schema) == rows


def test_every_form_gives_the_same_rows(published):
    joined = load(published, ["designs", "embeddings", "images"])
    table, batches = joined.to_arrow(), list(joined.batches(7))
    assert len(joined) == 50 and max(map(len, batches)) == 7
    assert pa.Table.from_batches(batches) == table
    assert table["embedding"].to_pylist() == pq.read_table(published / "embeddings")[1].to_pylist()
    for frame in (joined.to_pandas(), joined.to_dask().compute()):
        assert frame["Stack"].tolist() == table["Stack"].to_pylist()
        assert frame["embedding"].iloc[49].tolist() == table["embedding"][49].as_py()
        assert frame["image"].iloc[49] == table["image"][49].as_py()


@pytest.mark.parametrize("workers", [0, 2])
def test_a_data_loader_sees_each_design_once(published, workers):
    import torch

    batches = load(published, columns=["Stack", "embedding", "image"]).to_torch(batch_size=8)
    seen = list(torch.utils.data.DataLoader(batches, batch_size=None, num_workers=workers))
    assert sorted(torch.cat([batch["id"] for batch in seen]).tolist()) == list(range(50))
    assert seen[0]["embedding"].shape == (8, 512)
    assert seen[0]["image"][0].startswith(b"\x89PNG")


def test_loading_imports_neither_torch_nor_prefect(published):
    script = (
        "import sys; from bikeforge.pipeline import load\n"
        "load(sys.argv[1], ['designs', 'images']).to_pandas()\n"
        "print({'torch', 'prefect'} & set(sys.modules))"
    )
    assert (
        subprocess.check_output([sys.executable, "-c", script, published], text=True) == "set()\n"
    )


@pytest.mark.parametrize(
    ("selection", "message"),
    [
        ({"tables": "pictures"}, "No table 'pictures'"),
        ({"columns": ["stack"]}, "Did you mean 'Stack'"),
        ({"ids": [50]}, "no design 50"),
        ({"ids": [-1]}, "no design -1"),
        ({"ids": [1.5]}, "whole numbers"),
    ],
)
def test_a_bad_selection_is_named(published, selection, message):
    with pytest.raises(BikeforgeError, match=message):
        load(published, **selection)


def test_a_folder_that_is_no_dataset(tmp_path):
    with pytest.raises(BikeforgeError, match="holds no bikeforge dataset"):
        load(tmp_path)
