import json

import moocore
import numpy as np
import pytest
import torch
from click.testing import CliRunner

from bikeforge.baselines.repair import ENTRIES, make_entry, repair
from bikeforge.baselines.repair.optimiser import Population, Problem, Space, evenly
from bikeforge.baselines.repair.teams import VolumeWeights, most_alike, widest
from bikeforge.cli.main import main
from bikeforge.schemas.encoding import decode, to_one_hot
from bikeforge.schemas.revised import read_revised
from bikeforge.scoring import Conditions, leaderboard
from bikeforge.scoring.corrected.optimality import optimality
from bikeforge.scoring.corrected.similarity import SimilaritySpace
from bikeforge.scoring.leaderboard.criteria import VISIBLE_NAMES

AMPLE_S = 1e9  # so that the step limits, and not the clock, end each search


def quarter_disc(margin_unit=1.0):
    """Raise x and y, within the unit circle."""
    ones = torch.ones(2, dtype=torch.float64)
    space = Space(0 * ones, 2 * ones, 0.3 * ones, ones < 0, np.copy)

    def judge(points):
        return points + 0, margin_unit * (points.square().sum(1, keepdim=True) - 1)

    return Problem(space, lambda cases: judge)


def random_points(count):
    return torch.from_numpy(np.random.default_rng(0).uniform(0.1, 1.5, (count, 2)))


@pytest.mark.parametrize("margin_unit", [1e-4, 1e4])
def test_each_member_ends_at_its_own_optimum_whatever_the_constraints_unit(margin_unit):
    """By Lagrange, w ln x + (1 - w) ln y is largest on the circle at (√w, √(1 - w))."""
    shares = torch.linspace(0.1, 0.9, 9, dtype=torch.float64)
    weights = torch.stack([shares, 1 - shares], 1)
    problem = quarter_disc(margin_unit)
    best = problem.improved(random_points(9), torch.arange(9), evenly(200), weights)
    assert best.valid.all()
    assert best.designs.numpy() == pytest.approx(weights.sqrt().numpy(), abs=0.02)


def test_a_team_spreads_along_the_front():
    """One point covers at most 0.5 of the quarter disc's 0.785."""
    weights = VolumeWeights(8, torch.Generator().manual_seed(0))
    team = quarter_disc().improved(random_points(8), torch.arange(8), evenly(200), weights)
    assert moocore.hypervolume(-team.designs.numpy(), ref=0.0) > 0.71


def test_mending_moves_only_invalid_members_and_not_far():
    points = random_points(50)
    inside = points.norm(dim=1) <= 1
    mended = quarter_disc().mended(points, torch.arange(50), evenly(8))
    assert mended.valid.all() and torch.equal(mended.designs[inside], points[inside])
    assert mended.designs[~inside].norm(dim=1).min() > 0.85


def test_the_widest_members_are_valid_and_cover_different_ground():
    gains = torch.tensor([[0.9, 0.5], [0.88, 0.49], [0.4, 0.95], [1, 1]])
    members = Population(gains, torch.arange(4), gains, torch.tensor([[0], [0], [0], [1]]))
    assert widest(members, 2, torch.Generator().manual_seed(0)).tolist() == [0, 2]


def test_selection_makes_up_for_what_is_given():
    real, candidates = torch.randn(2, 200, 1, generator=torch.Generator().manual_seed(0))
    rows = most_alike(torch.ones(10, 1), candidates, real, 20)
    assert len(rows.unique()) == 20 and candidates[rows].mean() < -0.3


@pytest.mark.parametrize("conditional", [True, False])
def test_repair_beats_plain_samples_and_stays_like_them(conditional, make_task, training_designs):
    task, plain = make_task(40, conditional, AMPLE_S), to_one_hot(training_designs[:40])
    designs = repair(task, fitting_steps=5, pioneer_steps=2)
    after, before = (task.evaluator(it, task.conditions) for it in (designs, plain))
    assert after.valid.all() and len(np.unique(designs, axis=0)) >= 39
    assert after["knee_error"].mean() < before["knee_error"].mean()
    reference = list(task.reference_point.values())
    volumes = [optimality(e.objectives[e.valid].numpy() / reference).value for e in (before, after)]
    assert volumes[1] > volumes[0]
    assert SimilaritySpace(training_designs).mmd(designs)[0] < 0.04


@pytest.mark.parametrize("count", [1, 30])
def test_with_no_time_left_there_is_still_a_true_design_for_each_row(count, make_task):
    designs = repair(make_task(count, budget_s=0))
    assert designs.shape == (count, 90) and np.array_equal(designs, decode(designs))


def test_a_seed_repeats_a_search(make_task):
    first, again, other = (repair(make_task(1, True, AMPLE_S, seed), 0, 1) for seed in (0, 0, 1))
    assert np.array_equal(first, again) and not np.array_equal(first, other)


@pytest.mark.parametrize("name", ENTRIES)
def test_an_entrys_labels_are_true(name, shared, monkeypatch):
    benchmark, events = leaderboard.Benchmark(shared / "sources"), []
    two, evaluate = benchmark.conditions()[:2], leaderboard.Evaluator.__call__

    def counted(evaluator, designs, conditions):
        events.append((len(designs), evaluator.names))
        return evaluate(evaluator, designs, conditions)

    def training_conditions(count, seed):
        random = np.random.default_rng(seed)
        riders_mm = two.riders_mm[0] * random.uniform(0.95, 1.05, (count, 6))
        return Conditions(riders_mm, ["road"] * count, embedding=random.normal(size=(count, 512)))

    monkeypatch.setattr(leaderboard.Evaluator, "__call__", counted)
    monkeypatch.setattr(benchmark, "training_conditions", training_conditions)
    monkeypatch.setattr(benchmark, "conditions", lambda: events.append("read") or two)
    entry = make_entry(name, benchmark, effort=0.01)
    calls = [event for event in events if event != "read"]
    assert entry.designs.shape == (200, 83)
    assert entry.labels == {
        "evaluations": sum(rows for rows, _ in calls),
        "conditional": events.index("read") == len(calls),
        "masked": all(names == VISIBLE_NAMES for _, names in calls),
        "gradient_free": False,
    }
    assert (entry.conditional, entry.masked) == (name == "conditional", name == "masked")


def test_the_command_writes_an_entry_and_its_labels(shared, tmp_path):
    options = ["--rules=leaderboard", "--entry=open", "--designs=100", "--budget=3"]
    places = ["--sources", shared / "sources", "--to", tmp_path / "open.csv"]
    result = CliRunner().invoke(main, ["baseline", "repair", *options, *places])
    assert result.exit_code == 0, result.output
    assert read_revised(tmp_path / "open.csv").shape == (100, 83)
    labels = json.loads((tmp_path / "open.csv.labels.json").read_text())
    assert labels["evaluations"] > 100 and not labels["masked"]
