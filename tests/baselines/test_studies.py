"""The studies of the design-metrics paper: problems, models, tables and the output folder."""

import json
import shutil
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
import torch
from click.testing import CliRunner
from pytest import approx

from bikeforge.baselines.studies import STUDIES, StudyResult, frames, plane, run_studies, running
from bikeforge.baselines.studies.catalogue import Row, Study
from bikeforge.baselines.studies.training import generate
from bikeforge.cli.commands.study import study
from bikeforge.cli.main import main
from bikeforge.models.surrogates.frames import FRAME_INPUTS, design_to_frame
from bikeforge.schemas.encoding import DESIGN_SCHEMA, to_one_hot
from bikeforge.schemas.errors import BikeforgeError
from bikeforge.schemas.sources.columns import FRAME_MATERIALS, STRUCTURE_FIELDS
from bikeforge.scoring import metrics

QUICK = dict(only="constraints", seeds=1, steps=3)


@pytest.fixture(autouse=True)
def small_data(monkeypatch):
    monkeypatch.setattr(plane, "DATA_ROWS", 400)
    monkeypatch.setattr("bikeforge.baselines.studies.training.DESIGNS", 200)


@pytest.fixture
def no_pictures(monkeypatch):
    monkeypatch.setattr(running, "picture", lambda *_: SimpleNamespace(savefig=Path.touch))


def as_frames(designs):
    return to_one_hot(designs) @ design_to_frame().numpy()


@pytest.fixture
def made_up_sources(monkeypatch, tmp_path, training_designs):
    """Generated frames, with invented results that worsen as the down tube's wall thins."""
    table = pd.DataFrame(as_frames(training_designs)[:200], columns=FRAME_INPUTS)
    table["Material"] = table[list(FRAME_MATERIALS)].idxmax(axis=1)
    table["split"] = np.resize(["train", "train", "train", "test"], len(table))
    for field in STRUCTURE_FIELDS:
        table[field.name] = (500 * table["DT Thickness"]) ** (1 if "Safety" in field.name else -1)
    prepared = SimpleNamespace(tables={"frame_structure": pa.Table.from_pandas(table)})
    monkeypatch.setattr(frames, "prepare_sources", lambda _: prepared)
    monkeypatch.setattr(frames, "source_folder", lambda _: tmp_path)
    return tmp_path


def test_problem_functions_match_the_authors(shared):
    case = json.loads((shared / "reference/metrics/cases.json").read_text())["problem_functions"]
    points = np.array(case["x"])
    assert plane.kno1(points) == approx(np.array(case["kno1"]), rel=1e-8)
    assert plane.kno1(torch.tensor(points)).numpy() == approx(np.array(case["kno1"]), rel=1e-8)
    assert plane.condition(points) == approx(case["condition"], rel=1e-8)
    assert (plane.ring_constraints(points) <= 0).all(1).tolist() == case["rings_valid"]


def test_the_front_is_an_arc_that_nothing_lies_beyond():
    front = plane.kno1_front()
    assert np.linalg.norm(front, axis=1) == approx(0.986, abs=1e-3)
    assert np.degrees(np.arctan2(*front[[0, -1]].T)) == approx([68.8, 21.2], abs=0.1)
    anywhere = plane.kno1(np.random.default_rng(0).uniform(-2, 2, (20_000, 2)))
    assert np.linalg.norm(anywhere, axis=1).max() <= np.linalg.norm(front[0]) + 1e-5


def test_six_modes_are_even_and_as_wide_as_stated():
    points = plane.six_modes(30_000, np.random.default_rng(0)) @ [1, 1j]
    offsets = np.abs(points[:, None] - 1.3 * np.exp(1j * np.pi / 3 * np.arange(6)))
    assert np.bincount(offsets.argmin(1)) / len(points) == approx(1 / 6, abs=0.01)
    assert np.sqrt((offsets.min(1) ** 2).mean()) == approx(0.22, abs=0.005)


def test_rings_are_filled_evenly_and_invalid_points_stay_in_the_unit_box():
    random = np.random.default_rng(0)
    radii = np.linalg.norm(plane.rings(20_000, random), axis=1)
    shares = np.histogram(radii, [0, 0.25, 0.5, 0.75])[0] / len(radii)
    assert shares == approx([1 / 6, 0, 5 / 6], abs=0.01)
    invalid = plane.rings(2000, random, valid=False)
    assert np.abs(invalid).max() <= 1 and (plane.ring_constraints(invalid).max(1) > 0).all()


