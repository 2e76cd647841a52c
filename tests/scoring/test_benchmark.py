import json
import shutil

import moocore
import numpy as np
import pandas as pd
import pytest

from bikeforge.models.store import SHIPPED_MODELS
from bikeforge.schemas.design_files import design_matrix
from bikeforge.schemas.errors import BikeforgeError
from bikeforge.schemas.sources import real_designs
from bikeforge.scoring import Benchmark, score, store_reference_point
from bikeforge.scoring.corrected import benchmark
from bikeforge.scoring.corrected.optimality import optimality
from bikeforge.scoring.corrected.protocol import assign_conditions
from bikeforge.scoring.corrected.similarity import SimilaritySpace
from bikeforge.scoring.corrected.targets import fixed_targets, render_embeddings


def test_similarity_matches_the_authors_for_every_submission(shared):
    folder = shared / "reference/scores/submissions"
    space = SimilaritySpace(real_designs(shared / "sources", "test"))
    expected = pd.read_csv(folder / "expected.csv", index_col=0)["mmd_float64_after_decoding"]
    for name, theirs in expected.items():
        ours, _ = space.mmd(design_matrix(pd.read_parquet(folder / f"{name}.parquet")))
        assert ours == pytest.approx(theirs, abs=1e-5), name


def test_optimality_matches_the_authors(shared):
    cases = pd.read_parquet(shared / "reference/scores/hypervolume_cases.parquet")
    for name, rows in cases.groupby("case"):
        ours = optimality(rows.iloc[:, 2:11].to_numpy()).value
        assert ours == pytest.approx(rows["hv_pygmo"].iloc[0], abs=1e-9), name


def test_a_design_beyond_the_reference_adds_no_volume():
    assert optimality(np.array([[0.5, 0.5], [0, 1.5], [-1, 0.9]])) == (pytest.approx(0.3), 0)
    assert optimality(np.empty((0, 10))) == (0, 0)


def test_a_front_that_would_take_hours_is_estimated():
    front = np.random.default_rng(0).dirichlet(np.ones(10), 1000)
    value, error = optimality(front)
    assert 0 < error < 0.002
    assert value == pytest.approx(moocore.hv_approx(front, ref=1, nsamples=2**14), abs=0.02)


def test_conditions_cycle_through_riders_uses_and_renders(sources, clip):
    bench = Benchmark(sources)
    table = bench.conditions().to_pandas()
    renders = fixed_targets(real_designs(sources, "test"), bench.evaluator.clip_model)
    assert len(table) == 10_000
    assert table["upper_leg_mm"][:5].tolist() == pytest.approx([400, 396, 392, 388, 400])
    assert table["use_case"][:4].tolist() == ["road", "mtb", "commute", "road"]
    np.testing.assert_array_equal(table.filter(like="embedding")[5:10], renders)
    assert bench.conditions("unconditional").to_pandas().equals(table[:10])


def test_training_conditions_are_seeded_and_hold_no_test_data(sources):
    bench = Benchmark(sources)
    training, test = bench.training_conditions(50, seed=3), bench.conditions("unconditional")
    assert training.to_matrix().shape == (50, 6 + 3 + 512)
    assert training.to_pandas().equals(bench.training_conditions(50, seed=3).to_pandas())
    assert training.riders_mm[:, 0].min() > test.riders_mm[:, 0].max()
    assert not (training.embeddings[:, None] == test.embeddings).all(2).any()


@pytest.mark.parametrize("embed", [fixed_targets, render_embeddings])
def test_renders_are_embedded_once_per_designs_and_model(
    embed, sources, clip, monkeypatch, tmp_path
):
    monkeypatch.setenv("BIKEFORGE_CACHE", str(tmp_path))
    designs = real_designs(sources, "test")[:2]
    first = embed(designs, "one")
    np.testing.assert_array_equal(embed(designs, "one"), first)
    assert clip.pictures == 2
    embed(designs, "another")
    embed(designs[:1], "one")
    assert clip.pictures == 5
    for file in tmp_path.glob("*/*.safetensors"):
        file.write_bytes(b"damaged")
    np.testing.assert_array_equal(embed(designs, "one"), first)


def test_the_public_designs_need_no_drawing_and_no_clip(shared, clip):
    bench = Benchmark(shared / "sources")
    assert bench.conditions().embeddings.shape == (10_000, 512)
    assert bench.training_conditions(5).embeddings.shape == (5, 512)
    assert clip.pictures == 0


def test_the_scores_follow_their_definitions(sources, bikes):
    bench, designs = Benchmark(sources), bikes(40)
    designs.loc[:9, "Seatpost LENGTH"] = 50
    designs.loc[10:13, "Saddle length"] = 0
    scores = bench.score(designs, partial=True)
    criteria = bench.evaluator(designs, bench.conditions()[:40])

    assert 0 < scores.validity == criteria.valid.double().mean() <= 0.75
    assert scores.validity_interval[0] < scores.validity < scores.validity_interval[1]
    assert scores.similarity_interval[0] < scores.similarity < scores.similarity_interval[1]
    assert scores.violation_rates["seat_post_too_short"] == 0.25
    assert scores.buildable == 26 / 40
    scaled = criteria.objectives[criteria.valid].numpy() / list(scores.reference_point.values())
    assert 0 < scores.optimality == pytest.approx(moocore.hypervolume(scaled, ref=1))
    estimated = bench.score(designs, partial=True, estimate=True)
    assert estimated.optimality == pytest.approx(scores.optimality, abs=0.01)
    assert "estimated" in str(estimated)
    assert not scores.complete and "partial" in str(scores)

    shuffled = designs.assign(Condition=range(40)).sample(frac=1, random_state=0)
    again = bench.score(shuffled)
    assert (again.validity, again.optimality, again.similarity) == pytest.approx(
        (scores.validity, scores.optimality, scores.similarity), rel=1e-3
    )


