"""`--from` and `--where`."""

import json

import pandas as pd
import pytest

from bikeforge.pipeline import load
from bikeforge.pipeline.stages import selected_designs
from bikeforge.pipeline.status import dataset_status
from bikeforge.renderers import design_to_xml
from bikeforge.schemas.errors import BikeforgeError
from bikeforge.schemas.parameters import NAMES
from bikeforge.schemas.tables import reading


@pytest.fixture
def own(road_bike):
    """Seven designs with ids and notes. The fourth cannot exist."""
    table = pd.DataFrame([road_bike | {"Stack": 560.0 + row} for row in range(7)])
    table.loc[3, "DT Length"] = 100
    return table.assign(id=[f"0{row}7" for row in range(7)], note=[*"abcdef", "=1|<b>"])


def test_a_users_table_is_built_in_its_order_with_its_other_columns(
    tmp_path, build, own, tiny_clip, monkeypatch
):
    monkeypatch.setattr(reading, "CHUNK_ROWS", 2)
    file, out = tmp_path / "mine.csv", tmp_path / "out"
    own.to_csv(file, index=False)
    build(out, designs_from=file, shard_size=3, clip_model=tiny_clip)
    rows = load(out, ["designs", "extras", "images", "labels"]).to_pandas()
    assert rows["id"].tolist() == list(range(7))
    assert rows[list(NAMES)].to_dict("list") == own[list(NAMES)].to_dict("list")
    assert rows["source_id"].tolist() == own["id"].tolist()
    assert rows["note"].tolist() == own["note"].tolist()
    assert rows["image"].isna().tolist() == [row == 3 for row in range(7)]
    assert not rows["valid"][3]
    notes = "\n".join(dataset_status(str(out)).notes)
    assert "Design 3 could not be drawn" in notes and "kept the shipped embedding" in notes
    manifest = json.loads((out / "manifest.json").read_text())
    assert list(manifest["undrawn"]) == ["3"] and manifest["models"]["embedding"]["shipped"]

    own.loc[4, "Stack"], own.loc[6, "note"] = 590, "changed"
    own.to_csv(file, index=False)
    with pytest.raises(BikeforgeError, match=r"has changed.*Name it in --from"):
        build(out)
    stages = ("generate", "cad", "render", "embed", "evaluate", "label")
    assert build(out, designs_from=file) == {
        *(f"{stage}-00001" for stage in stages),
        *("extras-00002", "train.embedding", "publish"),
    }
    own[:5].to_csv(other := tmp_path / "other.csv", index=False)
    with pytest.raises(BikeforgeError, match=r"built with --from .*--replace"):
        build(out, designs_from=other)
    file.unlink()
    assert build(out) == set()


def test_designs_come_from_a_dataset_or_a_folder_of_documents(
    tmp_path, build, published, road_bike
):
    build(tmp_path / "copy", designs_from=published, stages="generate")
    assert load(tmp_path / "copy").to_arrow() == load(published).to_arrow()
    (folder := tmp_path / "bikes").mkdir()
    for number in (10, 2):
        (folder / f"b{number}.bcad").write_text(
            design_to_xml(road_bike | {"Stack": 560.0 + number})
        )
    build(tmp_path / "out", designs_from=folder, stages="generate,extras")
    rows = load(tmp_path / "out", columns=["source_id", "Stack"]).to_pandas()
    assert rows.round().values.tolist() == [[0, "b2", 562], [1, "b10", 570]]
    with pytest.raises(BikeforgeError, match="which the build writes"):
        build(tmp_path / "copy", designs_from=tmp_path / "copy", force=True)


def test_a_file_of_which_nothing_can_be_drawn_is_still_published(tmp_path, build, own, tiny_clip):
    own.loc[[3, 3, 3], list(NAMES)].to_csv(tmp_path / "bad.csv", index=False)
    build(tmp_path / "out", designs_from=tmp_path / "bad.csv", clip_model=tiny_clip)
    assert "**0.0% are valid**" in (tmp_path / "out/README.md").read_text()


def test_a_table_to_fit_on_that_was_edited_is_noticed(tmp_path, build, own, monkeypatch):
    from bikeforge.models import generator
    from bikeforge.models.store import SHIPPED_MODELS

    shipped = generator.Generator.load(SHIPPED_MODELS / "generator")
    monkeypatch.setattr(generator, "fit_generator", lambda designs, seed: shipped)
    own.to_csv(file := tmp_path / "mine.csv")
    build(tmp_path / "out", fit_on=file, designs=5, stages="generate")
    own[:5].to_csv(file)
    with pytest.raises(BikeforgeError, match=r"built with --fit-on .*--replace"):
        build(tmp_path / "out", stages="generate")


def test_chosen_designs_meet_the_condition_whatever_the_shards(tmp_path, build, monkeypatch):
    monkeypatch.setattr(selected_designs, "BLOCK_IDS", 20)
    where = "valid and mass < 6 and caption like '%drop%' and \"Head angle\" > 70"
    build(tmp_path / "a", designs=30, shard_size=13, where=where, stages="generate,evaluate,label")
    rows = load(tmp_path / "a", ["designs", "criteria", "labels"]).to_pandas()
    assert len(rows) == 30 == rows["Stack"].nunique() and rows["valid"].all()
    assert (rows["mass"] < 6).all() and (rows["Head angle"] > 70).all()
    assert rows["caption"].str.contains("drop").all()
    build(tmp_path / "b", designs=25, where=where, stages="generate")
    assert load(tmp_path / "b").to_arrow() == load(tmp_path / "a", ids=range(25)).to_arrow()
    with pytest.raises(BikeforgeError, match=r"built with --where valid.*--replace"):
        build(tmp_path / "b", where="", stages="generate")


def test_a_condition_that_almost_nothing_meets_is_refused_with_its_rate(tmp_path, build):
    with pytest.raises(BikeforgeError, match=r"Only 0 of 20,000 designs \(0.00%\)"):
        build(tmp_path / "out", where="Stack > 5000", stages="generate")
    assert not (tmp_path / "out").exists()
