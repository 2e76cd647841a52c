"""A build replaces and deletes only what it wrote, and shares nothing private."""

import json
import re
import shutil
import time

import pandas as pd
import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from bikeforge import pipeline
from bikeforge.pipeline import load
from bikeforge.pipeline.publishing.card import with_edits
from bikeforge.pipeline.store.lock import LOCKS
from bikeforge.pipeline.store.records import Store
from bikeforge.pipeline.verify import verify
from bikeforge.schemas.errors import BikeforgeError

CITATION = "\n## Citation\n\n@misc{ours, title={50 bikes}}\n"


def front_matter(card):
    lines = card.read_text().split("---\n")[1]
    assert len(re.findall("^license:", lines, re.MULTILINE)) == 1
    return yaml.safe_load(lines)


def test_a_users_files_in_an_unfinished_dataset_stay(tmp_path, build, tiny_clip):
    build(tmp_path, designs=5, stages="generate")
    names = ["README.md", "report.html", "manifest.json", "cad/mine.txt", "models/drag/README.md"]
    for name in names:
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text("mine")
    assert build(tmp_path, stages="generate") == set()
    with pytest.raises(BikeforgeError, match="--seed"):
        build(tmp_path, seed=5, stages="generate")
    with pytest.raises(BikeforgeError, match=r"models/drag, cad, manifest.json, README.md, report"):
        build(tmp_path, clip_model=tiny_clip, force=True)
    assert {(tmp_path / name).read_text() for name in names} == {"mine"}


def test_a_users_file_under_the_name_of_a_later_shard_stays(tmp_path, build):
    build(tmp_path, designs=5, shard_size=5, stages="generate")
    (theirs := tmp_path / "designs/part-00001.parquet").write_text("mine")
    with pytest.raises(BikeforgeError, match=r"other files .*part-00001"):
        build(tmp_path, designs=10, stages="generate")
    assert theirs.read_text() == "mine"


@pytest.mark.parametrize("is_copy", [False, True])
def test_text_added_to_the_card_survives_and_is_no_damage(dataset, build, tiny_clip, is_copy):
    if is_copy:
        shutil.rmtree(dataset / ".bikeforge")
    card, before = dataset / "README.md", front_matter(dataset / "README.md")
    text = card.read_text().replace("license: mit", "license: cc-by-4.0")
    card.write_text(text.replace("## Tables\n", "Ask us first.\n\n## Tables\n") + CITATION)
    assert verify(str(dataset)).damage == []
    for designs in (51, 52):
        build(dataset, designs=designs, clip_model=tiny_clip)
    text, after = card.read_text(), front_matter(card)
    assert text.endswith(CITATION) and text.count("Ask us first.\n\n## Tables") == 1
    assert "52 designs" in text and "50 designs" not in text and after["license"] == "cc-by-4.0"
    assert after["configs"][0]["description"] != before["configs"][0]["description"]


@given(st.data())
def test_no_added_line_is_lost_or_repeated(data):
    old = [f"ours {number}" for number in range(8)]
    new = [f"new {line}" if data.draw(st.booleans()) else line for line in old]
    stored, added = list(old), [f"theirs {n}" for n in range(data.draw(st.integers(0, 4)))]
    for line in added:
        stored.insert(data.draw(st.integers(0, len(stored))), line)
    merged = with_edits(*map("\n".join, (new, old, stored)))
    assert sorted(merged.splitlines()) == sorted(new + added)
    assert [line for line in merged.splitlines() if line in new] == new
    assert sorted(with_edits(*map("\n".join, (new, old, [merged]))).splitlines()) == sorted(
        new + added
    )


def test_a_copy_with_windows_line_ends_is_sound(dataset, build):
    shutil.rmtree(dataset / ".bikeforge")
    for file in (f for suffix in ("json", "md", "html") for f in dataset.rglob(f"*.{suffix}")):
        file.write_bytes(file.read_bytes().replace(b"\n", b"\r\n"))
    assert len(load(dataset)) == 50 and verify(str(dataset)).damage == []
    assert "evaluate-00000" in build(dataset, stages="evaluate,publish", redo=True)


def test_datasets_serves_no_stale_rows(dataset, build, tmp_path):
    from datasets import load_dataset

    def rows():
        return len(load_dataset(str(dataset), split="train", cache_dir=str(tmp_path / "cache")))

    assert rows() == 50
    build(dataset, designs=53)
    assert rows() == 53


def test_no_published_file_names_a_local_path(published, tiny_clip):
    for file in published.rglob("*"):
        if file.is_file() and ".bikeforge" not in file.parts:
            assert str(published.parent).encode() not in file.read_bytes(), file
    assert tiny_clip.startswith(str(published.parent))


def test_a_build_needs_no_symbolic_links(dataset, build, monkeypatch):
    monkeypatch.delattr("os.symlink")
    assert len(build(dataset, stages="cad,evaluate", force=True)) == 6


def test_a_build_that_has_lost_its_lock_stops_and_leaves_the_new_one(dataset, contents):
    theirs, before = dataset / LOCKS / "2", contents(dataset)
    claim = json.dumps({"host": "elsewhere", "pid": 1, "born": 0, "renewed": time.time()})
    with pytest.raises(BikeforgeError, match="lost its lock"):
        pipeline.build(dataset, seed=9, replace=True, say=lambda _: theirs.write_text(claim))
    assert theirs.read_text() == claim and contents(dataset) == before
    assert not (dataset / ".bikeforge/pending").exists()


def test_an_interrupted_publication_is_never_read_as_a_mix(dataset, build, monkeypatch):
    old, outcomes = pd.read_parquet(dataset / "designs"), []

    def look(self, *names, original=Store.move):
        original(self, *names)
        with pytest.raises(Exception, match="part-unfinished"):
            pd.read_parquet(dataset / "designs")
        outcomes.append(names)
        if len(outcomes) == 2:
            raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Store, "move", look)
        build(dataset, seed=1, designs=30, replace=True)
    assert not verify(str(dataset)).published
    build(dataset)
    new = pd.read_parquet(dataset / "designs")
    assert len(new) == 30 and not set(new["Stack"]) & set(old["Stack"])
    assert verify(str(dataset)).damage == []
