import json
import os
import shutil
import subprocess
import sys
from contextlib import nullcontext
from dataclasses import fields
from inspect import signature
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

from bikeforge.baselines import CATALOGUE
from bikeforge.baselines.leaderboard import BoardSettings, run_board
from bikeforge.baselines.leaderboard.board import Board
from bikeforge.cli.commands.leaderboard import leaderboard
from bikeforge.models.store import SHIPPED_MODELS
from bikeforge.pipeline.running.loop import InProcess
from bikeforge.schemas.encoding import to_one_hot
from bikeforge.schemas.errors import BikeforgeError
from bikeforge.schemas.revised import to_revised
from bikeforge.scoring import Benchmark

OWN_METHODS = """
import os, torch

def sturdy(task):
    designs = task.training_designs.to_pandas().sample(task.count, random_state=task.seed)
    designs[designs.filter(like="Wall").columns] = 5.0
    return designs

def threaded(task):
    assert torch.get_num_threads() == int(os.environ["OPENBLAS_NUM_THREADS"]) == 2
    return sturdy(task)

def broken(task):
    return 1 / 0
"""


@pytest.fixture
def board(sources, tmp_path, monkeypatch):
    """Runs a leaderboard in this process, and gives the lines that it said."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", sys.path.copy())
    Path("own.py").write_text(OWN_METHODS)
    usual = dict(out="out", methods="dataset", cases=1, designs=8, sources=str(sources))

    def run(**settings):
        said = []
        run_board(
            BoardSettings(**usual | settings), said.append, lambda _: nullcontext(InProcess())
        )
        return said

    return run


@pytest.fixture
def no_plot(monkeypatch):
    blank = SimpleNamespace(savefig=lambda file, dpi: file.touch())
    monkeypatch.setattr("bikeforge.baselines.leaderboard.plot.standings_figure", lambda _: blank)


def rows():
    return json.loads(Path("out/leaderboard.json").read_text())["rows"]


def test_rows_are_means_of_what_score_gives(board, sources):
    opening, *lines, markdown = board(
        methods="dataset,own.py:sturdy", cases=2, seeds="3,4", budget="1m"
    )
    assert opening.startswith("12 of 12 runs to do, 1 at a time") and "4.8 minutes" in opening
    assert len(lines) == 12 and lines[-1].startswith("[12/12] own.py:sturdy, case 1, seed 4: valid")
    table = pd.read_csv("out/leaderboard.csv")
    assert table[["protocol", "method", "budget_s", "seeds"]].to_numpy().tolist() == [
        [protocol, method, budget_s, "3, 4"]
        for protocol, budget_s in (("conditional", 60), ("unconditional", 6))
        for method in ("dataset", "own.py:sturdy")
    ]
    row, benchmark = rows()[-1], Benchmark(sources)
    submissions = (
        pd.concat(pd.read_parquet(f"out/{r}/designs.parquet") for r in row["runs"] if seed in r)
        for seed in ("seed-3", "seed-4")
    )
    scores = [benchmark.score(designs, "unconditional") for designs in submissions]
    for name in ("validity", "optimality", "similarity", "buildable"):
        values = [getattr(score, name) for score in scores]
        assert [row[name], row[f"{name}_sd"]] == pytest.approx(
            [np.mean(values), np.std(values, ddof=1)]
        )
    assert row["validity"] > 0 and f"| your own | {row['validity']:.1%} ± " in markdown
    assert f"{row['optimality']:.4f} $\\pm$ " in Path("out/leaderboard.tex").read_text()
    assert set(table["rules"]) == {"corrected"} and "The corrected rules." in markdown
    assert "The mean of cases 0 to 1" in markdown and "Not finished" not in markdown
    assert Path("out/leaderboard.png").read_bytes().startswith(b"\x89PNG")


def test_a_run_is_named_by_all_that_decides_its_designs(sources, tmp_path):
    def folders(**settings):
        usual = dict(out=str(tmp_path), methods="dataset", cases=1, sources=str(sources))
        return {it.folder for it in Board(BoardSettings(**usual | settings), print).entries}

    def new(**settings):
        return len(folders(**settings) - folders())

    assert new(workers=3) == new(budget=600) == 0
    assert new(case_budget=5) == new(cases=2) == 1
    assert new(seeds="0,1") == new(threads=2) == new(designs=7) == 2

    models, tables = (shutil.copytree(f, tmp_path / f.name) for f in (SHIPPED_MODELS, sources))
    assert new(models=str(models), sources=str(tables)) == 0
    for file in (models / "generator/config.json", tables / "aero_X_train.csv"):
        file.write_text(file.read_text() + "\n")
    assert new(models=str(models)) == new(sources=str(tables)) == 2


def test_only_what_is_missing_is_done_again(board, no_plot):
    def done(**settings):
        return sum(line.startswith("[") for line in board(**settings))

    assert (done(), done()) == (2, 0)
    designs = Path("out", rows()[0]["runs"][0], "designs.parquet")
    made_at = designs.stat().st_mtime_ns
    assert done(estimate=True) == 2 and designs.stat().st_mtime_ns == made_at
    kept = {file.name for file in designs.parent.iterdir()}
    assert kept == {"designs.parquet", "run.json", "scores.json", "scores-estimated.json"}
    designs.write_bytes(b"damaged")
    assert (done(), done(redo="dataset"), done()) == (1, 2, 0)

    own = dict(methods="own.py:sturdy", protocol="conditional")
    assert (done(**own), done(**own)) == (1, 0)
    Path("own.py").write_text(OWN_METHODS.replace("5.0", "6.0"))
    assert done(**own) == 1


def test_files_get_the_scores_that_score_gives(board, no_plot, sources, training_designs):
    designs, benchmark = training_designs[:20].to_pandas(), Benchmark(sources)
    designs.assign(condition=range(20)).to_csv("my_designs.csv", index=False)
    designs.assign(condition=[0, 1] * 10).to_parquet("cases.parquet")
    settings = dict(methods="my_designs.csv,cases.parquet", cases=2, seeds="0,1")
    assert "| my\\_designs.csv | your own |" in board(**settings)[-1]
    assert [row["protocol"] for row in rows()] == ["conditional", "unconditional"]
    for row in rows():
        scores = benchmark.score(row["method"], row["protocol"])
        for name in ("validity", "optimality", "similarity", "distinct"):
            assert row[name] == pytest.approx(getattr(scores, name))

    assert board(**settings)[0] == "All 3 runs were already done."
    designs[:5].assign(condition=range(5)).to_csv("my_designs.csv", index=False)
    assert board(**settings)[0].startswith("1 of 3") and rows()[0]["designs"] == 5
    with pytest.raises(BikeforgeError, match="no designs for case 2"):
        board(methods="cases.parquet", cases=3)
    revised = to_revised(to_one_hot(training_designs[:8]))[0]
    np.save("theirs.npy", revised)
    with pytest.raises(BikeforgeError, match="is for the leaderboard rules"):
        board(methods="theirs.npy")


def test_a_row_with_a_run_missing_is_left_out(board, no_plot):
    Path("own.py").write_text(f"{OWN_METHODS}\nshy = lambda t: (broken if t.seed else sturdy)(t)")
    board(protocol="conditional", methods="own.py:shy")
    with pytest.raises(BikeforgeError, match="lacks 1 of 2 runs"):
        board(protocol="conditional", methods="own.py:shy", seeds="0,1")
    page = Path("out/leaderboard.md").read_text()
    assert page == "Not finished:\n\n- own.py:shy, conditional, seed 1\n"
    assert not Path("out/leaderboard.csv").exists()


def test_a_users_file_is_never_replaced(board):
    Path("out").mkdir()
    Path("out/leaderboard.tex").write_text("mine")
    with pytest.raises(BikeforgeError, match="not written by bikeforge"):
        board()
    assert [file.read_text() for file in Path("out").iterdir()] == ["mine"]


def test_the_default_methods_need_no_extra(sources, tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "pymoo", None)
    monkeypatch.setenv("BIKEFORGE_SOURCES", str(sources))
    said = []
    entries = Board(BoardSettings(str(tmp_path)), said.append).entries
    assert {entry.method for entry in entries} == CATALOGUE.keys() - {"llm", "nsga2"}
    assert {entry.sources for entry in entries} == {str(sources)} and "nsga2" in said[0]


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        (dict(methods="dataset,vae"), "no method 'vae'"),
        (dict(methods=""), "no method ''"),
        (dict(methods="own.py:absent"), "no function 'absent'"),
        (dict(methods="absent.parquet"), "absent.parquet"),
        (dict(redo="epo"), "not among --methods"),
        (dict(case_budget="soon"), "A budget is"),
        (dict(cases=11), "--cases must be 1 to 10"),
        (dict(seeds="1,-2"), "--seeds takes"),
        (dict(workers=0), "--workers must be"),
        (dict(protocol="both"), "The protocol is"),
        (dict(device="gpu"), "Unknown device"),
        (dict(out="own.py"), "local folder"),
        (dict(out="s3://bucket/out"), "local folder"),
    ],
)
def test_bad_settings_are_refused(settings, message, board):
    with pytest.raises(BikeforgeError, match=message):
        board(**settings)
    assert not Path("out").exists()


def test_the_command_and_the_flow_take_the_same_settings():
    from bikeforge.flows.leaderboard import leaderboard as flow

    names = {field.name for field in fields(BoardSettings)}
    assert (
        names
        == {option.name for option in leaderboard.params}
        == set(signature(flow.fn).parameters)
    )


def test_a_failed_method_is_named_and_the_others_finish(board, sources, tmp_path):
    methods = "own.py:broken,own.py:threaded"
    inherited = {k: v for k, v in os.environ.items() if not k.startswith("PREFECT_")}
    options = (
        f"--methods={methods} --protocol=conditional --designs=8 --workers=1 --threads=2".split()
    )
    result = subprocess.run(
        [Path(sys.executable).with_name("bikeforge"), "leaderboard", "out", *options],
        env=inherited | {"PREFECT_HOME": str(tmp_path), "BIKEFORGE_SOURCES": str(sources)},
        capture_output=True,
        text=True,
        timeout=600,
    )
    assert result.returncode == 1, result.stdout + result.stderr
    assert "own.py:broken, conditional, seed 0: ZeroDivisionError" in result.stderr
    assert pd.read_csv("out/leaderboard.csv")["method"].tolist() == ["own.py:threaded"]
    (trace,) = Path("out/runs/own-py-broken").glob("*/failure.txt")
    assert "1 / 0" in trace.read_text()
