import os
import shutil
from pathlib import Path
from unittest import mock

import pytest
from hypothesis import settings

SHARED = Path(__file__).resolve().parents[2] / "shared"

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=50, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def shared():
    """The folder of source tables and reference values, which are other people's work."""
    if not SHARED.is_dir():
        reason = "needs the source tables and reference values in ../shared"
        (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)
    return SHARED


@pytest.fixture(scope="session")
def tiny_clip(tmp_path_factory):
    """The folder of a small random CLIP, for tests of everything but the real model's values."""
    import torch
    from transformers import CLIPConfig, CLIPModel

    torch.manual_seed(0)
    tower = dict(hidden_size=32, intermediate_size=64, num_hidden_layers=2, num_attention_heads=2)
    folder = tmp_path_factory.mktemp("tiny-clip")
    CLIPModel(CLIPConfig(text_config=tower, vision_config=tower)).save_pretrained(folder)
    return str(folder)


@pytest.fixture(scope="session")
def build():
    """Builds in this process, and gives the names of the jobs that ran."""
    from bikeforge import pipeline
    from bikeforge.pipeline.running import loop

    def build(out, **options):
        with mock.patch.object(loop, "run_job", wraps=loop.run_job) as run_job:
            pipeline.build(out, **options)
        return {call.args[0].name for call in run_job.call_args_list}

    return build


@pytest.fixture(scope="session")
def small(tiny_clip):
    """The settings of a small dataset: two full shards and a part of one."""
    return {"designs": 50, "shard_size": 20, "clip_model": tiny_clip}


@pytest.fixture(scope="session")
def published(tmp_path_factory, build, small):
    """The small dataset. Tests only read it."""
    out = tmp_path_factory.mktemp("published")
    build(out, **small)
    return out


@pytest.fixture
def dataset(published, tmp_path):
    """A copy of the small dataset, to change."""
    return Path(shutil.copytree(published, tmp_path / "dataset"))


@pytest.fixture(scope="session")
def contents():
    """Gives the bytes of a dataset's tables and weights, by file."""

    def contents(out):
        files = [*out.glob("[!.]*/*.parquet"), *out.glob("models/*/*.safetensors")]
        return {str(file.relative_to(out)): file.read_bytes() for file in files}

    return contents


@pytest.fixture
def road_bike():
    """A plain, buildable steel road bike."""
    return {
        "CS textfield": 410.0, "BB textfield": 70.0, "Stack": 570.0, "Head angle": 72.5,
        "Head tube length textfield": 155.0, "Seat stay junction0": 45.0,
        "Seat tube length": 540.0, "Seat angle": 73.5, "DT Length": 640.0, "FORK0R": 45.0,
        "BB diameter": 40.0, "ttd": 28.6, "dtd": 36.0, "csd": 23.0, "ssd": 14.0,
        "Chain stay position on BB": 15.0, "SSTopZOFFSET": 9.0, "MATERIAL": "STEEL",
        "Head tube upper extension2": 32.0, "Seat tube extension2": 45.0,
        "Head tube lower extension2": 48.0, "SEATSTAYbrdgshift": 330.0,
        "CHAINSTAYbrdgshift": 350.0, "SEATSTAYbrdgdia1": 16.0, "CHAINSTAYbrdgdia1": 18.0,
        "SEATSTAYbrdgCheck": True, "CHAINSTAYbrdgCheck": True, "Dropout spacing": 130.0,
        "Wall thickness Bottom Bracket": 3.0, "Wall thickness Top tube": 1.2,
        "Wall thickness Head tube": 1.5, "Wall thickness Down tube": 1.4,
        "Wall thickness Chain stay": 1.6, "Wall thickness Seat stay": 1.2,
        "Wall thickness Seat tube": 1.3, "Wheel diameter front": 676.0, "RDBSD": 54.0,
        "Wheel diameter rear": 676.0, "FDBSD": 54.0, "Fork type": 0, "Stem kind": 0,
        "Display AEROBARS": False, "Handlebar style": 0, "Head tube type": 1, "BB length": 68.0,
        "Head tube diameter": 42.0, "Wheel cut": 692.0, "Seat tube diameter": 31.8,
        "bottle SEATTUBE0 show": False, "bottle DOWNTUBE0 show": True,
        "Front Fender include": False, "Rear Fender include": False, "BELTorCHAIN": True,
        "Number of cogs": 9, "Number of chainrings": 1, "Display RACK": False,
        "FIRST color R_RGB": 200.0, "FIRST color G_RGB": 30.0, "FIRST color B_RGB": 40.0,
        "RIM_STYLE front": "SPOKED", "RIM_STYLE rear": "SPOKED", "SPOKES composite front": 1,
        "SPOKES composite rear": 1, "SBLADEW front": 80.0, "SBLADEW rear": 80.0,
        "Saddle length": 275.0, "Saddle height": 730.0, "Down tube diameter": 34.9,
        "Seatpost LENGTH": 300.0, "Seat tube type": 1,
    }  # fmt: skip


@pytest.fixture
def own_stages(tmp_path_factory):
    """A user's file of two stages."""
    file = tmp_path_factory.mktemp("code") / "mine.py"
    file.write_text("""
import pyarrow as pa, pyarrow.compute as pc
from bikeforge.pipeline import stage

MM_PER_CM = 10

@stage(reads=["designs"], version=1)
def stack_cm(designs: pa.Table) -> pa.Table:
    return pa.table({"id": designs["id"], "stack_cm": pc.divide(designs["Stack"], MM_PER_CM)})

@stage(reads=["stack_cm", "criteria"], batch_rows=7)
def ratio(stacks, criteria):
    return {"id": stacks["id"], "kg per cm": pc.divide(criteria["mass"], stacks["stack_cm"])}
""")
    return file
