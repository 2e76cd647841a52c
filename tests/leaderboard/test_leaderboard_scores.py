"""The conditions and the scores, against those that the authors' code gave."""

import json
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

from bikeforge.schemas.errors import BikeforgeError
from bikeforge.scoring.leaderboard import Benchmark
from bikeforge.scoring.leaderboard import benchmark as benchmark_module
from bikeforge.scoring.leaderboard.standings import PUBLISHED_RESULTS


@pytest.fixture(scope="module")
def with_stand_in(shared, real, tmp_path_factory):
    """A benchmark whose test table is the first 760 training designs."""
    folder = tmp_path_factory.mktemp("sources")
    (folder / "revised").mkdir()
    for file in (file for file in (shared / "sources").rglob("*") if file.is_file()):
        (folder / file.relative_to(shared / "sources")).symlink_to(file)
    real[:760].astype(float).to_csv(folder / "revised/bike_bench_test.csv")
    return Benchmark(folder)


@pytest.fixture(scope="module")
def sound_design(benchmark, real):
    scores = benchmark.score(real.assign(condition=np.arange(len(real)) % 100), partial=True)
    chosen = scores.by_design.query("sound")
    return real.loc[chosen.index[:1]].assign(condition=chosen.condition.iloc[0])


def submission(reference, name):
    return pd.read_parquet(reference / f"submission_{name}_designs.parquet")


def test_the_test_conditions_are_the_published_ones(benchmark, reference):
    listed, ours = pd.read_csv(reference / "test_conditions.csv"), benchmark.conditions()
    np.testing.assert_allclose(ours.riders_mm / 1000, listed.iloc[:, 1:7])
    assert ours.to_pandas().use_case.tolist() == listed.use_case.tolist()
    assert (ours.embeddings == np.load(reference / "test_embeddings.npy")).all()
    assert benchmark.prompts() == listed.prompt.tolist()


def test_training_conditions_are_seeded_and_embed_each_prompt_once(shared, monkeypatch):
    embedded = []

    def embed_texts(prompts):
        embedded.extend(prompts)
        return np.array([[len(prompt), 1.0] for prompt in prompts])

    clip = SimpleNamespace(embed_texts=embed_texts)
    monkeypatch.setattr(benchmark_module, "load_clip", lambda *_: clip)
    benchmark = Benchmark(shared / "sources")
    first, again = (benchmark.training_conditions(50, seed=3).to_matrix() for _ in range(2))
    assert (first == again).all() and len(embedded) == len(set(embedded))
    assert set(embedded) <= set(benchmark.prompts("train"))
    assert not np.isin(first[:, 0], benchmark.conditions().to_matrix()[:, 0]).all()


@pytest.mark.parametrize("name", ["baseline_dataset", "gpt5_conditional"])
def test_the_stored_scores_and_sub_scores_are_matched(benchmark, reference, name):
    stored = json.loads((reference / f"submission_{name}_scores.json").read_bytes())
    quality, violation, _, _, validity, *_ = stored["main"].values()
    evaluations = benchmark.evaluator.evaluations
    scores = json.loads(json.dumps(benchmark.score(submission(reference, name)).to_dict()))
    assert scores["design_quality"] == pytest.approx(quality, rel=1e-5)
    assert [scores["constraint_violation"], scores["validity"]] == pytest.approx(
        [violation, validity]
    )
    assert scores["sub_scores"] == pytest.approx(stored["detailed"], rel=1e-4, abs=1e-5)
    assert (scores["rules"], scores["complete"]) == ("leaderboard", True)
    assert scores["similarity"] is scores["novelty"] is scores["diversity"] is None
    assert "bike_bench_test.csv" in scores["null_reason"]
    assert benchmark.evaluator.evaluations == evaluations


@pytest.mark.parametrize("name", ["baseline_dataset", "DDPM-G", "gpt5_conditional"])
def test_each_condition_has_its_six_scores_in_any_row_order(with_stand_in, reference, name):
    stored = pd.read_csv(reference / "scores_per_condition.csv").query("submission == @name")[:4]
    designs = submission(reference, name)[:400].assign(condition=np.arange(400) // 100)
    scores = with_stand_in.score(designs.sample(frac=1, random_state=0), partial=True)
    theirs = ["hypervolume", "violations", "standin_mmd", "standin_novelty", "validity"]
    np.testing.assert_allclose(
        scores.by_condition.iloc[:, :6], stored[[*theirs, "standin_diversity"]], 1e-4, 2e-5
    )
    assert not scores.complete and "partial score" in str(scores)


def test_copies_of_one_design_have_perfect_diversity(with_stand_in, real):
    assert with_stand_in.score(real.iloc[[0] * 101], partial=True).diversity == 0


@pytest.mark.parametrize(
    ("flaw", "changes"),
    [
        ("negative_size", {"SBLADEW front": -1}),
        ("outside_plausible_range", {"Number of cogs": 400}),
        ("seat_post_does_not_fit", {"std": 32.3, "Wall thickness Seat tube": 4}),
    ],
)
def test_leaning_on_a_fault_is_valid_but_not_sound(benchmark, sound_design, flaw, changes):
    scores = benchmark.score(sound_design.assign(**changes), partial=True)
    assert (scores.validity, scores.sound, scores.unsound[flaw]) == (1, 0, 1)


def test_a_negative_wall_can_be_valid_and_is_never_sound(benchmark, reference):
    designs = submission(reference, "DDPM-G")[:30].assign(**{"Wall thickness Head tube": -0.01})
    scores = benchmark.score(designs, partial=True)
    assert scores.unsound["negative_wall"] == scores.validity > 0 == scores.sound


def test_blended_materials_and_floors_are_not_sound(benchmark, reference):
    # Five designs for each condition, which keeps the hypervolumes quick.
    designs = submission(reference, "DDPM-G").assign(condition=np.arange(10_000) // 100)[::20]
    scores = benchmark.score(designs, partial=True)
    assert scores.validity == 1
    assert scores.unsound["invalid_when_decoded"] == pytest.approx(0.2, abs=0.05)
    assert scores.unsound["structure_at_floor"] > 0
    assert scores.sound <= 1 - max(scores.unsound.values())


def test_nan_and_short_submissions_are_refused(benchmark, real):
    with pytest.raises(BikeforgeError, match="there are 2,921 designs"):
        benchmark.score(real)
    with pytest.raises(BikeforgeError, match="empty or NaN"):
        benchmark.score(np.full((10_000, 83), np.nan))


def test_the_published_results_are_among_the_stored_ones(reference):
    stored = pd.read_csv(reference / "stored_scores.csv").iloc[:, 1:].to_numpy(float)
    for result in PUBLISHED_RESULTS:
        labels = [label in result.labels for label in ("conditional", "masked", "gradient-free")]
        rounding = [6e-6, 6e-4, 6e-5, 6e-3, 6e-4, 6e-3, 0, 0, 0, 0]
        assert (abs(stored - [*result[1:8], *labels]) <= rounding).all(1).any(), result
