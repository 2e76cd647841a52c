import json
import re
import sys

import numpy as np
import pandas as pd
import pytest
import torch
from click.testing import CliRunner

from bikeforge import scoring
from bikeforge.baselines import CATALOGUE, run_baseline
from bikeforge.baselines.assignment import seconds
from bikeforge.cli.commands.baseline import baseline
from bikeforge.cli.main import main
from bikeforge.schemas.encoding import to_one_hot
from bikeforge.schemas.errors import BikeforgeError
from bikeforge.schemas.sources import real_designs
from bikeforge.scoring import leaderboard

OWN_METHOD = "def mine(task):\n    return task.training_designs.take([1] * task.count)\n"


def first_design(task):
    return task.training_designs.take([0] * task.count)


def bikeforge(*arguments, code=0):
    result = CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == code, result.output
    return result


@pytest.fixture
def benchmark(sources):
    return scoring.Benchmark(sources)


@pytest.mark.parametrize("name", CATALOGUE)
def test_every_name_loads_and_is_in_the_help(name):
    assert callable(CATALOGUE[name].load())
    assert name in re.findall(r"[\w-]+", baseline.help)


@pytest.mark.parametrize(
    ("budget", "expected_s"), [(90, 90), ("90s", 90), ("10m", 600), (" 1.5H ", 5400), (0.25, 0.25)]
)
def test_budgets(budget, expected_s):
    assert seconds(budget) == expected_s


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["oa-vea"], "Did you mean oa-vae"),
        (["absent.py:mine"], "does not exist"),
        (["no_such_module:mine"], "Cannot import no_such_module"),
        (["json:absent"], "json has no function 'absent'"),
        (["json:__name__"], "must be a function of one Task"),
        (["os:getcwd"], "must be a function of one Task"),
        (["llm"], "no default endpoint"),
        *((["dataset", f"--budget={bad}"], "A budget is") for bad in (0, -1, "nan", "ten", "9d")),
        (["nsga2", "--rules=leaderboard"], "only under the corrected rules"),
        (["dataset", "--rules=leaderboard", "--case=1"], "no cases"),
        (["dataset", "--seed=-1"], "The seed must be"),
        (["dataset", "--case=1", "--designs=1001"], "must be 1 to 1,000"),
        (["dataset", "--case=1", "--protocol=conditional"], "Only the unconditional"),
        (["dataset", "--to=designs.json"], "Cannot write designs.json: use one of"),
        (["dataset", "--to=taken/designs.csv"], "Cannot write taken/designs.csv"),
        (["dataset", "--to=s3://bucket/designs.csv"], "name a local file"),
        (["dataset", "--to=designs.npy", "--designs=5"], "no condition column"),
    ],
)
def test_bad_input_is_refused_before_any_work(arguments, message, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("BIKEFORGE_LLM_URL", raising=False)
    monkeypatch.setattr(scoring, "Benchmark", lambda *_: pytest.fail("work began"))
    (tmp_path / "taken").touch()
    assert message in bikeforge("baseline", "--to=designs.csv", *arguments, code=1).output
    assert [path.name for path in tmp_path.iterdir()] == ["taken"]


@pytest.mark.parametrize(
    ("name", "file", "options", "protocol", "conditions"),
    [
        ("own_method.py:mine", "a.csv", [], "conditional", [0, 1]),
        ("own_method:mine", "b.parquet", ["--cases=2"], "unconditional", [0, 0, 1, 1]),
        ("dataset", "new/c.xlsx", ["--case=7"], "unconditional", [7, 7]),
    ],
)
def test_the_file_goes_into_score(
    name, file, options, protocol, conditions, sources, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", sys.path.copy())
    monkeypatch.setenv("BIKEFORGE_SOURCES", str(sources))
    (tmp_path / "own_method.py").write_text(OWN_METHOD)
    said = bikeforge("baseline", name, "--to", file, "--designs=2", *options).stderr
    scores = json.loads(bikeforge(*said.splitlines()[-1].split()[1:], "--json").stdout)
    assert (scores["protocol"], scores["designs"]) == (protocol, len(conditions))
    assert scoring.score(file, protocol, sources=sources).rows.conditions.tolist() == conditions
    assert not list(tmp_path.rglob("*.workspace"))


def test_a_task_holds_its_own_case_a_share_of_the_budget_and_no_test_design(benchmark):
    tasks = []
    run_baseline(
        lambda task: tasks.append(task) or first_design(task),
        cases=[4, 2],
        budget="1m",
        seed=5,
        benchmark=benchmark,
    )
    for given, case in zip(tasks, [2, 4], strict=True):
        assert (given.count, given.budget_s, given.seed) == (1000, 30, 5)
        assert given.training_designs == real_designs(benchmark.sources, "train")
        for conditions in (given.conditions, given.training_conditions(50)):
            assert np.array_equal(conditions.to_matrix(), benchmark.conditions()[case].to_matrix())


def test_training_conditions_are_drawn_afresh(benchmark):
    def trains(task):
        first, second = (task.training_conditions(30).to_matrix() for _ in range(2))
        assert not np.array_equal(first, second)
        return first_design(task)

    assert len(run_baseline(trains, designs=2, benchmark=benchmark).designs) == 2


def test_a_submission_for_the_leaderboard_keeps_its_blends(shared, tmp_path):
    benchmark, tasks = leaderboard.Benchmark(shared / "sources"), []
    blend = benchmark.designs("train")[:50].mean(0)

    def blends(task):
        tasks.append(task)
        return np.tile(blend, (task.count, 1))

    run_baseline(blends, rules="leaderboard", to=tmp_path / "entry.csv", benchmark=benchmark)
    (task,), written = tasks, pd.read_csv(tmp_path / "entry.csv")
    theirs = pd.read_csv(shared / "sources/revised/bike_bench.csv", index_col=0)
    assert list(written) == list(theirs) and len(written) == 10_000
    assert np.allclose(written, blend)
    assert task.training_designs.shape == (len(theirs), 64) and task.rules == "leaderboard"
    assert task.conditions.use_cases[[0, 99, 100, 299, 300]].tolist() == [0, 0, 1, 2, 0]
    assert task.evaluator(task.training_designs[:3]).values.shape == (3, 50)
    with pytest.raises(BikeforgeError, match="not that of the corrected rules"):
        run_baseline(blends, benchmark=benchmark)


def test_the_file_never_replaces_an_input(sources, tmp_path):
    (method := tmp_path / "mine.py").write_text(OWN_METHOD)
    (link := tmp_path / "link.csv").symlink_to(method)
    for file in (link, sources / "bike_bench_mixed_modality.csv"):
        with pytest.raises(BikeforgeError, match="is an input"):
            run_baseline(f"{method}:mine", to=file, sources=sources)


def test_a_relaxed_tensor_is_decoded_and_a_full_set_may_be_npy(benchmark, tmp_path):
    one_hot = to_one_hot(real_designs(benchmark.sources, "train"))[[0] * 10_000]
    relaxed = torch.tensor(one_hot + 1e-3, requires_grad=True)
    run = run_baseline(lambda task: relaxed, to=tmp_path / "all.npy", benchmark=benchmark)
    assert run.designs["condition"].to_pylist() == list(range(10_000))
    saved = np.load(tmp_path / "all.npy")
    assert np.allclose(saved, one_hot, atol=2e-3) and set(saved[:, -3:].flat) == {0, 1}


@pytest.mark.parametrize(
    ("returned", "message"),
    [
        (None, "returned nothing"),
        (np.zeros((2, 90)), "returned 2 designs, not 3"),
        (np.full((3, 90), np.nan), "cannot be read. Row 1"),
        (pd.DataFrame({"speed": [1, 2, 3]}), "cannot be read. No column"),
    ],
)
def test_a_bad_result_leaves_the_old_file(returned, message, benchmark, tmp_path):
    file = tmp_path / "designs.csv"
    file.write_text("old")
    with pytest.raises(BikeforgeError, match=message):
        run_baseline(lambda task: returned, designs=3, to=file, benchmark=benchmark)
    assert file.read_text() == "old"


def test_a_workspace_lasts_for_the_same_settings_only(benchmark, tmp_path):
    found = []

    def resumes(task):
        found.append((task.workspace / "state").exists())
        (task.workspace / "state").touch()
        return first_design(task)

    for settings in ({}, {"budget": 5}, {"seed": 1}, {"cases": [0]}):
        run_baseline(resumes, designs=2, to=tmp_path / "d.csv", benchmark=benchmark, **settings)
    assert found == [False, True, False, False]
