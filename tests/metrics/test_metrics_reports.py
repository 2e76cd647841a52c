"""`report`, `compare` and `bikeforge metrics`."""

import json
import tracemalloc
from functools import partial

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from click.testing import CliRunner
from pytest import approx

from bikeforge.cli.main import main
from bikeforge.schemas.dataset import embeddings_schema
from bikeforge.schemas.encoding import DESIGN_SCHEMA, to_one_hot
from bikeforge.schemas.errors import BikeforgeError
from bikeforge.scoring import metrics as m
from bikeforge.scoring.corrected.criteria import DESIGN_CRITERIA_SCHEMA
from bikeforge.scoring.metrics.reporting import measuring, reports

X, Y = ["a", "b"], ["cost", "life"]
ROLES = {"objectives": Y, "constraints": "stress", "valid": "ok", "conditions": "size"}


def table(rows, seed, shift=0.0):
    a, b = np.random.default_rng(seed).normal(shift, [[1], [3]], (2, rows))
    derived = {"cost": 1 + a**2, "life": np.exp(b / 9), "stress": a - 1, "ok": b > 0, "size": a + b}
    return pd.DataFrame({"a": a, "b": b, **derived})


class Stream:
    def __init__(self, rows, size=100):
        self.table, self.size = pa.table(rows), size

    def batches(self):
        return iter(self.table.to_batches(self.size))


def run(*arguments):
    return CliRunner().invoke(main, ["metrics", *map(str, arguments)])


def test_a_report_of_everything_holds_the_plain_functions_values():
    g, d, holdout, invalid = table(40, 0, 0.5), table(100, 1), table(9, 2), table(20, 3, 2)
    functions = {
        "constraint_function": lambda x: x[:, 0] - 1,
        "objective_function": lambda x: (x**2).sum(1),
    }
    goal = {"target": [2, 1], "priority": [1, 2], "weights": [3, 1], "condition": 0.5}
    report = m.report(
        g, d, holdout=holdout[X], invalid=invalid, front=d[Y[::-1]][:5], maximise="life",
        **ROLES, **goal, **functions,
    )  # fmt: skip
    known = goal | functions | {
        "generated": g[X], "data": d[X], "holdout": holdout[X], "invalid": invalid[X],
        "objectives": g[Y], "data_objectives": d[Y], "front": d[Y][:5], "maximise": [False, True],
        "reference": [d.cost.quantile(0.99), d.life.quantile(0.01)],
        "constraints": np.column_stack([g.stress <= 0, g.ok]),
        "conditions": g["size"], "data_conditions": d["size"],
        "bandwidth": m.median_bandwidth(d[X]),
    }  # fmt: skip
    for name, metric in m.METRICS.items():
        if metric.family == "topology":
            assert "images" in report.skipped[name]
            continue
        value = metric.function(**{key: known[key] for key in metric.arguments if key in known})
        low, high = report.results[name].interval
        assert report[name] == approx(np.mean(value)), name
        assert metric.range[0] <= low <= report[name] <= high <= metric.range[1], name
        assert not report.results[name].note
    near = m.conditional(m.nearest_datapoint, g[X], d[X], d["size"], 0.5)
    assert report["conditional_nearest_datapoint"] == approx(near.mean())


def test_metrics_that_do_not_apply_say_why():
    report = m.report(np.eye(9))
    assert set(report.results) | set(report.skipped) == set(m.METRICS)
    assert report.skipped["mmd"] == "needs a dataset (data)"
    assert "at most 8 dimensions" in report.skipped["convex_hull_volume"]
    with pytest.raises(KeyError, match="needs a dataset"):
        report["mmd"]


@pytest.fixture
def small_samples(monkeypatch):
    monkeypatch.setattr(reports, "SAMPLE_ROWS", 300)
    monkeypatch.setattr("bikeforge.schemas.tables.reading.CHUNK_ROWS", 500)
    monkeypatch.setattr(measuring, "PROBE_ROWS", 200)


