import os
import pickle
import subprocess
import sys
from collections import Counter
from dataclasses import replace
from itertools import pairwise

import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial.distance import cdist

from bikeforge.geometry.buildable import buildability_checks
from bikeforge.geometry.checks import closed_form_checks
from bikeforge.geometry.frame import solve_frame
from bikeforge.models.generator import Generator, quality
from bikeforge.models.generator.coordinates import as_batch, as_rows, to_coordinates, to_parameters
from bikeforge.models.store import SHIPPED_MODELS, model_digest, save_model
from bikeforge.renderers import design_to_xml, xml_to_svg
from bikeforge.schemas.encoding import DESIGN_SCHEMA, to_one_hot
from bikeforge.schemas.errors import BikeforgeError
from bikeforge.schemas.sources import real_designs
from bikeforge.scoring.corrected.similarity import SimilaritySpace

FOLDER = SHIPPED_MODELS / "generator"


@pytest.fixture(scope="module")
def generator():
    return Generator.load(FOLDER)


@pytest.fixture(scope="module")
def sample(generator):
    return generator.designs(0, 0, 10_000)


@pytest.fixture(scope="module")
def designs(sample):
    return sample[0]


def test_designs_are_typed_finite_and_buildable(designs):
    assert designs.schema.equals(DESIGN_SCHEMA, check_metadata=True)
    assert len(designs) == 10_000
    batch = as_batch(designs)
    assert np.isfinite(as_rows(batch)).all()
    frame = solve_frame(batch)
    checks = closed_form_checks(batch, frame) | buildability_checks(batch, frame)
    assert [name for name, excess in checks.items() if excess.max() > 0] == []


def test_the_most_extreme_designs_can_be_drawn(designs):
    rows = as_rows(as_batch(designs))
    for design in designs.take(np.union1d(rows.argmin(0), rows.argmax(0))).to_pylist():
        assert "nan" not in xml_to_svg(design_to_xml(design))


@settings(max_examples=10)
@given(st.integers(0, 2**70), st.lists(st.integers(0, 700), min_size=3, max_size=5).map(sorted))
def test_splitting_a_range_changes_neither_designs_nor_counts(generator, seed, cuts):
    whole, rejections = generator.designs(seed, cuts[0], cuts[-1])
    parts = [generator.designs(seed, start, stop) for start, stop in pairwise(cuts)]
    assert len(whole) == cuts[-1] - cuts[0]
    assert pa.concat_tables(table for table, _ in parts).equals(whole)
    assert sum((counts for _, counts in parts), Counter()) == rejections


def test_rejections_are_counted_by_reason(generator, sample):
    _, rejections = sample
    assert {"wall_too_thick", "seat_tube_in_wheel", "seat_post_too_short"} <= set(rejections)
    accepted = 10_000 / (10_000 + rejections.total())
    assert accepted == generator.record["scores"]["accepted_share"]


def test_no_design_repeats_within_or_across_seeds(generator, designs):
    others = [generator.designs(seed, 0, 500)[0] for seed in (1, 2, 2**32)]
    far = generator.designs(0, 10**12, 10**12 + 500)[0]
    rows = to_one_hot(pa.concat_tables([designs, far, *others]))
    assert len(np.unique(rows, axis=0)) == len(rows)


def test_another_process_with_more_threads_agrees_and_stays_light(designs, tmp_path):
    script = (
        "import sys, numpy\n"
        "from bikeforge.models.generator import Generator\n"
        "from bikeforge.schemas.encoding import to_one_hot\n"
        "table, _ = Generator.load(sys.argv[1]).designs(0, 333, 999)\n"
        "numpy.save(sys.argv[2], to_one_hot(table))\n"
        "assert not {'torch', 'ctgan', 'rdt', 'sklearn', 'scipy'} & set(sys.modules)\n"
    )
    threads = os.environ | {"OMP_NUM_THREADS": "3", "OPENBLAS_NUM_THREADS": "3"}
    subprocess.run(
        [sys.executable, "-c", script, FOLDER, tmp_path / "rows.npy"], check=True, env=threads
    )
    assert np.array_equal(np.load(tmp_path / "rows.npy"), to_one_hot(designs[333:999]))


