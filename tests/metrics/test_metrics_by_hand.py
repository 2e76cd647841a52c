"""Cases worked by hand, known in closed form, or computed by another library."""

import doctest
import pkgutil
from importlib import import_module
from itertools import product
from math import e, exp, log, pi

import moocore
import numpy as np
import pytest
from pytest import approx
from scipy.spatial.distance import cdist
from sklearn.linear_model import LinearRegression
from sklearn.metrics.pairwise import rbf_kernel

from bikeforge.scoring import metrics as m
from bikeforge.scoring.metrics.families import fronts


def normal(*shape, seed=0):
    return np.random.default_rng(seed).normal(size=shape)


def test_the_examples_in_docstrings():
    modules = [import_module(it.name) for it in pkgutil.walk_packages(m.__path__, f"{m.__name__}.")]
    failed, attempted = np.sum([doctest.testmod(module)[:2] for module in modules], 0)
    assert (failed, attempted > 10) == (0, True)


@pytest.mark.parametrize("columns", [2, 20])
def test_distances_match_all_pairs_even_far_from_the_origin(columns):
    g, d = normal(1100, columns) + 1e7, normal(1200, columns, seed=1) + 1e7
    d[0] = 1e13
    across, within = cdist(g, d), cdist(g, g)
    assert m.nearest_datapoint(g, d) == approx(across.min(1), rel=1e-12)
    assert m.nearest_generated_sample(g, d[1:]) == approx(across[:, 1:].min(0).mean())
    assert m.mean_distance_to_data(g, d) == approx(across.mean(1))
    assert m.inter_sample_distance(g) == approx(np.sort(within)[:, 1], rel=1e-12)
    assert m.mean_inter_sample_distance(g) == approx(within.sum(1) / 1099)


def test_mmd_across_blocks_matches_the_whole_kernel_matrices():
    g, d = normal(1100, 9) + 0.2, normal(600, 9, seed=1)
    gamma = 0.5 / np.median(cdist(d, d, "sqeuclidean"))
    gg, dd, gd = (rbf_kernel(a, b, gamma=gamma) for a, b in ((g, g), (d, d), (g, d)))
    assert m.mmd(g, d) == approx(gg.mean() + dd.mean() - 2 * gd.mean(), rel=1e-10)
    off_diagonal = [k[~np.eye(len(k), dtype=bool)].mean() for k in (gg, dd)]
    assert m.mmd(g, d, unbiased=True) == approx(sum(off_diagonal) - 2 * gd.mean(), rel=1e-10)


def test_the_mmd_bootstrap_spreads_as_fresh_sets_do():
    d = normal(200, 3)
    fresh = [m.mmd(normal(300, 3, seed=seed) + 0.5, d, bandwidth=2) for seed in range(1, 101)]
    draws = m.mmd_bootstrap(normal(300, 3, seed=1) + 0.5, d, bandwidth=2)[1]
    assert draws.std() == approx(np.std(fresh), rel=0.2)


def test_kl_and_entropy_of_gaussians():
    narrow, wide = normal(4000, 2), 2 * normal(4000, 2, seed=1)
    assert m.kl_divergence(narrow, wide) == approx(2 * (log(2) + 1 / 8 - 1 / 2), abs=0.05)
    assert m.entropy(wide) == approx(log(2 * pi * e * 4), abs=0.05)


def test_ml_efficacy_with_a_regressor_of_ones_own():
    g, d, regressor = normal(20, 2), normal(30, 2, seed=1), LinearRegression()
    assert m.ml_efficacy(g, g @ [1, 2], d, d @ [1, 2], regressor=regressor) == approx(1)
    assert not hasattr(regressor, "coef_")


def test_dropped_modes_cost_recall_and_not_precision():
    data = np.repeat(10 * np.eye(4), 600, axis=0)
    scores = m.precision_recall_curve(data[:600], data, runs=1).scores
    assert scores["precision"] == approx(1.01 * 0.25 / (0.01 + 0.25), abs=0.005)
    assert scores["recall"] == approx(101 * 0.25 / (100 + 0.25), abs=0.005)


def test_dpp_of_a_pair_and_of_copies():
    assert m.dpp_score([[0], [2]], bandwidth=2) == approx(-log(1 - exp(-1)) / 2)
    assert m.dpp_score(np.ones((50, 2)), subsets=3) == approx((-9 * log(1e-7) - log(10)) / 10)


