"""What a second build does, redoes and refuses."""

import io
import json
import os
import shutil
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import pytest
from PIL import Image

from bikeforge import pipeline
from bikeforge.pipeline import load, stage_jobs
from bikeforge.pipeline.publishing.publish import all_jobs
from bikeforge.pipeline.recipe import Recipe
from bikeforge.pipeline.running.jobs import run_job
from bikeforge.pipeline.settings import Settings
from bikeforge.pipeline.stages import documents, embeddings, images
from bikeforge.pipeline.status import dataset_status
from bikeforge.pipeline.store.lock import LOCKS, Lock, build_lock
from bikeforge.pipeline.store.records import Store
from bikeforge.pipeline.verify import verify
from bikeforge.schemas.errors import BikeforgeError

EMBED_JOBS = {"embed-00000", "embed-00001", "embed-00002"}


def write_times(out):
    return {file: file.stat().st_mtime_ns for file in out.rglob("*") if file.is_file()}


def test_running_again_does_nothing(published, build, small):
    before = write_times(published)
    assert build(published, **small) == build(published) == set()
    assert write_times(published) == before


def test_a_copy_without_the_build_state_is_only_published_again(dataset, build):
    shutil.rmtree(dataset / ".bikeforge")
    assert dataset_status(str(dataset)).state == "published"
    assert verify(str(dataset)).damage == []
    assert build(dataset) == {"publish"}


def test_a_forced_stage_runs_alone_and_unchanged_output_causes_no_more_work(dataset, build):
    assert build(dataset, stages="embed", force=True) == EMBED_JOBS
    assert build(dataset) == set()


def test_changed_output_stays_aside_until_its_dependents_are_redone(dataset, build, contents):
    before = contents(dataset)
    build(dataset, stages="render", rasteriser="cairosvg", force=True)
    assert contents(dataset) == before
    assert verify(str(dataset)).damage == []
    assert {s.stage: s.stale for s in dataset_status(str(dataset)).stages}["embed"] == 3

    assert build(dataset) == EMBED_JOBS | {"train.embedding", "publish"}
    changed = {
        name.split("/")[0] for name, data in contents(dataset).items() if data != before[name]
    }
    assert changed == {"images", "embeddings", "models"}
    assert verify(str(dataset)).damage == []


def test_extending_keeps_full_shards_and_equals_a_direct_build(
    dataset, build, small, contents, tmp_path
):
    ran = build(dataset, designs=65)
    assert {job[-5:] for job in ran} == {"00002", "00003", "dding", "blish"}
    build(tmp_path / "direct", **small | {"designs": 65})
    assert contents(dataset) == contents(tmp_path / "direct")


def test_a_design_does_not_depend_on_the_shard_size(published, build, tmp_path):
    build(tmp_path, designs=30, shard_size=7, stages="generate,cad,render")
    tables = ["designs", "cad", "images"]
    assert load(tmp_path, tables).to_arrow() == load(published, tables, ids=range(30)).to_arrow()


@pytest.mark.parametrize(
    "change", [{"seed": 1}, {"designs": 49}, {"shard_size": 10}, {"rasteriser": "cairosvg"}]
)
def test_settings_that_would_replace_data_are_refused(published, build, change):
    with pytest.raises(
        BikeforgeError, match=f"--{next(iter(change)).replace('_', '-')}.*--replace"
    ):
        build(published, redo=True, **change)
    assert build(published) == set()


def test_a_forced_smaller_build_drops_its_own_shards_only(dataset, build):
    (dataset / "designs" / "notes.txt").write_text("mine")
    build(dataset, designs=15, force=True)
    assert sorted(os.listdir(dataset / "designs")) == ["notes.txt", "part-00000.parquet"]
    assert len(load(dataset)) == 15
    assert verify(str(dataset)).damage == []


def test_other_files_are_refused_unless_forced_and_never_replaced(tmp_path, build):
    (tmp_path / "thesis.txt").write_text("mine")
    with pytest.raises(BikeforgeError, match=r"other files \(thesis.txt\)"):
        build(tmp_path, designs=5, stages="generate")
    assert os.listdir(tmp_path) == ["thesis.txt"]

    (tmp_path / "README.md").write_text("mine")
    with pytest.raises(BikeforgeError, match=r"README\.md"):
        build(tmp_path, designs=5, stages="generate", force=True)
    (tmp_path / "README.md").unlink()
    build(tmp_path, designs=5, stages="generate", force=True)
    assert (tmp_path / "thesis.txt").read_text() == "mine"


