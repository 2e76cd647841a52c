"""The metrics against the values of the paper's authors, corrected where their code errs."""

import json

import numpy as np
import pandas as pd
import pytest
from pytest import approx

from bikeforge.scoring import metrics as m


@pytest.fixture(scope="module")
def cases(shared):
    return json.loads((shared / "reference/metrics/cases.json").read_text())["cases"]


@pytest.fixture(params=["six_modes_2d", "gaussian_8d"])
def case(request, cases):
    return cases[request.param]


def computed(given, expected):
    g, d, y, y_data = (given[key] for key in ("generated", "data", "y_generated", "y_data"))
    up = given["direction"] == "maximize"
    goal = {"objectives": y, "target": given["target"], "maximise": up}
    weighted = goal | {"priority": given["priority"]}
    asked = (g, d, given["c_data"], given["condition"])
    values = {
        "rediscovery": m.rediscovery(g, given["holdout"]),
        "mean_distance_to_data": m.mean_distance_to_data(g, d),
        "mean_inter_sample_distance": m.mean_inter_sample_distance(g),
        "dpp_rbf_first_10": m.dpp_score(g[:10]),
        "ml_efficacy": m.ml_efficacy(g, y, d, y_data),
        "nearest_invalid_datapoint": m.nearest_invalid_datapoint(g, given["invalid"]),
        "predicted_constraint_satisfaction": m.predicted_constraint_satisfaction(
            g, d, given["invalid"]
        ),
        "constraint_satisfaction": m.constraint_satisfaction(np.bool(given["valid_generated"])),
        "dtai": m.dtai(**weighted, decay=given["decay"]),
        "weighted_target_achievement_rate": m.weighted_target_achievement_rate(**weighted),
        "signed_distance_to_target_linear": m.signed_distance_to_target(**weighted),
        "signed_distance_to_target_log": m.signed_distance_to_target(**weighted, log=True),
        "target_achievement": m.target_achievement(**goal),
        "generational_distance": m.generational_distance(y, given["front"]),
        "conditioning_reconstruction": m.conditioning_reconstruction(*asked),
        "conditioning_adherence": m.conditioning_adherence(given["c_generated"], asked[-1]),
        "conditional_nearest_datapoint": m.conditional(m.nearest_datapoint, *asked),
        "conditional_nearest_generated_sample": m.conditional(m.nearest_generated_sample, *asked),
        "conditional_mmd2_biased_sigma1": m.conditional(m.mmd, *asked, bandwidth=1),
    }
    for suffix, generated, data in (("", g, d), ("_objective_space", y, y_data)):
        for function in (m.nearest_datapoint, m.nearest_generated_sample):
            values[function.__name__ + suffix] = function(generated, data)
        for function in (m.inter_sample_distance, m.distance_to_centroid, m.convex_hull_volume):
            values[function.__name__ + suffix] = function(generated)
    for sigma in (1, 3):
        values[f"mmd2_biased_sigma{sigma}"] = m.mmd(g, d, bandwidth=sigma)
        values[f"mmd2_unbiased_sigma{sigma}"] = m.mmd(g, d, bandwidth=sigma, unbiased=True)
    for name in expected:
        if name.startswith("hypervolume_m"):
            reference = expected[name]["params"]["reference"]
            values[name] = m.hypervolume(y, reference, maximise="maximising" in name)
    return values


def test_every_right_deterministic_value_matches(case):
    expected = case["metrics"]
    values = computed(case["inputs"], expected)
    faulty = ("as_coded", "as_in_paper")
    right = {n for n, it in expected.items() if "value" in it and not any(f in n for f in faulty)}
    assert set(values) == right
    for name, value in values.items():
        assert np.mean(value) == approx(expected[name]["value"], rel=1e-8), name
        if points := expected[name].get("first_10_points"):
            assert value[:10] == approx(points, rel=1e-8), name


def test_the_conditional_reference_is_the_same_rows(case):
    rows = m.conditional_rows(case["inputs"]["c_data"], case["inputs"]["condition"])
    assert rows.tolist() == case["metrics"]["conditional_subset"]["data_rows"]


# The authors' F10 and F0.1 are exchanged.
CURVE_NAMES = {
    "precision": "prd_f10_as_coded",
    "recall": "prd_f0.1_as_coded",
    "prd_f1": "prd_f1",
    "prd_auc": "prd_auc",
}


def test_curve_scores_lie_within_the_authors_spread(case):
    sets = case["inputs"]["generated"], case["inputs"]["data"]
    runs = [m.precision_recall_curve(*sets, seed=seed).scores for seed in range(4)]
    for name, theirs in CURVE_NAMES.items():
        expected = case["metrics"][theirs]
        mean = np.mean([scores[name] for scores in runs])
        assert mean == approx(expected["mean"], abs=1.5 * expected["sd"]), name


def test_separated_clusters_give_the_exact_curve(cases):
    given, expected = (cases["separated_clusters_2d"][key] for key in ("inputs", "metrics"))
    curve = m.precision_recall_curve(given["generated"], given["data"], clusters=5)
    points = expected["prd_curve_every_100th_angle"]
    assert curve.precisions[::100] == approx(points["precision"], rel=1e-8)
    assert curve.recalls[::100] == approx(points["recall"], rel=1e-8)
    for name, theirs in CURVE_NAMES.items():
        value = getattr(m, name)(given["generated"], given["data"], clusters=5)
        assert value == approx(expected[theirs]["mean"], rel=1e-8)


def test_hypervolume_of_the_benchmarks_submissions(shared):
    table = pd.read_parquet(shared / "reference/scores/hypervolume_cases.parquet")
    for _, rows in table.groupby("case"):
        assert m.hypervolume(rows.iloc[:, 2:11], 1) == approx(rows.hv_pygmo.iloc[0], abs=1e-9)