def test_a_stream_is_exact_where_it_can_be_and_says_where_it_is_not(small_samples):
    g, d = table(2001, 0, 0.5), table(50, 1)
    exact = {
        "nearest_datapoint": m.nearest_datapoint(g[X], d[X]).mean(),
        "nearest_generated_sample": m.nearest_generated_sample(g[X], d[X]),
        "distance_to_centroid": m.distance_to_centroid(g[X]).mean(),
        "hypervolume": m.hypervolume(g[Y], 9),
    }
    sampled = {
        "mmd": m.mmd(g[X], d[X]),
        "inter_sample_distance": m.inter_sample_distance(g[X]).mean(),
        "mean_inter_sample_distance": m.mean_inter_sample_distance(g[X]).mean(),
    }
    options = ROLES | {"reference": 9, "only": [*exact, *sampled, "convex_hull_volume"]}
    report, recut = (m.report(Stream(g, size), d, **options) for size in (100, 777))
    for name, value in exact.items():
        assert (report[name], report.results[name].note) == (approx(value), "")
    for name, value in sampled.items():
        low, high = report.results[name].interval
        assert low < value < high, name
        assert "of the 2,001 designs" in report.results[name].note
        assert recut[name] == approx(report[name])
    assert "lower bound" in report.results["convex_hull_volume"].note


def test_memory_does_not_grow_with_the_stream(small_samples):
    def peak(pieces):
        stream = Stream(pa.concat_tables([pa.table(table(1000, 0)[X])] * pieces), 1000)
        tracemalloc.start()
        m.report(stream, table(50, 1)[X], only=["nearest_datapoint", "nearest_generated_sample"])
        size = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return size

    assert peak(2) + 40 * 16_000 / 2 > peak(40)


def test_large_data_and_large_fronts_are_noted(monkeypatch):
    monkeypatch.setattr(reports, "REFERENCE_ROWS", 50)
    impatient = partial(measuring.bounded_hypervolume, most_work=0)
    monkeypatch.setattr(measuring, "bounded_hypervolume", impatient)
    monkeypatch.setattr(measuring, "HALVES", 2)
    g = pd.DataFrame(np.random.default_rng(0).dirichlet(np.ones(10), 70)).add_prefix("y")
    only = ["nearest_datapoint", "hypervolume"]
    results = m.report(g, g, objectives=list(g), reference=1, only=only).results
    assert results["nearest_datapoint"].note == "against a sample of 50 of the 70 data rows"
    assert "estimate" in results["hypervolume"].note


def test_intervals_cover_the_truth_about_as_often_as_they_should():
    random = np.random.default_rng(0)
    truth = {
        "nearest_invalid_datapoint": (2 / np.pi) ** 0.5,
        "entropy": np.log(2 * np.pi * np.e) / 2,
    }
    runs = [m.report(random.normal(size=200), invalid=[0], only=list(truth)) for _ in range(40)]
    for name, value in truth.items():
        low, high = np.transpose([it.results[name].interval for it in runs])
        assert np.mean((low < value) & (value < high)) >= 0.85, name


def test_a_share_of_one_still_has_an_interval():
    report = m.report(pd.DataFrame({"x": range(10), "ok": True}), valid="ok")
    assert report.results["constraint_satisfaction"].interval == approx((0.7225, 1), abs=1e-4)


def test_columns_match_in_any_order_or_case_and_standardising_removes_units():
    g, d = table(30, 0)[X], table(30, 1)[X]
    options = {"only": ["mmd", "rediscovery"], "standardise": True}
    plain = m.report(g, d, holdout=d[:5], **options)
    other = (d * [1000, 1])[X[::-1]].rename(columns=str.upper).assign(id=range(30))
    scaled = m.report(g * [1000, 1], other, holdout=(d[:5] * [1000, 1]).to_numpy(), **options)
    assert (scaled["mmd"], scaled["rediscovery"]) == approx((plain["mmd"], plain["rediscovery"]))


def test_bikes_in_each_space(road_bike):
    def bikes(stacks):
        rows = [road_bike | {"Stack": stack} for stack in stacks]
        return pa.Table.from_pylist(rows, DESIGN_SCHEMA)

    only = {"only": ["nearest_datapoint", "constraint_satisfaction"]}
    for generated in (Stream(bikes([500, 640])), to_one_hot(bikes([500, 640]))):
        report = m.report(generated, bikes([560, 580]), **only)
        assert (report["nearest_datapoint"], report.settings["columns"]) == (approx(6), 90)

    criteria = pd.DataFrame(-1.0, range(2), DESIGN_CRITERIA_SCHEMA.names).assign(mass=[3.0, 5.0])
    heavier = criteria.assign(mass=[6.0, 9.0], frame_invalid=[0.1, -0.1])
    report = m.report(Stream(heavier), criteria, space="performance", **only)
    assert (report["nearest_datapoint"], report["constraint_satisfaction"]) == (2.5, 0.5)

    def embeddings(vectors):
        return pa.table({"id": [0, 1], "embedding": vectors}, embeddings_schema(2))

    sets = Stream(embeddings([[3, 4], [0, 1]])), embeddings([[0, 0], [-9, 0]])
    assert m.report(*sets, space="clip", **only)["nearest_datapoint"] == 3


