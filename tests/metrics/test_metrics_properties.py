"""What holds for every declared metric, and what each refuses."""

import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pytest import approx

from bikeforge.schemas.errors import BikeforgeError
from bikeforge.scoring import metrics as m

ROWS = 24
every_metric = pytest.mark.parametrize("metric", m.METRICS.values(), ids=list(m.METRICS))


def arguments(metric):
    random = np.random.default_rng(0)
    sets = ("generated", "data", "holdout", "invalid", "constraints")
    positive = ("objectives", "data_objectives", "front")
    known = {
        **{name: random.normal(size=(ROWS, 3)) for name in sets},
        **{name: random.uniform(1, 3, (ROWS, 2)) for name in positive},
        **{name: random.random(ROWS) for name in ("conditions", "data_conditions", "compliances")},
        "images": random.random((ROWS, 4, 5)),
        **{name: np.eye(4, 5) for name in ("loads", "reference_images")},
        **dict.fromkeys(("condition", "volume_fraction", "reference_compliances"), 0.4),
        "target": np.array([2.0, 2.0]),
        "reference": np.array([3.0, 3.0]),
        "constraint_function": lambda x: x[:, :2] - 1,
        "objective_function": lambda x: (x**2).sum(1),
    }
    return {name: known[name] for name in metric.needs}


@every_metric
def test_values_fit_the_declaration_and_ignore_row_order_and_leave_inputs_alone(metric):
    inputs = arguments(metric)
    for array in inputs.values():
        if isinstance(array, np.ndarray):
            array.flags.writeable = False
    value = metric.function(**inputs)
    assert np.shape(value) == ((ROWS,) if metric.per == "point" else ())
    assert metric.range[0] <= np.min(value) <= np.max(value) <= metric.range[1]

    order = np.random.default_rng(1).permutation(ROWS)
    shuffled = {
        name: it[order] if np.shape(it)[:1] == (ROWS,) else it for name, it in inputs.items()
    }
    assert metric.function(**shuffled) == approx(value[order] if metric.per == "point" else value)


@every_metric
def test_empty_and_nan_inputs_are_named(metric):
    inputs = arguments(metric)
    for name, array in inputs.items():
        if isinstance(array, np.ndarray):
            spoiled = array.copy()
            spoiled.flat[1] = np.nan
            for bad, message in ((array[:0], f"{name} is empty"), (spoiled, rf"{name}\[.*NaN")):
                with pytest.raises(BikeforgeError, match=message):
                    metric.function(**inputs | {name: bad})


@every_metric
def test_mismatched_widths_are_refused(metric):
    inputs = arguments(metric)
    others = {"data", "holdout", "invalid", "front", "target", "reference", "reference_images"}
    for name in others & inputs.keys():
        with pytest.raises(BikeforgeError, match=name):
            metric.function(**inputs | {name: np.repeat(inputs[name], 2, axis=-1)})


@pytest.mark.parametrize(
    "name", [it.name for it in m.METRICS.values() if it.family == "diversity"] + ["mmd", "recall"]
)
def test_one_row_is_no_set(name):
    inputs = arguments(m.METRICS[name])
    with pytest.raises(BikeforgeError, match="generated needs at least 2 rows"):
        m.METRICS[name].function(**inputs | {"generated": inputs["generated"][:1]})


@st.composite
def sets(draw):
    shape = draw(st.integers(7, 40)), draw(st.integers(1, 12))
    random = np.random.default_rng(draw(st.integers(0, 999)))
    return random.normal(draw(st.sampled_from([0, 1e4])), 1, shape)


@given(sets())
def test_identical_sets_are_at_no_distance(rows):
    assert not m.nearest_datapoint(rows, rows).any()
    assert m.nearest_generated_sample(rows, rows) == m.rediscovery(rows, rows) == 0
    assert m.kl_divergence(rows, rows) == 0
    assert m.mmd(rows, rows) == approx(0, abs=1e-12)


def test_identical_sets_have_full_precision_and_recall():
    rows = np.random.default_rng(0).normal(size=(50, 8))
    scores = m.precision_recall_curve(rows, rows, runs=1).scores
    assert list(scores.values()) == approx([1] * 4, abs=1e-6)


@settings(max_examples=15)
@given(sets())
def test_duplicates_add_no_room_and_no_diversity(rows):
    twice, data = np.vstack([rows, rows]), rows[::2] + 0.5
    assert not m.inter_sample_distance(twice).any()
    assert m.mmd(twice, data) == approx(m.mmd(rows, data))
    assert m.enclosing_radius(twice) == approx(m.enclosing_radius(rows))
    assert m.enclosing_radius(rows) <= m.distance_to_centroid(rows).max() * (1 + 1e-9)
    assert m.convex_hull_volume(twice[:, :3]) == approx(m.convex_hull_volume(rows[:, :3]))
    assert m.hypervolume(twice[:, :6], rows.max()) == approx(m.hypervolume(rows[:, :6], rows.max()))
    assert np.isfinite(m.entropy(twice))
    assert m.dpp_score(twice, subsets=50) > 0


def test_the_seed_decides_the_draws():
    rows = np.random.default_rng(0).normal(size=(40, 2))
    first, again, other = (m.dpp_score(rows, subsets=5, seed=seed) for seed in (1, 1, 2))
    assert first == again != other


WIDE = np.random.default_rng(0).normal(size=(300, 90))
TABLE = pd.DataFrame(WIDE[:, :2], columns=["a", "b"])


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: m.convex_hull_volume(WIDE), "at most 8 dimensions, not 90"),
        (lambda: m.convex_hull_volume(WIDE[:, :8]), "at most 200 rows"),
        (lambda: m.smallest_enclosing_hypersphere(1e9 * WIDE[:9]), "use enclosing_radius"),
        (lambda: m.mmd(TABLE, TABLE[["b", "a"]]), "different orders"),
        (lambda: m.mmd(WIDE, WIDE, bandwidth=0), "bandwidth must be positive"),
        (lambda: m.mmd(WIDE, 0 * WIDE), "give a bandwidth"),
        (lambda: m.entropy([["a"], ["b"]]), "array of numbers"),
        (lambda: m.entropy(np.ones((9, 2))), "distinct rows"),
        (lambda: m.recall(WIDE[:3], WIDE[:3]), "20 clusters"),
        (lambda: m.constraint_satisfaction([1, 0, 1]), "met or broken"),
        (lambda: m.dtai([[1.0]], target=-1), "target must be positive"),
        (lambda: m.ml_efficacy(WIDE, WIDE[:9, 0], WIDE, WIDE[:, 0]), "objectives has 9"),
        (lambda: m.conditioning_adherence([1, 2, 3], [1, 2]), "condition has shape"),
        (lambda: m.cumulative_optimality_gap([[1]], lambda x: x), "give bounds"),
        (lambda: m.signed_distance_to_boundary([[1]], lambda x: x**2 + 1), "No edge"),
        (lambda: m.floating_material(255 * np.eye(3)), "densities from 0 to 1"),
    ],
)
def test_bad_input_is_explained(call, message):
    with pytest.raises(BikeforgeError, match=message):
        call()


def test_the_table_in_the_docs_is_current():
    assert m.markdown_table() in (Path(__file__).parents[2] / "docs/metrics.md").read_text("utf-8")


def test_importing_the_metrics_leaves_torch_out():
    code = "import sys; from bikeforge.scoring import metrics; sys.exit('torch' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
