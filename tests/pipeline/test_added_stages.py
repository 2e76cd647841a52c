"""Users' own stages get all that ours get."""

import json
import shutil
from pathlib import Path

import numpy as np
import pyarrow as pa
import pytest

from bikeforge.pipeline import load, stage
from bikeforge.pipeline.status import dataset_status
from bikeforge.pipeline.verify import verify
from bikeforge.schemas.errors import BikeforgeError


def jobs(*stages):
    return {f"{name}-0000{shard}" for name in stages for shard in range(3)}


def edit(file, old, new):
    file.write_text(file.read_text().replace(old, new))


def test_a_table_is_published_described_and_kept_without_its_code(dataset, build, own_stages):
    import mlcroissant
    from datasets import load_dataset

    added = [f"{own_stages}:ratio", f"{own_stages}:stack_cm"]
    assert build(dataset, add_stage=added) == jobs("stack_cm", "ratio") | {"publish"}
    rows = load(dataset, columns=["Stack", "stack_cm", "mass", "kg per cm"]).to_pandas()
    assert np.allclose(rows["kg per cm"], rows["mass"] / rows["Stack"] * 10)
    described = mlcroissant.Dataset(dataset / "croissant.json").records("stack_cm")
    assert sorted(row["stack_cm/stack_cm"] for row in described) == sorted(rows["stack_cm"])
    cache = str(dataset.parent / "cache")
    assert len(load_dataset(str(dataset), "ratio", split="train", cache_dir=cache)) == 50
    assert str(own_stages.parent) not in (dataset / "manifest.json").read_text()

    own_stages.write_text("raise SystemExit('this must never be imported')")
    assert build(dataset) == set() and verify(str(dataset)).damage == []
    assert build(dataset, stages="cad,stack_cm", force=True) == jobs("cad")
    assert dataset_status(str(dataset)).state == "published"
    with pytest.raises(BikeforgeError, match=r"Add --add-stage .*mine\.py:stack_cm"):
        build(dataset, designs=51)
    with pytest.raises(BikeforgeError, match="ratio reads 'stack_cm'"):
        build(dataset, drop_stage="stack_cm")
    assert build(dataset, drop_stage="ratio") == {"publish"}
    assert not list(dataset.glob("ratio/*"))
    shutil.rmtree(dataset / ".bikeforge")
    assert build(dataset) == {"publish"} and len(load(dataset, "stack_cm")) == 50


def test_only_an_edit_that_matters_redoes_only_its_stage(dataset, build, own_stages):
    def ran():
        added = [f"{own_stages}:stack_cm", f"{own_stages}:ratio"]
        return build(dataset, add_stage=added, stages="stack_cm,ratio")

    assert ran() == jobs("stack_cm", "ratio")
    edit(own_stages, "MM_PER_CM = 10", "\n\nMM_PER_CM = 10  # exactly\nUNUSED = 1")
    assert ran() == set()
    edit(own_stages, "kg per cm", "kg/cm")
    assert ran() == jobs("ratio")
    edit(own_stages, "version=1", "version=2")
    assert ran() == jobs("stack_cm")
    edit(own_stages, "= 10", "= 100")
    assert ran() == jobs("stack_cm", "ratio")


def test_a_module_is_found_in_the_current_folder(dataset, build, own_stages, monkeypatch):
    monkeypatch.chdir(own_stages.parent)
    own_stages.rename("my_stages_module.py")
    assert build(dataset, add_stage="my_stages_module:stack_cm", stages="stack_cm") == jobs(
        "stack_cm"
    )


def second_shard(fault):
    @stage(reads="designs")
    def mine(designs):
        table = designs.select(["id", "Stack"])
        return fault(table) if table["id"][0].as_py() == 20 else table

    return mine


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        (lambda table: table[1:], r"wrong ids: 19 rows that begin \[21"),
        (lambda table: table.sort_by("Stack"), "wrong ids"),
        (lambda table: table.drop_columns("id"), "needs `id`"),
        (lambda table: None, "returned NoneType"),
        (lambda table: table["Stock"], r"KeyError.*Stock.*test_added_stages\.py, line"),
        (lambda table: table.set_column(1, "Stack", [["x"] * 20]), r"Stack: string.*shard 0"),
    ],
)
def test_a_bad_table_names_its_stage_and_shard_and_is_never_published(
    dataset, build, fault, message
):
    for _ in range(2):
        with pytest.raises(BikeforgeError, match=rf"mine shard 1 \(ids 20 to 39\): .*{message}"):
            build(dataset, add_stage=second_shard(fault))
    assert "mine" not in json.loads((dataset / "manifest.json").read_text())["tables"]


@pytest.mark.parametrize(
    ("facts", "message"),
    [
        ({"name": "labels"}, "labels is taken"),
        ({"name": "../up"}, "small letters"),
        ({"reads": ["design"]}, "reads 'design'"),
        ({"reads": ["mine"]}, "reads 'mine'"),
        ({"settings": ["colour"]}, "no setting: colour"),
    ],
)
def test_a_bad_declaration_is_refused(published, build, facts, message):
    with pytest.raises(BikeforgeError, match=message):
        build(published, add_stage=stage(**{"name": "mine"} | facts)(len))


def test_a_stage_that_never_worked_does_not_hold_up_the_next_build(dataset, build):
    with pytest.raises(BikeforgeError, match="ZeroDivisionError"):
        build(dataset, add_stage=stage(name="mine")(lambda: 1 / 0))
    assert build(dataset) == set()


def test_a_model_is_loaded_once_and_a_closures_values_count(dataset, build):
    loads = []

    def scaled(factor):
        def load_model(device):
            loads.append(device)
            return factor

        @stage(reads=["designs"], model=load_model, gpu=True, batch_rows=10)
        def mine(designs, model):
            return pa.table({"id": designs["id"], "factor": [model] * len(designs)})

        return mine

    for factor, ran in ((2, jobs("mine")), (2, set()), (3, jobs("mine"))):
        assert build(dataset, add_stage=scaled(factor), stages="mine", device="cpu") == ran
    assert loads == ["cpu", "cpu"]


def test_the_example_embeds_pictures_with_a_second_model(tmp_path, build):
    example = Path(__file__).parents[2] / "examples/second_embedding.py"
    build(tmp_path, designs=3, add_stage=f"{example}:dino", stages="generate,cad,render,dino")
    vectors = np.stack(load(tmp_path, "dino").to_pandas()["dino"])
    cosines = np.corrcoef(vectors)[np.triu_indices(3, 1)]
    assert vectors.shape == (3, 384) and ((cosines > 0.5) & (cosines < 0.999)).all()