def test_the_papers_winners_follow_from_its_figures():
    for it in STUDIES.values():
        for row in (row for row in it.rows if row.published):
            best = it.compared[(np.argmax if row.better == "higher" else np.argmin)(row.published)]
            assert (row.winners == (best,)) == (row.metric != "generational_distance"), row


def test_a_table_counts_the_seeds_that_rank_as_the_paper_does():
    rows = (Row("mmd", ("A",), (0.1, 0.2)), Row("mmd", ("A",), (0.2, 0.1), "far", reversed=True))
    values = {"A": [1.0, 2.0, 3.0], "B": [2.0, 3.0, 3.0], "C": [0.0] * 3, "Unseen data": [0.0] * 3}
    scores = pd.DataFrame({(row.label, it): values[it] for row in rows for it in values}).T
    lines = StudyResult(Study("T", "", ("A", "B"), rows, ("C",)), 9, scores).markdown().splitlines()
    assert lines[4].startswith("| mmd ↓ | 2.00 ± 1.00 | 2.67 ± 0.58 |")
    assert lines[4].endswith("| 0.100, 0.200 | A | 2 of 3 |")  # the third is a tie
    assert lines[5].startswith("| mmd (far) ↑ |") and lines[5].endswith("| 0 of 3 |")


def test_designs_depend_on_the_seed_alone():
    problem, before = plane.modes_problem(), torch.get_rng_state()
    first, again, other = (generate(problem, "MO-PaDGAN", 4, seed) for seed in (0, 0, 1))
    assert np.array_equal(first, again) and not np.allclose(first, other)
    assert torch.equal(torch.get_rng_state(), before)


@pytest.mark.parametrize("model", ["MO-PaDGAN", "DTAI-GAN"])
def test_guided_gans_follow_their_own_quality(model):
    problem = plane.modes_problem()
    rightwards, upwards = (lambda x: x[:, :1].sigmoid()), (lambda x: x[:, 1].sigmoid())
    guide = replace(problem.guide, merits=rightwards, achievement=upwards)
    centre = generate(replace(problem, guide=guide, batch_rows=32), model, 60, 0).mean(0)
    assert centre.argmax() == (model == "DTAI-GAN") and centre.max() > 1


def test_a_conditional_model_gives_the_condition_asked_for():
    problem = plane.conditional_problem()

    def error(model):
        actual = plane.condition(generate(problem, model, 250, 0))
        return metrics.conditioning_adherence(actual, 0.3).mean()

    assert error("cVAE") < error("VAE") / 3


def test_rows_become_true_frames_and_keep_their_gradients(training_designs):
    true = torch.from_numpy(as_frames(training_designs))
    data = frames.with_log_walls(true)
    bounds = data.amin(0), data.amax(0)
    assert frames.nearest_frames(data, *bounds).numpy() == approx(true.numpy())
    wild = 50 * torch.randn(20, 39, generator=torch.Generator().manual_seed(0), dtype=true.dtype)
    nearest = frames.nearest_frames(wild.requires_grad_(), *bounds)
    assert ((true.amin(0) - 1e-12 <= nearest) & (nearest <= true.amax(0) + 1e-12)).all()
    assert set(nearest[:, :5].flatten().tolist()) == {0, 1} and (nearest[:, :3].sum(1) == 1).all()
    assert (torch.autograd.grad(nearest.sum(), wild)[0] > 0).all()


def test_geometry_is_judged_from_the_frame_alone(road_bike):
    faults = [{}, {"Wall thickness Seat stay": 7.1}, {"Head tube upper extension2": 5.0}]
    designs = pa.Table.from_pylist([road_bike | fault for fault in faults], DESIGN_SCHEMA)
    assert frames.has_sound_geometry(as_frames(designs)).tolist() == [True, False, False]