def test_the_network_is_exact_in_any_order_of_summation(generator):
    *hidden, last = generator.network.layers
    swapped = np.random.default_rng(0).permutation(hidden[-1].shape[1])
    last = np.vstack([last[swapped], last[len(swapped) :]])
    shuffled = replace(generator.network, layers=(*hidden[:-1], hidden[-1][:, swapped], last))
    outputs = [network(np.random.default_rng(1), 200) for network in (generator.network, shuffled)]
    assert np.array_equal(*outputs)


def test_sampling_leaves_the_global_random_state_alone(generator):
    before = pickle.dumps(np.random.get_state())
    generator.designs(3, 0, 10)
    assert pickle.dumps(np.random.get_state()) == before


def test_coordinates_lose_nothing(designs):
    batch = as_batch(designs)
    returned = to_parameters(to_coordinates(batch))
    np.testing.assert_allclose(as_rows(returned), as_rows(batch), rtol=0, atol=1e-5)


def test_saving_a_loaded_generator_gives_the_same_files(generator, tmp_path):
    generator.save(tmp_path)
    assert model_digest(tmp_path) == model_digest(FOLDER)
    assert (tmp_path / "README.md").read_text() == (FOLDER / "README.md").read_text()


@pytest.mark.parametrize("name", ["README.md", "config.json"])
def test_saving_replaces_a_model_but_not_a_users_file(name, generator, tmp_path):
    for _ in range(2):
        generator.save(tmp_path / "model")
    (tmp_path / name).write_text("{}")
    with pytest.raises(BikeforgeError, match="would replace"):
        generator.save(tmp_path)
    assert (tmp_path / name).read_text() == "{}" and len(list(tmp_path.iterdir())) == 2


@pytest.mark.parametrize("request_", [(-1, 0, 5), (0, -1, 5), (0, 6, 5)])
def test_impossible_requests_are_refused(generator, request_):
    with pytest.raises(BikeforgeError, match=r"seed|start"):
        generator.designs(*request_)


def test_a_generator_that_accepts_nothing_says_why(generator, monkeypatch):
    monkeypatch.setattr("bikeforge.models.generator.generator.MAX_DRAWS", 3)
    ranges = generator.decoder.ranges.copy()
    ranges[0] = 1, 2
    hopeless = replace(generator, decoder=replace(generator.decoder, ranges=ranges))
    with pytest.raises(BikeforgeError, match=r"accepted only 0 of .*outside_training_range"):
        hopeless.designs(0, 0, 1_000)


def test_a_folder_without_a_generator_is_refused(tmp_path):
    with pytest.raises(BikeforgeError, match="no readable model"):
        Generator.load(tmp_path)
    save_model(tmp_path, {"weight": np.ones(3)}, {}, "Another model")
    with pytest.raises(BikeforgeError, match="holds no generator"):
        Generator.load(tmp_path)


def test_the_shipped_generator_follows_the_real_designs_without_copying(shared, designs):
    train, test = (real_designs(shared / "sources", split) for split in ("train", "test"))
    real, made, space = as_batch(train), as_batch(designs), SimilaritySpace(test)
    assert space.mmd(to_one_hot(designs[:3_000]))[0] <= 0.005
    assert np.mean(list(quality.correlation_errors(real, made).values())) <= 0.15
    assert max(map(abs, quality.share_gaps(real, made).values())) <= 0.05
    assert quality.equal_wheels_share(made) == pytest.approx(0.96, abs=0.03)
    assert quality.count_repeats(real, made) == 0

    def median_distance(table):
        points, known = (space.points(to_one_hot(rows)) for rows in (table, train))
        return np.median(cdist(points, known).min(1))

    assert median_distance(designs[:900]) >= median_distance(test)