def test_an_unfinished_build_is_not_published_and_loads_only_whole_tables(tmp_path, build):
    build(tmp_path, designs=10, shard_size=5, stages="generate,cad")
    assert sorted(os.listdir(tmp_path)) == [".bikeforge", "cad", "designs", "models"]
    assert load(tmp_path, "cad").to_arrow()["id"].to_pylist() == list(range(10))
    assert not verify(str(tmp_path)).published

    build(tmp_path, seed=1, stages="generate", force=True)
    with pytest.raises(BikeforgeError, match="no cad table, or that is incomplete or stale"):
        load(tmp_path, ["designs", "cad"])
    with pytest.raises(BikeforgeError, match="Add cad to --stages"):
        build(tmp_path, stages="render")


def test_a_failing_rerun_leaves_the_published_data(dataset, build, contents, monkeypatch):
    before = contents(dataset)
    monkeypatch.setattr(embeddings, "embeddings_schema", lambda *_: 1 / 0)
    with pytest.raises(BikeforgeError, match=r"embed shard 0 .* and 2 more: ZeroDivisionError"):
        build(dataset, seed=1, force=True)
    assert contents(dataset) == before
    assert len(load(dataset, ["designs", "embeddings"]).to_arrow()) == 50
    assert "stays published" in dataset_status(str(dataset)).state


def test_a_reader_notices_a_new_publication(dataset, build):
    batches = load(dataset).batches()
    next(batches)
    build(dataset, seed=1, force=True)
    with pytest.raises(BikeforgeError, match="rebuilt while being read"):
        list(batches)


def flip_a_bit_unseen(file):
    data, times = bytearray(file.read_bytes()), file.stat()
    data[len(data) // 2] ^= 1
    file.write_bytes(data)
    os.utime(file, ns=(times.st_atime_ns, times.st_mtime_ns))


@pytest.mark.parametrize(
    ("name", "harm", "message", "job"),
    [
        ("cad/part-00001.parquet", Path.unlink, "is missing", "cad-00001"),
        ("designs/part-00002.parquet", lambda f: os.truncate(f, 99), "99 bytes", "generate-00002"),
        ("images/part-00000.parquet", flip_a_bit_unseen, "checksum", "render-00000"),
        ("models/drag/weights.safetensors", flip_a_bit_unseen, "checksum", "train.drag"),
        ("manifest.json", flip_a_bit_unseen, "damaged", "publish"),
        ("manifest.json", lambda file: file.write_text("{"), "damaged", "publish"),
    ],
)
def test_damage_is_found_and_only_that_is_redone(
    dataset, published, build, contents, name, harm, message, job
):
    harm(dataset / name)
    (fault,) = verify(str(dataset)).damage
    assert name in fault and message in fault
    assert build(dataset) == {job}
    assert contents(dataset) == contents(published)
    assert verify(str(dataset)).damage == []


def test_damage_does_not_spread_to_the_next_stage_or_to_readers(dataset, build):
    flip_a_bit_unseen(dataset / "images/part-00001.parquet")
    with pytest.raises(BikeforgeError, match=r"part-00001\.parquet cannot be read"):
        load(dataset, "images").to_arrow()
    with pytest.raises(BikeforgeError, match=r"part-00001\.parquet does not match"):
        build(dataset, stages="embed", force=True)
    assert build(dataset) == {"render-00001"}


def test_a_shard_that_is_lost_during_the_build_is_not_published(dataset):
    (dataset / "manifest.json").unlink()
    lost = dataset / "criteria/part-00001.parquet"
    with pytest.raises(BikeforgeError, match=r"criteria/part-00001\.parquet is missing"):
        pipeline.build(dataset, say=lambda _: lost.unlink(missing_ok=True))
    assert not (dataset / "manifest.json").exists()


def test_a_worker_that_does_not_see_the_dataset_writes_nothing(tmp_path):
    lock = Lock(Store(tmp_path / "out"), 1, "token")
    with pytest.raises(BikeforgeError, match="does not see the dataset"):
        run_job(all_jobs(Recipe(designs=1))[0], lock, "cpu", print)
    assert not (tmp_path / "out").exists()


def test_a_worker_with_another_version_of_a_stage_writes_nothing(dataset, monkeypatch):
    def upgrade_the_worker(_):
        monkeypatch.setattr(stage_jobs, "STAGES", [replace(documents.cad, version=99)])

    before = write_times(dataset / "cad")
    with pytest.raises(BikeforgeError, match="another version of bikeforge"):
        pipeline.build(dataset, stages="cad", redo=True, say=upgrade_the_worker)
    assert write_times(dataset / "cad") == before


def test_a_newer_format_is_refused_by_name(dataset, build):
    manifest = json.loads((dataset / "manifest.json").read_text())
    (dataset / "manifest.json").write_text(json.dumps(manifest | {"format_version": 3}))
    for use in (load, verify, dataset_status, lambda out: build(out, force=True)):
        with pytest.raises(BikeforgeError, match="format version 3"):
            use(str(dataset))


def test_a_design_that_cannot_be_drawn_is_named_and_keeps_its_row(
    tmp_path, build, small, monkeypatch
):
    render = images.render

    def spoil_design_7(documents, *options):
        rows = [row | {"xml": "<oops"} if row["id"] == 7 else row for row in documents.to_pylist()]
        return render(documents.from_pylist(rows), *options)

    monkeypatch.setattr(images, "render", spoil_design_7)
    build(tmp_path, **small)
    rows = load(tmp_path, ["images", "embeddings"]).to_arrow().to_pylist()
    assert [row["id"] for row in rows] == list(range(50))
    assert [row for row in rows if None in row.values()] == [
        {"id": 7, "svg": None, "image": None, "embedding": None}
    ]
    assert "XML" in json.loads((tmp_path / "manifest.json").read_text())["undrawn"]["7"]
    assert "Design 7 could not be drawn" in dataset_status(str(tmp_path)).markdown()


def test_a_second_build_is_refused_but_a_dead_one_does_not_block(dataset, build):
    with build_lock(Store(dataset)), pytest.raises(BikeforgeError, match="already running"):
        build(dataset)
    die_locked = (
        "import os, sys; from bikeforge.pipeline.store import lock, records\n"
        "with lock.build_lock(records.Store(sys.argv[1])): os._exit(0)"
    )
    subprocess.run([sys.executable, "-c", die_locked, dataset], check=True)
    assert os.listdir(dataset / LOCKS)
    assert build(dataset) == set()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"designs": 0}, "--designs must be"),
        ({"designs": 10**12}, "--designs must be"),
        ({"seed": -1}, "--seed must be"),
        ({"workers": 0}, "--workers must be"),
        ({"designs": 10**6, "shard_size": 1}, "Raise --shard-size"),
        ({"stages": "paint"}, "Unknown stage 'paint'"),
        ({"stages": ","}, "names no stage"),
        ({"device": "tpu"}, "Unknown device"),
        ({"device": "cuda:99"}, "no device cuda:99"),
        ({"image_size": "large"}, "--image-size takes pixels"),
        ({"image_size": "9x9"}, "sides must be"),
        ({"where": "colour = 3"}, "no column 'colour'"),
        ({"where": "split = 'test'"}, "cannot use split"),
        ({"designs_from": "/no/such.csv"}, "does not exist"),
        ({"add_stage": "/no/such.py:f"}, "does not exist"),
        ({"drop_stage": "cad"}, "not a stage that was added"),
        ({"rasteriser": "crayon"}, "Unknown rasteriser"),
        ({"clip_model": "/no/such/model"}, "CLIP model '/no/such/model'"),
        ({"sources": "/no/such/folder"}, "neither"),
    ],
)
def test_nonsense_is_refused_before_anything_is_written(tmp_path, build, options, message):
    with pytest.raises(BikeforgeError, match=message):
        build(tmp_path / "out", **options)
    assert os.listdir(tmp_path) == []


