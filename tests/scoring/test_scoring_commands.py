import io
import json
from dataclasses import replace

import lxml.html
import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

from bikeforge.cli.main import main
from bikeforge.models.store import model_digest
from bikeforge.schemas.tables import reading as tables
from bikeforge.scoring import Benchmark, Conditions, score
from bikeforge.scoring.corrected.criteria import CRITERION_NAMES
from bikeforge.scoring.corrected.results import STANDINGS_FILE


def run(*arguments, fails=False):
    result = CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)
    assert bool(result.exit_code) == fails, result.output
    return result.stderr if fails else result.stdout


def test_evaluate_keeps_ids_and_takes_a_condition(tmp_path, bikes, evaluator):
    designs = bikes(3).set_axis([7, 8, 20])
    designs.to_csv(tmp_path / "in.csv", sep=";", decimal=",")
    options = ["--rider", "420,530,650,540,310,350", "--use-case", "mtb", "--prompt", "red"]
    printed = pd.read_csv(io.StringIO(run("evaluate", tmp_path / "in.csv", *options)))
    expected = evaluator(designs, Conditions([420, 530, 650, 540, 310, 350], "mtb", prompt="red"))
    assert printed.columns[:28].tolist() == ["id", *CRITERION_NAMES, "valid", "meets_constraints"]
    assert printed["id"].tolist() == [7, 8, 20]
    np.testing.assert_allclose(printed[list(CRITERION_NAMES)], expected.values, rtol=1e-5)
    assert "overwritten" in run(
        "evaluate", tmp_path / "in.csv", "--to", tmp_path / "in.csv", fails=True
    )


def test_exported_conditions_are_the_ones_evaluated(tmp_path, bikes, sources, monkeypatch):
    monkeypatch.setattr(tables, "CHUNK_ROWS", 4)
    table, designs, out = tmp_path / "conditions.csv", tmp_path / "in.csv", tmp_path / "out.parquet"
    run("conditions", "--protocol", "unconditional", "--to", table, "--sources", sources)
    benchmark = Benchmark(sources)
    for rows, labels in ((bikes(10), range(10)), (bikes(3).assign(condition=[9, 2, 2]), [9, 2, 2])):
        rows.to_csv(designs)
        run("evaluate", designs, "--conditions", table, "--to", out)
        expected = benchmark.evaluator(rows, benchmark.conditions("unconditional")[list(labels)])
        written = pd.read_parquet(out)[list(CRITERION_NAMES)]
        np.testing.assert_allclose(written, expected.values, rtol=1e-4, atol=1e-4)
    for count, cause in ((3, "10 conditions for 3 designs"), (11, "more designs")):
        bikes(count).to_csv(designs)
        assert cause in run("evaluate", designs, "--conditions", table, "--to", out, fails=True)


def test_score_prints_json_and_writes_a_scorecard(tmp_path, bikes, sources, evaluator):
    file, page = tmp_path / "<b>&mine.csv", tmp_path / "card.html"
    bikes(20).to_csv(file)
    options = ["--case", 1, "--sources", sources]
    result = json.loads(run("score", file, *options, "--json", "--html", page))
    assert result["optimality"] == pytest.approx(score(file, case=1, sources=sources).optimality)
    assert result["models"] == evaluator.models
    assert len(result["violation_rates"]) == 15

    html = lxml.html.parse(page)
    assert html.findtext(".//h1") == file.name
    assert html.findtext(".//strong") == f"{result['validity']:.2%}"
    assert len(html.findall(".//figure")) == 6
    assert all(source.startswith("data:") for source in html.xpath("//@src"))


def test_only_like_scores_are_ranked_among_the_baselines(bikes, sources):
    scores = score(bikes(3), case=0, sources=sources)
    stored = json.loads(STANDINGS_FILE.read_bytes())
    assert "other models" in replace(scores, models={}).ranking("mine")["verdict"]
    alike = replace(scores, models=stored["models"], targets=stored["targets"])
    assert "number of designs" in alike.ranking("mine")["verdict"]
    ranking = replace(alike, designs=1000, optimality=1.0).ranking("mine")
    assert ranking["verdict"].startswith("Number 1 of")
    assert {row["protocol"] for row in ranking["rows"]} == {"unconditional"}


def test_score_explains_a_wrong_row_count_before_it_needs_sources(tmp_path, bikes):
    bikes(3).to_csv(tmp_path / "few.csv")
    message = run("score", tmp_path / "few.csv", "--sources", tmp_path / "absent", fails=True)
    assert "3 designs" in message


def test_score_judges_a_dataset_by_its_own_models(shared, sources):
    dataset = shared / "format-1"
    result = json.loads(run("score", dataset, "--sources", sources, "--json"))
    assert (result["designs"], result["complete"], result["buildable"]) == (40, False, 1)
    assert result["models"]["structure"] == model_digest(dataset / "models/structure")
    assert result["rules"] == "corrected"
    only = ["--space", "performance", "--only", "constraint_satisfaction", "--json"]
    measured = json.loads(run("metrics", dataset, *only))["constraint_satisfaction"]
    assert measured == result["meets_constraints"]
    assert "belongs to the dataset" in run(
        "score", dataset, "--html", dataset / "report.html", fails=True
    )


def test_score_takes_a_dataset_that_lacks_some_models(tmp_path, build, sources):
    build(tmp_path / "out", designs=30, shard_size=20, stages="generate")
    result = json.loads(run("score", tmp_path / "out", "--sources", sources, "--json"))
    assert (result["designs"], result["complete"], result["buildable"]) == (30, False, 1)
