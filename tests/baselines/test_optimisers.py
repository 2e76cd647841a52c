import random
from types import SimpleNamespace

import numpy as np
import pytest
import torch
from pymoo.util.ref_dirs import get_reference_directions

from bikeforge.baselines.optimisers import epo, genetic, grad_agg, nsga2
from bikeforge.baselines.optimisers.exact_pareto import exact_pareto_weights
from bikeforge.baselines.optimisers.genes import Genes, mixed_nsga2
from bikeforge.baselines.optimisers.gradient import preference_lattice
from bikeforge.baselines.optimisers.matching import hand_out
from bikeforge.baselines.optimisers.pacing import paced
from bikeforge.models.embedding import EmbeddingSurrogate
from bikeforge.schemas.encoding import decode, to_one_hot
from bikeforge.schemas.errors import BikeforgeError
from bikeforge.schemas.parameters import ONE_HOT_NAMES
from bikeforge.scoring import Conditions, Rider

AMPLE_S = 1e9  # so that the step limits, and not the clock, end each search
BRIEFLY = {
    "grad_agg": lambda task: grad_agg(task, most_steps=2),
    "epo": lambda task: epo(task, most_steps=2),
    "nsga2": lambda task: nsga2(task, most_generations=2),
}


@pytest.fixture(scope="module")
def bikes(training_designs):
    return to_one_hot(training_designs)


@pytest.fixture
def small_task(make_task, training_designs):
    def make(budget_s=AMPLE_S, **fields):
        return make_task(budget_s=budget_s, training_designs=training_designs[:150], **fields)

    return make


@pytest.mark.parametrize("name", BRIEFLY)
def test_a_seed_repeats_a_search_and_leaves_global_randomness_alone(name, small_task):
    def states():
        return random.getstate(), np.random.get_state()[1].tolist(), torch.get_rng_state().tolist()

    before = states()
    first, again, other = (BRIEFLY[name](small_task(count=4, seed=seed)) for seed in (0, 0, 1))
    assert np.array_equal(first, again) and not np.array_equal(first, other)
    assert states() == before


@pytest.mark.parametrize("method", [grad_agg, epo, nsga2])
@pytest.mark.parametrize(("count", "conditional"), [(1, False), (130, True)])
def test_with_no_time_left_there_is_still_a_true_design_for_each_row(
    method, count, conditional, small_task
):
    designs = method(small_task(count=count, conditional=conditional, budget_s=0))
    assert designs.shape == (count, 90) and np.isfinite(designs).all()
    assert np.array_equal(designs, decode(designs))


@pytest.mark.parametrize(
    "search",
    [lambda task: grad_agg(task, 25), lambda task: epo(task, 25), lambda task: nsga2(task, 25)],
    ids=["grad_agg", "epo", "nsga2"],
)
def test_optimisers_reach_valid_designs_within_the_training_ranges(search, small_task, bikes):
    task = small_task(count=12, conditional=False)
    designs = search(task)
    assert task.evaluator(designs).valid.double().mean() > 0.8
    sizes = slice(0, ONE_HOT_NAMES.index("Seatpost LENGTH") + 1)
    assert (designs >= bikes.min(0) - 1e-9)[:, sizes].all()
    assert (designs <= bikes.max(0) + 1e-9)[:, sizes].all()


def test_epo_ends_where_the_front_meets_each_preference():
    """With losses |x - a|² and |x + a|², that is at a (√r₁ - √r₂) / (√r₁ + √r₂)."""
    preferences = torch.tensor([[0.5, 0.5], [0.9, 0.1], [0.2, 0.8]], dtype=torch.float64)
    centres = torch.tensor([[1.0, 0.0], [-1.0, 0.0]], dtype=torch.float64)
    points = torch.tensor([[0.9, 1.0], [-1.5, 0.5], [2.0, -1.0]], dtype=torch.float64)
    for step in range(200):
        offsets = points[:, None] - centres
        weights = exact_pareto_weights(preferences, offsets.square().sum(2), 2 * offsets)
        assert weights.sum(1).tolist() == pytest.approx([1] * 3) and weights.min() > -1e-6
        points -= 0.3 * 0.985**step * (weights[..., None] * 2 * offsets).sum(1)
    expected = np.array([[0, 0], [1 / 2, 0], [-1 / 3, 0]])
    assert points.numpy() == pytest.approx(expected, abs=0.03)


def test_preferences_are_the_das_dennis_lattice():
    expected = get_reference_directions("das-dennis", 10, n_partitions=2)
    ours = (preference_lattice(10).numpy() * 2).round() / 2
    assert sorted(ours.tolist()) == sorted(expected.tolist())


def test_genes_stay_true_designs_and_choices_evolve(bikes):
    titanium, seen = ONE_HOT_NAMES.index("MATERIAL OHCLASS: TITANIUM"), []

    def criteria(designs):
        seen.append(designs)
        return np.hstack([1 - designs[:, [titanium] * 10], np.zeros((len(designs), 15))])

    genes = Genes(bikes)
    search = mixed_nsga2(genes, criteria, 20, seed=0)
    for _ in range(10):
        search.next()
    assert np.array_equal(np.vstack(seen), decode(np.vstack(seen)))
    assert seen[0][:, titanium].mean() < 0.5
    assert genes.one_hot(search.pop.get("X"))[:, titanium].all()


def test_nsga2_says_what_to_install(small_task, monkeypatch):
    monkeypatch.setattr(genetic, "find_spec", lambda name: None)
    with pytest.raises(BikeforgeError, match=r"pip install .*\[baselines\]"):
        nsga2(small_task())


def test_taller_riders_are_handed_higher_saddles(small_task, bikes):
    saddle = ONE_HOT_NAMES.index("Saddle height")
    population = np.repeat(bikes[:1], 3, 0)
    population[:, saddle] = [620, 700, 780]
    riders_mm = np.outer([1.1, 0.9, 1.0, 0.9, 1.0, 1.1], list(vars(Rider()).values()))
    designs = hand_out(small_task(count=6, conditions=Conditions(riders_mm)), population)
    assert designs[:, saddle].tolist() == [780, 620, 700, 620, 700, 780]


def test_each_target_is_handed_the_colour_that_it_shows(small_task, bikes):
    red = ONE_HOT_NAMES.index("FIRST color R_RGB")
    population = np.repeat(bikes[:1], 3, 0)
    population[:, red : red + 3] = 255 * np.eye(3)
    wanted = population[[2, 0, 1]]
    conditions = Conditions(embedding=EmbeddingSurrogate.load()(torch.tensor(wanted)))
    assert np.array_equal(hand_out(small_task(count=3, conditions=conditions), population), wanted)


@pytest.mark.parametrize(
    ("most_steps", "expected"), [(4, [0, 0.25, 0.5, 0.75]), (1_000, [0, 0.2, 0.4, 0.6])]
)
def test_progress_follows_steps_or_the_clock_and_stops_in_time(most_steps, expected):
    task, seen = SimpleNamespace(seconds_left=20.0), []
    for progress in paced(task, most_steps, share=0.5):
        seen.append(progress)
        task.seconds_left -= 2
    assert seen == pytest.approx(expected)