def test_frame_guides_prefer_what_the_labels_prefer(made_up_sources):
    problem = frames.frames_problem(made_up_sources)
    wall = problem.data["DT Thickness"].to_numpy()
    thick = 500 * np.quantile(wall, 0.75)
    assert problem.options["target"] == approx([1 / thick] * 4 + [thick] * 2, rel=1e-2)
    designs = torch.from_numpy(problem.designs)
    for quality in (*problem.guide.merits(designs).T, problem.guide.achievement(designs)):
        assert np.corrcoef(quality, np.log(wall))[0, 1] > 0.8


def test_every_study_gives_every_figure(tmp_path, made_up_sources, monkeypatch):
    monkeypatch.setenv("BIKEFORGE_SOURCES", str(made_up_sources))
    results = run_studies(tmp_path / "out", seeds=1, steps=3)
    for name, it in STUDIES.items():
        table = pd.read_csv(tmp_path / f"out/{name}.csv")
        assert len(table) == len(it.rows) * (len(it.models) + 1)
        assert table["mean"].tolist() == approx(results[name].scores[0].tolist())
        assert (tmp_path / f"out/{name}.png").read_bytes().startswith(b"\x89PNG")
    # A perfect model of six modes lies sqrt(2) standard deviations from their centre.
    assert results["diversity"].scores[0]["distance_to_centroid", "Unseen data"] == approx(
        2**0.5, abs=0.03
    )
    assert results["constraints"].scores[0]["constraint_satisfaction", "Unseen data"] == 1


def test_an_interrupted_study_resumes_to_the_same_tables(tmp_path, monkeypatch, no_pictures):
    trained = []

    def stop_at_third(problem, model, steps, seed):
        trained.append((model, seed))
        if len(trained) == 3:
            raise KeyboardInterrupt
        return generate(problem, model, steps, seed)

    options = QUICK | {"seeds": 2}
    whole = run_studies(tmp_path / "whole", **options)["constraints"]
    monkeypatch.setattr(running, "generate", stop_at_third)
    with pytest.raises(KeyboardInterrupt):
        run_studies(tmp_path / "resumed", **options)
    next((tmp_path / "resumed/runs").glob("rings-vae-1-*")).write_text('{"designs": [[0.')
    resumed = run_studies(tmp_path / "resumed", **options)["constraints"]
    assert trained[3:] == [("VAE", 1), ("GAN", 0), ("GAN", 1)]
    assert resumed.scores.equals(whole.scores)
    run_studies(tmp_path / "resumed", **QUICK | {"steps": 4})
    assert trained[6:] == [("VAE", 0), ("GAN", 0)]


def test_users_files_are_never_replaced(tmp_path, no_pictures):
    out = tmp_path / "out"
    out.mkdir()
    (out / "notes.txt").write_text("mine")
    run_studies(out, **QUICK)
    assert (out / "notes.txt").read_text() == "mine"
    edited = (out / "constraints.md").read_text(encoding="utf-8") + "My remark."
    (out / "constraints.md").write_text(edited, encoding="utf-8")
    with pytest.raises(BikeforgeError, match=r"constraints\.md was not written by bikeforge"):
        run_studies(out, **QUICK)
    assert (out / "constraints.md").read_text(encoding="utf-8") == edited
    shutil.rmtree(out / "runs")
    with pytest.raises(BikeforgeError, match="Move it"):
        run_studies(out, **QUICK)
    assert not (out / "runs").exists()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (dict(only=["table9"]), "Choose studies from similarity"),
        (dict(only=[]), "Choose studies"),
        (dict(seeds=0), "seeds must be a whole number"),
        (dict(steps=2.5), "steps must be a whole number"),
        (dict(sources="no such folder"), "Sources must be"),
    ],
)
def test_bad_input_is_refused_before_any_work(tmp_path, options, message):
    with pytest.raises(BikeforgeError, match=message):
        run_studies(tmp_path / "out", **options)
    assert not (tmp_path / "out").exists()


def test_the_command_prints_its_tables_and_needs_no_sources_in_the_plane(tmp_path, no_pictures):
    options = ["--only", " Constraints,", "--seeds", "1", "--steps", "3", "--sources", "nowhere"]
    result = CliRunner().invoke(main, ["study", str(tmp_path), *options])
    assert result.exit_code == 0, result.output
    assert result.stdout.strip() in (tmp_path / "constraints.md").read_text(encoding="utf-8")
    assert result.stdout.startswith("### Table 4")
    assert {it.name: it.default for it in study.params}["only"].split(",") == list(STUDIES)
