from functools import partial

import pandas as pd
import pytest
import torch
from click.testing import CliRunner

from bikeforge.cli.main import main
from bikeforge.models import generator, refit, surrogates
from bikeforge.models.generator import Generator
from bikeforge.models.store import SHIPPED_MODELS, model_digest, read_config
from bikeforge.models.surrogates import SURROGATE_NAMES, fit_surrogate
from bikeforge.pipeline import load
from bikeforge.pipeline.verify import verify
from bikeforge.schemas.errors import BikeforgeError
from bikeforge.schemas.sources import prepare_sources


def run(*arguments):
    return CliRunner().invoke(main, ["refit", *map(str, arguments)])


@pytest.mark.parametrize("name", SURROGATE_NAMES)
def test_a_fit_follows_its_seed_alone_and_writes_a_card(name, made_up, tmp_path):
    prepared = prepare_sources(made_up)
    state = torch.get_rng_state()
    digests = []
    for run_name, seed in ("first", 0), ("again", 0), ("other", 1):
        scores = fit_surrogate(name, prepared, tmp_path / run_name, seed, effort=0.05)
        digests.append(model_digest(tmp_path / run_name))
    assert digests[0] == digests[1] != digests[2]
    assert torch.equal(state, torch.get_rng_state())
    assert read_config(tmp_path / "other")["scores"] == scores
    card = (tmp_path / "other" / "README.md").read_text()
    assert all(score in card for score in scores)
    assert "Regenwetter" in card


@pytest.mark.parametrize(
    ("name", "labels"), [("structure", "structure_Y_test.csv"), ("drag", "aero_Y_test.csv")]
)
def test_test_labels_do_not_reach_the_weights(name, labels, made_up, tmp_path):
    fit_surrogate(name, prepare_sources(made_up), tmp_path / "a", effort=0.05)
    (pd.read_csv(made_up / labels, index_col=0) * 2).to_csv(made_up / labels)
    fit_surrogate(name, prepare_sources(made_up), tmp_path / "b", effort=0.05)
    first, second = ((tmp_path / run / "weights.safetensors").read_bytes() for run in "ab")
    assert first == second


def test_the_command_fits_what_is_asked_and_copies_the_rest(made_up, tmp_path):
    models = tmp_path / "models"
    result = run(models, "--sources", made_up, "--only", "Drag, ")
    assert result.exit_code == 0, result.output
    assert read_config(models / "drag")["scores"]["test_r2"] > 0.9
    assert model_digest(models / "drag") != model_digest(SHIPPED_MODELS / "drag")
    assert model_digest(models / "validity") == model_digest(SHIPPED_MODELS / "validity")


def test_the_generator_takes_a_users_table_and_then_needs_no_sources(
    made_up, tmp_path, monkeypatch
):
    given = []

    def fit_generator(designs, seed):
        given.append((len(designs), seed))
        return Generator.load(SHIPPED_MODELS / "generator")

    monkeypatch.setattr(refit, "fit_generator", fit_generator)
    table = made_up / "bike_bench_mixed_modality_test.csv"
    options = ("--only", "generator", "--seed", 3)
    assert run(tmp_path / "a", *options, "--sources", "absent", "--fit-on", table).exit_code == 0
    assert run(tmp_path / "b", *options, "--sources", made_up).exit_code == 0
    assert run(tmp_path / "a", *options, "--sources", made_up).exit_code == 0  # over its own files
    assert given == [(20, 3), (80, 3), (80, 3)]


def test_bad_requests_are_refused_before_any_fit(made_up, tmp_path):
    result = run(tmp_path / "models", "--sources", made_up, "--only", "drag,lift")
    assert result.exit_code == 1
    assert "Choose models from structure, drag" in result.output
    assert not (tmp_path / "models").exists()
    with pytest.raises(BikeforgeError, match="seed"):
        fit_surrogate("drag", prepare_sources(made_up), tmp_path, seed=-1)


def test_a_build_with_sources_publishes_them_and_fits_every_model(
    made_up, tmp_path, build, small, monkeypatch
):
    fitted_on = []

    def fit_generator(designs, seed):
        fitted_on.append(len(designs))
        return Generator.load(SHIPPED_MODELS / "generator")

    monkeypatch.setattr(generator, "fit_generator", fit_generator)
    monkeypatch.setattr(surrogates, "fit_surrogate", partial(fit_surrogate, effort=0.05))
    out = tmp_path / "out"
    build(out, sources=str(made_up), **small)
    assert load(out, "real_designs").to_pandas()["split"].value_counts()["train"] == fitted_on[0]
    assert fitted_on[0] <= 80
    for name in SURROGATE_NAMES:
        assert model_digest(out / "models" / name) != model_digest(SHIPPED_MODELS / name)
    assert verify(str(out)).damage == []
    assert build(out) == set()
    assert build(out, stages="train.drag", force=True) == {"train.drag"}

    table = made_up / "bike_bench_mixed_modality_test.csv"
    build(tmp_path / "own", fit_on=str(table), stages="generate", **small)
    assert fitted_on[1:] == [20]
