import numpy as np
import pyarrow as pa
import pytest
import torch
from ctgan.synthesizers.ctgan import Generator as CtganNetwork

from bikeforge.models.generator import Generator, fit_generator, quality
from bikeforge.models.generator.coordinates import as_batch
from bikeforge.models.generator.examples import prepare_examples
from bikeforge.models.generator.training import export_network
from bikeforge.models.store import model_digest, read_weights
from bikeforge.schemas.encoding import DESIGN_SCHEMA
from bikeforge.schemas.errors import BikeforgeError


def table(designs):
    return pa.Table.from_pylist(designs, DESIGN_SCHEMA)


@pytest.fixture
def catalogue(road_bike):
    """One maker's range: a few dimensions vary, and most categories never occur."""
    rng = np.random.default_rng(0)
    return [
        road_bike
        | {
            "Stack": 570 + size,
            "Head tube length textfield": 155 + size + rng.normal(0, 2),
            "DT Length": 645 + size / 2 + rng.normal(0, 4),
            "CS textfield": 410.0 if rng.random() < 0.6 else rng.uniform(412, 440),
            "MATERIAL": "STEEL" if rng.random() < 0.7 else "TITANIUM",
            "Wall thickness Top tube": rng.uniform(0.6, 2),
        }
        for size in rng.uniform(-20, 40, 300)
    ]


@pytest.fixture
def brief_fits(monkeypatch):
    """For tests that do not judge the designs."""
    sizes = {
        "examples.EXAMPLES": 1_000,
        "calibration.EXAMPLES": 1_000,
        "calibration.CANDIDATES": 2_000,
        "fitting.TRIAL_DESIGNS": 500,
    }
    for name, size in sizes.items():
        monkeypatch.setattr(f"bikeforge.models.generator.{name}", size)


def test_a_users_table_gives_designs_like_its_own(catalogue, tmp_path):
    fitted = fit_generator(table(catalogue), epochs=1)
    fitted.save(tmp_path)
    designs, _ = Generator.load(tmp_path).designs(5, 0, 2_000)
    assert designs.equals(fitted.designs(5, 0, 2_000)[0])

    real, made = as_batch(table(catalogue)), as_batch(designs)
    for name, values in real.items():
        assert values.min() - 1e-6 <= made[name].min() <= made[name].max() <= values.max() + 1e-6
    assert set(designs["MATERIAL"].to_pylist()) == {"STEEL", "TITANIUM"}
    assert max(map(abs, quality.share_gaps(real, made).values())) < 0.05
    assert np.corrcoef(made["Stack"], made["Head tube length textfield"])[0, 1] > 0.9

    stored = np.concatenate([array.ravel() for array in read_weights(tmp_path).values()])
    assert np.isin(real["Wall thickness Top tube"], stored).mean() < 0.25


def test_a_seed_repeats_a_fit_whatever_the_global_state(catalogue, brief_fits, tmp_path):
    original_threads = torch.get_num_threads()
    for threads in (1, 2):
        torch.set_num_threads(threads)
        state = torch.manual_seed(threads).get_state()
        fit_generator(table(catalogue[:60]), seed=7, epochs=1).save(tmp_path / str(threads))
        assert torch.get_num_threads() == threads
        assert torch.get_rng_state().equal(state)
    torch.set_num_threads(original_threads)
    assert model_digest(tmp_path / "1") == model_digest(tmp_path / "2")


def test_the_exported_network_computes_what_ctgans_does():
    torch.manual_seed(0)
    module = CtganNetwork(8 + 1, (16, 16), 5 + 1)
    module(torch.randn(50, 9) * 3 + 1)  # gives batch normalisation statistics to fold in
    ours = export_network(module, family_shares=np.ones(1))(np.random.default_rng(0), 20)
    noise = np.random.default_rng(0).standard_normal((20, 8))
    theirs = module(torch.tensor(np.c_[noise, np.ones(20)]).float()).detach()
    np.testing.assert_allclose(ours, theirs[:, :5], atol=1e-4)


def test_examples_keep_the_shares_that_the_checks_would_bend(catalogue):
    titanium = [design for design in catalogue if design["MATERIAL"] == "TITANIUM"]
    for design in titanium[::2]:
        design["Saddle height"] = 500.0
    examples = prepare_examples(as_batch(table(catalogue)), np.random.default_rng(0))
    assert examples.coordinates["Saddle height"].min() == 730
    share = np.mean(examples.coordinates["MATERIAL"] == 5)
    assert share == pytest.approx(len(titanium) / len(catalogue), abs=0.01)


def test_a_solid_tube_is_hollowed_rather_than_dropped(catalogue):
    solid = [design | {"Wall thickness Seat stay": 14.0} for design in catalogue[:10]]
    examples = prepare_examples(as_batch(table(solid + catalogue[10:])), np.random.default_rng(0))
    assert set(examples.coordinates["Wall thickness Seat stay"]) == {1.2, 3.5}


def test_unusable_tables_are_refused_with_the_cause(catalogue):
    low_saddles = [design | {"Saddle height": 500.0} for design in catalogue[10:]]
    with_a_gap = [*catalogue, catalogue[0] | {"Stack": None}]
    for designs, cause in [
        (table(catalogue[:10]), "at least 50 designs, and the table has 10"),
        (table(catalogue[:10] + low_saddles), r"only 10 of these 300 .*saddle_too_low: 290"),
        (table(catalogue[:3] * 40), "hold only 3"),
        (table(with_a_gap), "Row 301.*'Stack'"),
        (table(catalogue).drop_columns("ttd"), "ttd"),
    ]:
        with pytest.raises(BikeforgeError, match=cause):
            fit_generator(designs)


def test_a_table_that_can_only_be_copied_is_refused(road_bike, brief_fits):
    flags = [name for name, value in road_bike.items() if isinstance(value, bool)]
    choices = np.random.default_rng(0).random((80, len(flags))) < 0.5
    designs = [road_bike | dict(zip(flags, row, strict=True)) for row in choices.tolist()]
    with pytest.raises(BikeforgeError, match="varies too little"):
        fit_generator(table(designs), epochs=1)


def test_quality_measures_on_known_changes(catalogue):
    real = as_batch(table(catalogue))
    reversed_stack = real | {"Stack": -real["Stack"]}
    errors = quality.correlation_errors(real, reversed_stack)
    assert errors["Stack", "Head tube length textfield"] == pytest.approx(2, abs=0.03)
    assert errors["Head tube length textfield", "DT Length"] == 0
    moved = real | {"CS textfield": real["CS textfield"] + 1}
    gap = quality.share_gaps(real, moved)["CS textfield", 410]
    assert gap == pytest.approx(-0.6, abs=0.06)
    assert (quality.count_repeats(real, real), quality.count_repeats(real, moved)) == (300, 0)