def test_bikes_without_criteria_are_evaluated(road_bike):
    from bikeforge.models.store import SHIPPED_MODELS
    from bikeforge.scoring import design_criteria

    designs = pa.Table.from_pylist([road_bike, road_bike | {"ttd": 40.0}], DESIGN_SCHEMA)
    criteria = design_criteria(designs, SHIPPED_MODELS)
    report = m.report(designs, criteria, space="performance", only="nearest_datapoint")
    assert (report["nearest_datapoint"], report.settings["columns"]) == (approx(0, abs=1e-4), 5)


@pytest.mark.parametrize(
    ("change", "options", "message"),
    [
        (lambda g: g[:0], {}, "generated is empty"),
        (lambda g: g[:1], {}, "generated has one row"),
        (lambda g: g.assign(a=g.a.where(g.index != 4)), {}, "row 5 .*'a' is empty or NaN"),
        (lambda g: g.assign(b="steel"), {}, "row 1 .*'b' holds 'steel'"),
        (lambda g: g.rename(columns={"a": "c"}), {}, "lacks 'c' and also has 'a'"),
        (lambda g: g, {"objectives": "mass"}, "no column 'mass'"),
        (lambda g: g, {"objectives": Y, "target": [1, 2, 3]}, "target has 3 values"),
        (lambda g: g, {"objectives": Y, "maximise": "a"}, "Cannot maximise 'a'"),
        (lambda g: g, {"target": 1}, "name the columns of the objectives"),
        (lambda g: g, {"constraints": "ok"}, "as valid"),
        (lambda g: g, {"valid": "stress"}, "true, false, 1 or 0"),
        (lambda g: g, {"conditions": "load"}, "No table has the condition column"),
        (lambda g: g, {"ignore": "name"}, "No table has the column .name."),
        (lambda g: g, {"only": "fid"}, "'fid' is not one of the metrics"),
    ],
)
def test_bad_tables_and_options_are_explained(change, options, message):
    with pytest.raises(BikeforgeError, match=message):
        m.report(change(table(9, 0)), table(9, 1), **options)


def test_the_command_prints_json_keyed_by_metric(tmp_path):
    (tmp_path / "g.csv").write_text("My designs\n\nx;y\n0,0;0\n3;5,0\n")
    np.save(tmp_path / "d.npy", [[0, 1], [-9, 9]])
    printed = json.loads(run(tmp_path / "g.csv", "--data", tmp_path / "d.npy", "--json").stdout)
    assert printed["nearest_datapoint"] == 3
    assert printed["settings"]["rows"] == 2
    assert "objective columns" in printed["skipped"]["hypervolume"]
    assert len(printed["intervals"]["mmd"]) == 2


def test_the_command_compares_and_plots(tmp_path):
    files = [tmp_path / name for name in ("near.csv", "far $_^$.csv", "data.csv")]
    for seed, (file, shift) in enumerate(zip(files, (0, 3, 0), strict=True)):
        table(30, seed, shift)[X + Y].to_csv(file, index=False)
    arguments = (*files[:2], "--data", files[2], "--only", "mmd,prd_f1,dtai,hypervolume")
    goal = ("--objectives", "cost,life", "--maximise", "all")
    printed = json.loads(run(*arguments, *goal, "--json", "--plot", tmp_path / "p.svg").stdout)
    near, far = printed.values()
    assert near["intervals"]["mmd"][1] < far["intervals"]["mmd"][0]
    assert near["settings"] == far["settings"]
    assert "higher is better" in (tmp_path / "p.svg").read_text()
    text = run(*arguments).stdout
    assert "near [95% interval]" in text
    assert "dtai: needs objective columns" in text


def test_the_command_reports_bad_input_without_a_trace(tmp_path):
    result = run(tmp_path / "absent.csv")
    assert (result.exit_code, "does not exist" in result.output) == (1, True)
    assert "not numbers" in run("g.csv", "--target", "high").output


def test_the_command_on_bikes_gives_the_benchmarks_similarity(shared):
    submissions = shared / "reference/scores/submissions"
    expected = pd.read_csv(submissions / "expected.csv", index_col=0).mmd_float64_after_decoding
    data = ("--data", "test", "--sources", shared / "sources")
    printed = run(submissions / "uncond0_CTGAN.parquet", *data, "--only", "mmd", "--json").stdout
    assert json.loads(printed)["mmd"] == approx(expected["uncond0_CTGAN"], abs=1e-5)
