import io
import zlib

import numpy as np
import pandas as pd
import pytest
from PIL import Image

from bikeforge.scoring import Evaluator, conditions
from bikeforge.scoring.corrected import targets

RIDER_M = {
    "upper_leg": 0.4, "lower_leg": 0.52, "arm_length": 0.64, "torso_length": 0.53,
    "neck_and_head_length": 0.3, "torso_width": 0.34,
}  # fmt: skip
CONTACTS_M = {"hand_x": 0.5, "hand_y": 0.6, "hip_x": 0.4, "hip_y": 0.7, "crank_length": 0.17}


class StandInClip:
    """Embeds a picture as its pixels, and a prompt as noise that it seeds."""

    pictures = 0

    def embed_images(self, pictures):
        self.pictures += len(pictures)
        images = (Image.open(io.BytesIO(p) if isinstance(p, bytes) else p) for p in pictures)
        return np.array([np.ravel(i.convert("L").resize((32, 16))) for i in images], np.float32)

    def embed_texts(self, prompts):
        seeds = (zlib.crc32(prompt.encode()) for prompt in prompts)
        return np.array([np.random.default_rng(s).normal(size=512) for s in seeds], np.float32)


@pytest.fixture(autouse=True)
def clip(monkeypatch, tmp_path_factory):
    stand_in = StandInClip()
    monkeypatch.setattr(targets, "load_clip", lambda name, device, exact: stand_in)
    monkeypatch.setattr(conditions, "load_clip", lambda name, device: stand_in)
    monkeypatch.setenv("BIKEFORGE_CACHE", str(tmp_path_factory.getbasetemp() / "scoring-cache"))
    return stand_in


@pytest.fixture(scope="session")
def evaluator():
    return Evaluator()


@pytest.fixture
def bikes(road_bike):
    """Makes variations on the road bike, many with walls thick enough to be safe."""

    def make(count, seed=0):
        random = np.random.default_rng(seed)
        table = pd.DataFrame(
            [road_bike | {"dtd": 40.0, "ttd": 34.0, "csd": 28.0, "ssd": 18.0}] * count
        )
        for name in ("Stack", "Saddle height", "Seat tube length", "ttd", "FIRST color R_RGB"):
            table[name] *= random.uniform(0.97, 1.03, count)
        table["BB textfield"] = random.uniform(40, 50, count)
        walls = table.filter(like="Wall thickness")
        table[walls.columns] = walls * random.uniform(1, 4, (count, 1))
        return table

    return make


@pytest.fixture
def sources(tmp_path, bikes):
    """Source tables with 12 training and 5 test designs, and 6 training and 4 test riders."""
    folder = tmp_path / "sources"
    folder.mkdir()
    bikes(12, seed=1).to_csv(folder / "bike_bench_mixed_modality.csv")
    bikes(5, seed=2).to_csv(folder / "bike_bench_mixed_modality_test.csv")
    for split, scales in {
        "train": np.linspace(1.01, 1.06, 6),
        "test": [1, 0.99, 0.98, 0.97],
    }.items():
        riders = pd.DataFrame([CONTACTS_M | RIDER_M] * len(scales)).mul(scales, axis=0)
        riders.to_csv(folder / f"aero_X_{split}.csv")
        pd.DataFrame({"drag": [20.0] * len(scales)}).to_csv(folder / f"aero_Y_{split}.csv")
    return folder
