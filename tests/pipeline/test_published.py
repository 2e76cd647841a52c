"""What a published dataset holds, and that other people's tools can open it."""

import hashlib
import io
import json

import numpy as np
import pyarrow.parquet as pq
import pytest
from click.testing import CliRunner
from PIL import Image

from bikeforge.cli.main import main
from bikeforge.pipeline import load
from bikeforge.renderers import svg_to_png, xml_to_design, xml_to_svg
from bikeforge.schemas.parameters import NAMES

TABLES = ["designs", "cad", "images", "embeddings", "criteria", "labels"]


def test_each_stored_form_follows_from_the_one_before(published):
    for row in load(published, TABLES, ids=[0, 49]).to_arrow().to_pylist():
        assert xml_to_design(row["xml"]) == pytest.approx({n: row[n] for n in NAMES}, abs=0.51)
        assert xml_to_svg(row["xml"]) == row["svg"]
        assert svg_to_png(row["svg"]) == row["image"]["bytes"]
        assert row["pedal_hits_wheel"] <= 0 < row["mass"]


def test_the_manifest_has_the_checksum_of_every_file(published):
    manifest = json.loads((published / "manifest.json").read_text())
    on_disk = {
        str(file.relative_to(published)): hashlib.sha256(file.read_bytes()).hexdigest()
        for file in published.glob("[!.]*/**/*")
        if file.is_file()
    }
    assert {name: file["sha256"] for name, file in manifest["files"].items()} == on_disk
    assert manifest["settings"]["seed"] == 0
    assert set(manifest["models"]) == {
        "generator",
        "structure",
        "drag",
        "validity",
        "usability",
        "style",
        "embedding",
    }


@pytest.mark.parametrize("table", TABLES)
def test_five_readers_open_each_table(published, table):
    import dask.dataframe
    import duckdb
    import pandas as pd
    import polars as pl

    folder, ids = published / table, list(range(50))
    assert pq.read_table(folder)["id"].to_pylist() == ids
    assert pd.read_parquet(folder)["id"].tolist() == ids
    assert pl.read_parquet(folder)["id"].to_list() == ids
    assert dask.dataframe.read_parquet(folder).compute()["id"].tolist() == ids
    assert [row[0] for row in duckdb.sql(f"FROM '{folder}/*.parquet'").fetchall()] == ids


def test_hugging_face_datasets_opens_it_and_decodes_images(published, tmp_path):
    from datasets import load_dataset

    def opened(*table):
        return load_dataset(str(published), *table, split="train", cache_dir=str(tmp_path))

    assert opened().column_names == ["id", *NAMES]
    assert opened("images")[3]["image"].size == (1070, 679)
    assert len(opened("embeddings")[3]["embedding"]) == 512
    assert len(opened("cad")) == len(opened("criteria")) == 50


def test_croissant_is_valid_and_yields_the_rows(published):
    import mlcroissant

    described = mlcroissant.Dataset(published / "croissant.json")
    stacks = [row["designs/Stack"] for row in described.records("designs")]
    assert sorted(stacks) == sorted(load(published).to_arrow()["Stack"].to_pylist())
    assert next(iter(described.records("images")))["images/image"].size == (1070, 679)


def test_the_report_is_self_contained(published):
    from lxml import html

    page = html.parse(published / "report.html")
    valid = sum(pq.read_table(published / "labels")["valid"].to_pylist())
    assert page.xpath("//h2/text()") == [
        f"{valid / 50:.1%} are valid",
        "Parameters",
        "Rejections",
        "Embeddings",
        "Surrogates",
        "Stages",
    ]
    assert [link[:15] for link in page.xpath("//@src | //@href")] == ["data:image/png;"] * 5


def test_an_embedding_can_be_recomputed_from_the_png_and_the_manifest(build, tmp_path):
    import torch

    from bikeforge.models.clip.weights import clip_folder, read_clip

    build(tmp_path, designs=8)
    clip = json.loads((tmp_path / "manifest.json").read_text())["clip"]
    steps = clip["preprocessing"]
    model = read_clip(clip_folder(f"{clip['name']}@{clip['revision']}"))
    for row in load(tmp_path, ["images", "embeddings"]).to_arrow().to_pylist():
        picture = Image.open(io.BytesIO(row["image"]["bytes"])).convert("RGB")
        square = Image.new("RGB", (1070, 1070), "white")
        square.paste(picture, (0, (1070 - 679) // 2))
        pixels = np.asarray(square.resize([steps["resize_px"]] * 2, Image.Resampling.BICUBIC))
        pixels = torch.tensor((pixels * steps["rescale"] - steps["mean"]) / steps["std"]).float()
        exact = model.get_image_features(pixel_values=pixels.permute(2, 0, 1)[None]).pooler_output
        stored = torch.tensor([row["embedding"]])
        assert torch.cosine_similarity(exact, stored) >= 0.998
        assert stored.norm().item() == pytest.approx(exact.norm().item(), rel=0.01)


def test_search_by_image_finds_that_design_first(published, tmp_path):
    stored = load(published, "images", ids=33).to_arrow()["image"][0].as_py()["bytes"]
    (tmp_path / "query.png").write_bytes(stored)
    arguments = [published, tmp_path / "query.png", "--count", 5, "--to", tmp_path / "sheet.png"]
    result = CliRunner().invoke(main, ["search", *map(str, arguments)])
    ids, cosines = np.loadtxt(result.stdout.splitlines(), skiprows=1).T
    assert ids[0] == 33 and len(ids) == 5
    assert list(cosines) == sorted(cosines, reverse=True)
    assert Image.open(tmp_path / "sheet.png").width > 800


def test_export_writes_the_stored_pictures_and_a_document_over_the_template(published, tmp_path):
    template = tmp_path / "template.bcad"
    row = load(published, ["cad", "images"], ids=7).to_arrow().to_pylist()[0]
    extra = '<entry key="Grid">true</entry></properties>'
    template.write_text(row["xml"].replace("</properties>", extra))
    arguments = [
        "export",
        str(published),
        "--to",
        str(tmp_path / "to"),
        "--template",
        str(template),
    ]

    assert CliRunner().invoke(main, [*arguments, "--id", "7"]).exit_code == 0
    assert (tmp_path / "to/7.png").read_bytes() == row["image"]["bytes"]
    assert (tmp_path / "to/7.svg").read_text() == row["svg"]
    document = (tmp_path / "to/7.bcad").read_text()
    assert 'key="Grid"' in document and xml_to_design(document) == xml_to_design(row["xml"])
    assert "no design 50" in CliRunner().invoke(main, [*arguments, "--id", "50"]).output


@pytest.mark.parametrize("space", ["parameter", "performance", "clip"])
def test_metrics_read_published_shards(published, space):
    arguments = [published, "--data", published, "--space", space, "--only", "mmd", "--json"]
    result = CliRunner().invoke(main, ["metrics", *map(str, arguments)])
    assert json.loads(result.stdout)["mmd"] == pytest.approx(0, abs=1e-6)


def test_status_and_verify_commands(dataset):
    def run(command):
        return CliRunner().invoke(main, [command, str(dataset)])

    assert "50 designs, seed 0" in run("status").output
    assert run("verify").exit_code == 0
    (dataset / "cad/part-00001.parquet").unlink()
    assert "cad/part-00001.parquet is missing" in run("status").output
    assert run("verify").exit_code == 1