@pytest.mark.parametrize("columns", [1, 2, 3, 5])
def test_the_ball_and_hull_of_a_filled_box(columns):
    corners = np.array(list(product([-1, 1], repeat=columns)))
    rows = np.vstack([np.tanh(normal(100, columns)), corners]) + 1000
    assert m.enclosing_radius(rows) == approx(columns**0.5)
    assert m.convex_hull_volume(rows) == approx(2**columns)


def test_balls_that_need_some_or_all_of_the_rows():
    assert m.smallest_enclosing_hypersphere([[0, 0], [4, 0], [2, 1]]) == approx(4 * pi)
    assert m.smallest_enclosing_hypersphere([[0, 0, 0], [2, 0, 0]]) == approx(4 * pi / 3)
    assert m.enclosing_radius(np.eye(60)) == approx((59 / 60) ** 0.5)
    on_sphere = normal(2000, 7) / np.linalg.norm(normal(2000, 7), axis=1, keepdims=True)
    assert m.enclosing_radius(on_sphere) == approx(1)


def test_hulls_of_flat_and_of_thin_sets():
    assert m.convex_hull_volume([[0, 0], [1, 1], [2, 2]]) == 0
    assert m.convex_hull_volume([[0, 0], [1e9, 0], [0, 1e-9]]) == approx(0.5)


def test_constraint_rates():
    values = np.array([[-1, 0, 2.5], [-1, -1, -1]])
    for constraints in (values, values <= 0, (values <= 0).tolist()):
        assert m.constraint_satisfaction(constraints).tolist() == [0, 1]
        assert m.constraint_satisfaction_rate(constraints, weights=[1, 2, 5]).tolist() == [3 / 8, 1]


def test_predicted_satisfaction_and_nearest_invalid():
    valid, invalid = [0, 1, 2, 50], [3, 4, 60]
    assert m.predicted_constraint_satisfaction([2], valid, invalid) == approx([0.6])
    assert m.nearest_invalid_datapoint([2, 70], invalid) == approx([1, 10])


@pytest.mark.parametrize("scale", [1e-6, 1, 1e6])
def test_distance_to_the_edge_of_a_box_and_a_disc_ignores_the_constraints_scale(scale):
    def box(x):
        return scale * np.hstack([x - 2, -x])

    def disc(x):
        return scale * ((x**2).sum(1) - 4)

    assert m.signed_distance_to_boundary([[1, 0.25], [5, 6], [1, -3], [2, 1]], box) == approx(
        [0.25, -5, -3, 0], abs=1e-6
    )
    rows = np.vstack([[0, 0], 2 * normal(20, 2)])
    expected = 2 - np.linalg.norm(rows, axis=1)
    assert m.signed_distance_to_boundary(rows, disc) == approx(expected, abs=1e-5)


def test_hypervolume_respects_each_direction():
    assert m.hypervolume([[1, 3], [2, 1], [-1, 9]], 0, maximise=True) == 4
    assert m.hypervolume([[1, 3]], [3, 1], maximise=[False, True]) == 4
    assert m.hypervolume([[5, 1]], [4, 4]) == 0


