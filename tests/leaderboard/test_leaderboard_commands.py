"""The commands on the leaderboard's designs, and between the two sets of rules."""

import json

import lxml.html
import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

from bikeforge.cli.main import main
from bikeforge.schemas.design_files import other_columns, read_design_chunks, read_designs
from bikeforge.schemas.revised import COLUMNS, MIXED_COLUMNS
from bikeforge.scoring import score


@pytest.fixture
def run(tmp_path, monkeypatch, shared, real):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("BIKEFORGE_SOURCES", str(shared / "sources"))
    real[:12].reset_index(drop=True).assign(maker="me").to_csv("theirs.csv", index=False)

    def run(command, fails=False):
        result = CliRunner().invoke(main, command.split(), catch_exceptions=False)
        assert bool(result.exit_code) == fails, result.output
        return result

    return run


def test_a_submission_meets_the_exported_conditions_in_blocks(run, reference):
    assert "leaderboard rules" in run("conditions --rules leaderboard --to conditions.csv").stderr
    designs = reference / "submission_gpt5_conditional_designs.parquet"
    result = run(f"evaluate {designs} --conditions conditions.csv --to criteria.parquet")
    assert "leaderboard rules" in result.stderr
    ours = pd.read_parquet("criteria.parquet").drop(columns=["id", "valid"])
    stored = pd.read_parquet(reference / "submission_gpt5_conditional_criteria.parquet")
    for name in ("Knee Angle Error (deg.)", "Cosine Distance To Embedding"):
        np.testing.assert_allclose(ours[name], stored[name], rtol=1e-3, atol=0.01)


def test_columns_choose_the_rules_and_every_result_names_them(run):
    scores = json.loads(run("score theirs.csv --partial --json --to a.csv --html a.html").stdout)
    table, page = pd.read_csv("a.csv").iloc[0], lxml.html.parse("a.html")
    assert scores["rules"] == table["rules"] == "leaderboard" and len(scores["sub_scores"]) == 100
    assert table["constraint_violation"] == pytest.approx(scores["constraint_violation"])
    text = page.getroot().text_content()
    assert "leaderboard rules" in text and "Guided diffusion" in text and "Not ranked" in text
    assert "bike_bench_test.csv" in scores["null_reason"] and "bike_bench_test.csv" not in text
    assert "corrected rules only" in run("score theirs.csv --case 1", fails=True).stderr


def test_a_whole_submission_is_ranked_among_the_published(benchmark, reference):
    scores = benchmark.score(reference / "submission_gpt5_conditional_designs.parquet")
    ranking = scores.ranking("mine")
    assert ranking["verdict"] == "Number 10 of 11 by design quality."
    assert [row["method"] for row in ranking["rows"][8:10]] == ["GPT-5", "mine"]


def test_explicit_rules_convert_and_name_what_is_lost(run, shared, caplog):
    assert "'Down tube type' is dropped" in run("convert theirs.csv --to ours.csv").stderr
    assert pd.read_csv("ours.csv").shape == (12, 71)
    options = {"partial": True, "sources": shared / "sources"}
    converted = score(pd.read_csv("theirs.csv"), rules="corrected", **options)
    assert "'Down tube type' is dropped" in caplog.text
    assert converted.rules == "corrected"
    assert converted.similarity == pytest.approx(score("ours.csv", **options).similarity)
    assert "Mass (kg)" in run("evaluate ours.csv --rules leaderboard").stdout


def test_convert_writes_what_the_leaderboard_takes(run, real):
    run("convert theirs.csv --rules leaderboard --mixed --to mixed.csv")
    assert tuple(pd.read_csv("mixed.csv")) == ("maker", *MIXED_COLUMNS)
    assert "left out: maker" in run("convert mixed.csv --rules leaderboard --to entry.csv").stderr
    entry = pd.read_csv("entry.csv")
    assert tuple(entry) == COLUMNS
    np.testing.assert_allclose(entry, real[:12].astype(float), rtol=1e-6)
    entry.assign(condition=3).to_csv("gaps.csv")
    assert "exactly 100" in run("convert gaps.csv --rules leaderboard --to x.csv", True).stderr


def test_their_designs_are_read_drawn_and_measured(run, real, tmp_path):
    ((piece, _),) = read_design_chunks("theirs.csv")
    assert other_columns(piece).column_names == ["maker"]
    np.testing.assert_allclose(read_designs("theirs.csv")["Seat tube diameter"], real["std"][:12])
    run("render theirs.csv --to pictures --format svg")
    assert len(list(tmp_path.glob("pictures/*.svg"))) == 12
    run("convert theirs.csv --to ours.csv")
    run("metrics theirs.csv --data ours.csv --only nearest_datapoint --to metrics.csv")
    assert pd.read_csv("metrics.csv")["theirs"].tolist() == pytest.approx([0], abs=1e-5)
