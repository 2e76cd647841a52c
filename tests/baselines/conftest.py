import numpy as np
import pandas as pd
import pytest

from bikeforge.baselines.task import Task
from bikeforge.geometry.rider import USE_CASES
from bikeforge.models.generator import Generator
from bikeforge.models.store import SHIPPED_MODELS
from bikeforge.scoring import Benchmark, Conditions, Evaluator, Rider
from bikeforge.scoring.corrected import targets
from bikeforge.scoring.corrected.criteria import OBJECTIVE_NAMES


def random_conditions(count, seed):
    random = np.random.default_rng(seed)
    riders_mm = np.array(list(vars(Rider()).values())) * random.uniform(0.93, 1.07, (count, 6))
    use_cases = random.choice(USE_CASES, count)
    return Conditions(riders_mm, use_cases, embedding=random.normal(size=(count, 512)))


@pytest.fixture(scope="session")
def evaluator():
    return Evaluator()


@pytest.fixture(scope="session")
def training_designs():
    """500 of the shipped generator's designs, which stand in for the real ones."""
    return Generator.load(SHIPPED_MODELS / "generator").designs(0, 0, 500)[0]


@pytest.fixture(scope="session")
def reference_point(evaluator, training_designs):
    objectives = evaluator(training_designs, random_conditions(len(training_designs), 1)).objectives
    return dict(zip(OBJECTIVE_NAMES, objectives.amax(0).tolist(), strict=True))


@pytest.fixture
def make_task(evaluator, training_designs, reference_point, tmp_path):
    """Makes a `Task` that needs no source tables and no CLIP. Other keywords replace its fields."""

    def make(count=20, conditional=True, budget_s=2.0, seed=0, **fields):
        conditions = random_conditions(count if conditional else 1, 2)
        workspace = tmp_path / "workspace"
        workspace.mkdir(exist_ok=True)
        defaults = dict(
            conditions=conditions,
            training_designs=training_designs,
            training_conditions=lambda n: random_conditions(n, 3) if conditional else conditions,
            evaluator=evaluator,
            reference_point=reference_point,
            workspace=workspace,
        )
        return Task(count=count, budget_s=budget_s, seed=seed, **defaults | fields)

    return make


class NoiseClip:
    def embed_images(self, pictures):
        return np.random.default_rng(0).normal(size=(len(pictures), 512)).astype(np.float32)


@pytest.fixture(scope="session")
def small_sources(tmp_path_factory, training_designs):
    """Tables of 12 training and 5 test designs, and in `cache` their targets, which are noise."""
    folder, designs = tmp_path_factory.mktemp("small-sources"), training_designs.to_pandas()
    designs[:12].to_csv(folder / "bike_bench_mixed_modality.csv")
    designs[12:17].to_csv(folder / "bike_bench_mixed_modality_test.csv")
    limbs = [name.removesuffix("_mm") for name in vars(Rider())]
    contacts_m = dict.fromkeys(["hand_x", "hand_y", "hip_x", "hip_y", "crank_length"], 0.4)
    for seed, split in enumerate(["train", "test"]):
        riders = pd.DataFrame(random_conditions(6, seed).riders_mm / 1000, columns=limbs)
        riders.assign(**contacts_m).to_csv(folder / f"aero_X_{split}.csv")
        riders.assign(drag=20.0)[["drag"]].to_csv(folder / f"aero_Y_{split}.csv")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("BIKEFORGE_CACHE", str(folder / "cache"))
        patch.setattr(targets, "load_clip", lambda *_, **__: NoiseClip())
        benchmark = Benchmark(folder)
        benchmark.conditions(), benchmark.training_conditions(1)
    return folder


@pytest.fixture
def sources(small_sources, monkeypatch):
    monkeypatch.setenv("BIKEFORGE_CACHE", str(small_sources / "cache"))
    return small_sources