@pytest.mark.parametrize("seed", range(12))
def test_the_hypervolume_is_moocores_whatever_the_ties(seed):
    random = np.random.default_rng(seed)
    rows = random.dirichlet(np.ones(6 + seed % 2), [1, 30, 70][seed % 3]).round(1 + seed // 4)
    assert m.hypervolume(rows, 1) == approx(moocore.hypervolume(rows, ref=1), rel=1e-10)


def test_a_hypervolume_that_takes_too_much_work_is_estimated_with_its_error():
    rows = np.random.default_rng(0).dirichlet(np.ones(7), 30)
    expected = moocore.hypervolume(rows, ref=1)
    assert fronts.bounded_hypervolume(rows, 1) == (approx(expected, rel=1e-10), 0)
    estimate, error = fronts.bounded_hypervolume(rows, 1, most_work=1e4)
    assert abs(estimate - expected) < 4 * error < 0.01 * expected


def test_targets():
    goal = {"objectives": [[3, 1], [2, 1], [1, 8]], "target": [2, 4], "maximise": [True, False]}
    assert m.target_achievement(**goal).tolist() == [1, 0, 0]
    assert m.weighted_target_achievement_rate(**goal, priority=[1, 3]).tolist() == [1, 0.75, 0]
    assert m.signed_distance_to_target(**goal, priority=[3, 1]).tolist() == [3, 0, -5]
    assert m.signed_distance_to_target(**goal, log=True)[2] == approx(-log(2) * 2**0.5)
    assert m.dtai([4], 2, maximise=True, decay=2) == approx([(1 + (1 - exp(-2)) / 2) / 1.5])
    assert m.generational_distance([[4, 5]], front=[[1, 1], [20, 0]]) == approx([5])


def test_dtai_of_a_tensor_has_the_right_finite_gradient():
    torch = pytest.importorskip("torch")
    rows = torch.tensor([[1.0, 3.0], [2.0, 0.5]], dtype=torch.float64, requires_grad=True)
    goal = {"target": [2, 1], "maximise": [True, False], "priority": [1, 2]}
    assert m.dtai(rows, **goal).tolist() == approx(m.dtai(rows.tolist(), **goal))
    assert torch.autograd.gradcheck(lambda it: m.dtai(it, **goal), rows)
    extreme = torch.tensor([[-5.0, 0.0], [1e9, 1e9]], requires_grad=True)
    m.dtai(extreme, **goal, decay=200).sum().backward()
    assert extreme.grad.isfinite().all()


def test_optimality_gaps():
    def wells(x):
        return (x[:, 0] ** 2 - 1) ** 2 + 50 * x[:, 1] ** 2

    rows = [[-2, 0], [0.4, 0.8], [1, 0]]
    assert m.cumulative_optimality_gap(rows, wells) == approx([1, 1, 0], abs=1e-5)
    assert m.instantaneous_optimality_gap([[-2, 0], [1, 1]], wells) == approx([0.24, 1])
    slope = {"objective_function": lambda x: x.sum(1), "gradient": np.ones_like, "bounds": (0, 9)}
    assert m.cumulative_optimality_gap([[3, 4]], **slope) == approx([5])
    assert m.instantaneous_optimality_gap([[3, 0]], **slope, step_size=2) == approx([2])


def test_conditional_references():
    ranks = np.arange(101.0)
    assert m.conditional_rows(ranks**2, 50.2**2).tolist() == list(range(46, 56))
    assert m.conditional_rows(ranks, -7).tolist() == list(range(11))
    assert m.conditional_rows([0, 1, 1, 2, 0, 1], 1).tolist() == [1, 2, 5]
    assert m.conditional_rows([[0, 0], [5, 5], [1, 1], [9, 9]], [0, 1], band=0.5).tolist() == [0, 2]


def test_each_design_meets_the_data_of_its_own_condition():
    sets = {"generated": [9, 1, 2], "data": [0, 10], "data_conditions": [0, 1]}
    asked = sets | {"condition": [1, 1, 0]}
    assert m.conditional(m.nearest_datapoint, **asked).tolist() == [1, 9, 2]
    assert m.conditional(m.nearest_datapoint, **asked, reference="marginal").tolist() == [1, 1, 2]
    assert m.conditional(m.nearest_generated_sample, **asked) == (1 + 2) / 2
    assert m.conditioning_reconstruction(**asked, neighbours=1).tolist() == [0, 1, 0]


def test_topologies():
    beam = np.array([[1, 1, 1, 1], [0, 0, 0, 0], [0, 0, 0, 0]])
    island = np.array([[1, 1, 0, 0], [0, 0, 1, 0], [1, 0, 0, 0]])
    images = np.array([beam, island, 0 * beam])
    load = np.zeros((3, 4))
    load[0, 3] = -1
    assert m.compliance_error([11, 9], 10) == approx([0.1, -0.1])
    assert m.volume_fraction_error(images, 0.5) == approx([1 / 3, 1 / 3, 1])
    assert m.load_violation(images, load).tolist() == [0, 1, 1]
    assert m.floating_material(images).tolist() == [0, 1, 0]
    assert m.floating_material_share(images) == approx([0, 1 / 12, 0])
    assert m.floating_material_share(images, corners_join=False) == approx([0, 2 / 12, 0])
    assert m.distance_to_reference(images, beam) == approx([0, 4 / 12, 4 / 12])
    assert m.topology_diversity(images[:2]) == approx(-log(1 - exp(-4 / 12)) / 2)
