import json
import os
import shutil
import subprocess
import sys
from dataclasses import fields
from inspect import signature
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from bikeforge.baselines.leaderboard import Board, BoardSettings, complete_entry
from bikeforge.cli.commands.leaderboard import leaderboard
from bikeforge.models.store import SHIPPED_MODELS
from bikeforge.schemas.errors import BikeforgeError
from bikeforge.scoring import Benchmark

OWN_METHODS = """
import torch

def sturdy(task):
    assert torch.get_num_threads() == 1
    designs = task.training_designs.to_pandas().sample(task.count, random_state=task.seed)
    designs[designs.filter(like="Wall").columns] = 5.0
    return designs

def broken(task):
    return 1 / 0
"""


@pytest.fixture
def board(sources, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", sys.path.copy())
    Path("own.py").write_text(OWN_METHODS)
    usual = dict(out="out", methods="dataset", cases=1, designs=8, sources=str(sources))
    return lambda **settings: Board(BoardSettings(**usual | settings))


def finish(board):
    entries = board.prepare()
    for entry in entries:
        complete_entry(entry)
    return len(entries)


def test_rows_are_means_of_what_score_gives(board, sources):
    both = board(methods="dataset,own.py:sturdy", cases=2, seeds="3,4", budget="1m")
    assert finish(both) == 12
    markdown = both.publish()
    table = pd.read_csv("out/leaderboard.csv")
    assert table[["protocol", "method", "budget_s", "seeds"]].to_numpy().tolist() == [
        [protocol, method, budget_s, "3, 4"]
        for protocol, budget_s in (("conditional", 60), ("unconditional", 6))
        for method in ("dataset", "own.py:sturdy")
    ]
    row, benchmark = (
        json.loads(Path("out/leaderboard.json").read_text())["rows"][-1],
        Benchmark(sources),
    )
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
    assert "The mean of cases 0 to 1" in markdown and "Not finished" not in markdown
    assert Path("out/leaderboard.png").read_bytes().startswith(b"\x89PNG")


def test_only_what_changed_is_outstanding(board, sources, tmp_path):
    def outstanding(**settings):
        return len(board(**settings).outstanding())

    assert (finish(board()), outstanding()) == (2, 0)
    assert outstanding(workers=3) == outstanding(budget=600) == 0
    assert outstanding(case_budget=5) == outstanding(cases=2) == 1
    assert outstanding(seeds="0,1") == outstanding(threads=2) == outstanding(designs=7) == 2

    models, tables = (shutil.copytree(f, tmp_path / f.name) for f in (SHIPPED_MODELS, sources))
    assert outstanding(models=str(models), sources=str(tables)) == 0
    for file in (models / "generator/config.json", tables / "aero_X_train.csv"):
        file.write_text(file.read_text() + "\n")
    assert outstanding(models=str(models)) == outstanding(sources=str(tables)) == 2

    first = board().entries[0]
    made_at = first.designs_file.stat().st_mtime_ns
    assert finish(board(estimate=True)) == 2 and first.designs_file.stat().st_mtime_ns == made_at
    first.designs_file.write_bytes(b"damaged")
    assert (finish(board()), finish(board(redo="dataset")), outstanding()) == (1, 2, 0)

    own = dict(methods="own.py:sturdy", protocol="conditional")
    assert (finish(board(**own)), outstanding(**own)) == (1, 0)
    Path("own.py").write_text(OWN_METHODS.replace("5.0", "6.0"))
    assert outstanding(**own) == 1


def test_a_row_with_a_run_missing_is_left_out(board):
    finish(board(protocol="unconditional"))
    markdown = board(protocol="unconditional", cases=2).publish()
    assert markdown == "Not finished:\n\n- dataset, case 1, seed 0\n"


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        (dict(methods="dataset,vae"), "no method 'vae'"),
        (dict(methods=""), "no method ''"),
        (dict(methods="own.py:absent"), "no function 'absent'"),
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


def test_the_sources_default_to_the_environment(board, sources, monkeypatch):
    monkeypatch.setenv("BIKEFORGE_SOURCES", str(sources))
    settings = BoardSettings("out", methods="dataset")
    assert {entry.sources for entry in Board(settings).entries} == {str(sources)}


def test_the_command_and_the_flow_take_the_same_settings():
    from bikeforge.flows.leaderboard import leaderboard as flow

    names = {field.name for field in fields(BoardSettings)}
    assert (
        names
        == {option.name for option in leaderboard.params}
        == set(signature(flow.fn).parameters)
    )


def test_a_failed_method_is_named_and_the_others_finish(board, sources, tmp_path):
    methods = "own.py:broken,own.py:sturdy"
    inherited = {k: v for k, v in os.environ.items() if not k.startswith("PREFECT_")}
    options = f"--methods={methods} --protocol=conditional --designs=8 --workers=1".split()
    result = subprocess.run(
        [Path(sys.executable).with_name("bikeforge"), "leaderboard", "out", *options],
        env=inherited | {"PREFECT_HOME": str(tmp_path), "BIKEFORGE_SOURCES": str(sources)},
        capture_output=True,
        text=True,
        timeout=600,
    )
    assert result.returncode == 1, result.stdout + result.stderr
    assert "own.py:broken, conditional, seed 0: ZeroDivisionError" in result.stderr
    assert pd.read_csv("out/leaderboard.csv")["method"].tolist() == ["own.py:sturdy"]
    (failed,) = board(methods=methods, protocol="conditional").outstanding()
    assert "1 / 0" in (failed.folder / "failure.txt").read_text()