def test_a_build_that_cannot_fit_is_refused(tmp_path, build, tiny_clip, monkeypatch):
    usage = shutil.disk_usage(tmp_path)._replace(free=10**9)
    monkeypatch.setattr(shutil, "disk_usage", lambda _: usage)
    with pytest.raises(BikeforgeError, match=r"needs about \d\d\.\d GB.*1.0 GB free"):
        build(tmp_path, clip_model=tiny_clip)


@pytest.mark.parametrize(
    "url", ["s3://key:hunter2@b/x", "s3://key:a/hunter2@b/x", "s3://b/x?s=hunter2"]
)
def test_credentials_in_a_url_are_refused_without_being_repeated(build, url):
    with pytest.raises(BikeforgeError, match="no credentials") as refusal:
        build(url)
    assert "hunter2" not in str(refusal.value)


def test_stage_names_choose_stages():
    def chosen(stages):
        return Settings("out", stages=stages).chosen_stages(Recipe())

    assert chosen("CAD, generate") == {"generate", "cad"}
    assert chosen("train.drag") == {"train.drag"}
    assert len(chosen("train")) == 6


def test_replace_does_only_the_work_that_is_needed(dataset, build):
    assert {job[-5:] for job in build(dataset, designs=45, replace=True)} == {
        "00002",
        "dding",
        "blish",
    }
    assert len(load(dataset)) == 45


def test_the_stored_pictures_have_the_chosen_size(tmp_path, build):
    build(tmp_path, designs=3, image_size="200X100", stages="generate,cad,render")
    picture = load(tmp_path, "images").to_arrow()["image"][2]["bytes"].as_py()
    assert Image.open(io.BytesIO(picture)).size == (200, 100)
    assert build(tmp_path, stages="render") == set()
    with pytest.raises(BikeforgeError, match="--image-size 200x100, and the default would"):
        build(tmp_path, image_size="1070x679", stages="render")
