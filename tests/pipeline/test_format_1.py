"""A dataset that the first release built opens whole, and goes on."""

import shutil

import pyarrow.parquet as pq
import pytest

from bikeforge.pipeline import load
from bikeforge.pipeline.status import dataset_status
from bikeforge.pipeline.verify import verify


@pytest.fixture
def old(shared, tmp_path):
    out = shutil.copytree(shared / "format-1", tmp_path / "old", copy_function=shutil.copyfile)
    for folder, _, _ in out.walk():
        folder.chmod(0o755)
    return out


def test_it_loads_verifies_and_extends_with_its_shards_kept(old, build, contents, tmp_path):
    tables, before = ["designs", "cad", "images", "embeddings", "criteria"], contents(old)
    for table in tables:
        assert load(old, table).to_arrow().to_pylist() == pq.read_table(old / table).to_pylist()
    assert verify(str(old)).damage == []
    status = dataset_status(str(old))
    assert status.state.startswith("published") and "used the old load" in status.markdown()
    with (old / "README.md").open("a") as card:
        card.write("\nCite us.\n")

    ran = build(old, designs=43)
    redone = {job.partition("-")[0] for job in ran if job.endswith(("00000", "00001"))}
    assert redone == {"evaluate", "label"}
    kept = {name: data for name, data in before.items() if name.split("/")[0] in tables[:4]}
    assert kept.items() < contents(old).items()
    assert len(load(old, [*tables, "labels"]).to_arrow()) == 43
    assert verify(str(old)).damage == [] and "old load" not in dataset_status(str(old)).markdown()
    card = (old / "README.md").read_text()
    assert card.endswith("\nCite us.\n") and "40 designs" not in card

    build(tmp_path / "new", designs=40, seed=3, shard_size=20, stages="generate,cad,render")
    assert (
        load(tmp_path / "new", tables[:3]).to_arrow()
        == load(old, tables[:3], ids=range(40)).to_arrow()
    )


def test_a_copy_with_an_edited_card_gains_labels(old, build):
    shutil.rmtree(old / ".bikeforge")
    card = old / "README.md"
    edited = card.read_text().replace("license: mit", "license: cc0-1.0")
    card.write_text(edited.replace("## Tables", "Cite us.\n\n## Tables"))
    assert not [job for job in build(old) if job.startswith(("render", "embed"))]
    lines = [line for line in card.read_text().splitlines() if line.strip("|-` ")]
    assert "Cite us." in lines and "license: cc0-1.0" in lines and "license: mit" not in lines
    assert sum("config_name" in line for line in lines) == 6
    assert sum(line.startswith("<!--") for line in lines) == 1