def test_unconditional_scores_are_means_over_cases(sources, bikes):
    bench, designs = Benchmark(sources), bikes(30)
    both = bench.score(designs.assign(condition=[2] * 10 + [7] * 20), "unconditional")
    parts = bench.score(designs[:10], case=2), bench.score(designs[10:], case=7)
    for name in ("validity", "optimality", "similarity", "buildable"):
        mean = np.mean([getattr(part, name) for part in parts])
        assert getattr(both, name) == pytest.approx(mean, rel=1e-3)
    assert [case["designs"] for case in both.cases] == [10, 20]


def test_copies_and_repeats_are_named(sources, bikes):
    test, train = (real_designs(sources, split).to_pandas() for split in ("test", "train"))
    tiled = score(pd.concat([test] * 60), partial=True, sources=sources)
    assert tiled.similarity == pytest.approx(0, abs=1e-9)
    assert (tiled.distinct, tiled.copies_of_test, tiled.copies_of_training) == (5 / 300, 1, 0)
    assert "100.00% are copies of test designs" in str(tiled)

    mixed = pd.concat([test[:1].round(3), train[:2], train[:1].round(3), bikes(6, seed=9)])
    scores = score(mixed, partial=True, sources=sources)
    assert (scores.distinct, scores.copies_of_test, scores.copies_of_training) == (0.9, 0.1, 0.3)


def test_a_few_rows_for_every_case_get_a_partial_score(sources, bikes):
    scores = score(bikes(10).assign(condition=range(10)), "unconditional", sources=sources)
    assert len(scores.cases) == 10 and scores.similarity > 0 and not scores.complete


def test_an_absurd_design_gains_nothing(sources, bikes):
    bench, designs = Benchmark(sources), bikes(10)
    absurd = designs[:1].assign(**{"Saddle length": 1e6, "dtd": 60.0})
    before, after = (bench.score(rows, case=0) for rows in (designs, pd.concat([designs, absurd])))
    assert after.optimality == pytest.approx(before.optimality)
    assert after.meets_constraints > after.validity
    assert after.added_check_rates["outside_range"] == 1 / 11


def test_full_submissions_are_assigned_by_position():
    assert assign_conditions(10_000, "conditional").tolist() == list(range(10_000))
    assert assign_conditions(10_000, "unconditional")[[0, 999, 1000, -1]].tolist() == [0, 0, 1, 9]
    first_rows = assign_conditions(2_500, "unconditional", partial=True)
    assert np.bincount(first_rows).tolist() == [1000, 1000, 500]


@pytest.mark.parametrize(
    ("rows", "protocol", "labels", "cause"),
    [
        (900, "conditional", None, "10,000 conditions.*900 designs.*--partial"),
        (1000, "unconditional", None, "10 cases.*1,000 designs.*--case"),
        (10_001, "conditional", None, "there are more"),
        (2, "conditional", [0, 10_000], "Row 2 has condition 10000"),
        (2, "conditional", [0.5, 1], "Row 1 has condition 0.5"),
        (2, "conditional", [4, 4], "2 designs are for condition 4"),
        (1001, "unconditional", 3, "allows 1,000"),
        (2, "other", None, "not 'other'"),
    ],
)
def test_a_submission_that_does_not_fit_the_protocol_is_explained(rows, protocol, labels, cause):
    with pytest.raises(BikeforgeError, match=cause):
        assign_conditions(rows, protocol, labels)


def test_a_stored_reference_point_is_used_only_with_its_own_models(sources, tmp_path):
    models = shutil.copytree(SHIPPED_MODELS, tmp_path / "models")
    file = store_reference_point(models, sources)
    stored = json.loads(file.read_text())
    real = pd.concat(real_designs(sources, split).to_pandas() for split in ("train", "test"))
    heaviest_kg = Benchmark(sources).evaluator(real)["mass"].max().item()
    assert stored["point"]["mass"] == pytest.approx(heaviest_kg)

    stored["point"]["mass"] = 99.0
    file.write_text(json.dumps(stored))
    assert Benchmark(sources, models).reference_point["mass"] == 99
    with (models / "drag/config.json").open("a") as config:
        config.write("\n")
    assert Benchmark(sources, models).reference_point["mass"] == pytest.approx(heaviest_kg)
    file.unlink()
    assert Benchmark(sources, models).reference_point["mass"] == pytest.approx(heaviest_kg)


def test_the_shipped_reference_point_belongs_to_the_shipped_models(shared):
    stored = json.loads((SHIPPED_MODELS / benchmark.REFERENCE_FILE).read_text())
    assert stored["made_from"] == Benchmark(shared / "sources")._reference_inputs()
