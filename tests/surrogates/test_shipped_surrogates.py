import math

import numpy as np
import pyarrow as pa
import pytest
import torch

from bikeforge.geometry.arrays import Point
from bikeforge.geometry.frame import solve_frame
from bikeforge.geometry.rider import ContactPoints, Rider, contact_points
from bikeforge.models.parity import parity_histogram
from bikeforge.models.store import SHIPPED_MODELS, read_config, save_model
from bikeforge.models.surrogates import (
    DragSurrogate,
    StructureSurrogate,
    UsabilitySurrogate,
    ValiditySurrogate,
)
from bikeforge.models.surrogates.drag import DRAG_INPUTS
from bikeforge.models.surrogates.frames import frame_inputs
from bikeforge.models.surrogates.training import columns
from bikeforge.schemas.encoding import DESIGN_SCHEMA, named_columns, to_one_hot
from bikeforge.schemas.errors import BikeforgeError
from bikeforge.schemas.parameters import NUMERIC_NAMES, ONE_HOT_NAMES
from bikeforge.schemas.sources import prepare_sources, published_table

WALLS = [index for index, name in enumerate(ONE_HOT_NAMES) if name.startswith("Wall")]
structure, drag, validity, usability = (
    kind.load(SHIPPED_MODELS / kind.NAME)
    for kind in (StructureSurrogate, DragSurrogate, ValiditySurrogate, UsabilitySurrogate)
)


def pose(one_hot):
    design = named_columns(one_hot)
    return contact_points(design, solve_frame(design)), Rider()


PREDICT = {
    "structure": structure,
    "validity": validity,
    "usability": usability,
    "drag": lambda one_hot: drag(*pose(one_hot)),
}
OUTSIDE = {
    "structure": structure.outside,
    "validity": validity.outside,
    "usability": usability.outside,
    "drag": lambda one_hot: drag.outside(*pose(one_hot)),
}


@pytest.fixture
def bikes(road_bike):
    """Makes one-hot rows from changes to the road bike."""

    def make(*changes):
        rows = [road_bike | change for change in changes or [{}]]
        return torch.from_numpy(to_one_hot(pa.Table.from_pylist(rows, DESIGN_SCHEMA)))

    return make


@pytest.fixture(scope="module")
def prepared(shared):
    return prepare_sources(shared / "sources")


def scattered(bike, spread, rows=200):
    noise = torch.randn(rows, 90, generator=torch.Generator().manual_seed(0)).double()
    noise[:, len(NUMERIC_NAMES) :] = 0
    return bike * (noise * spread).exp()


@pytest.mark.parametrize("name", PREDICT)
@pytest.mark.parametrize("scale", [0, 1e-6, 10, 1e6])
def test_values_and_gradients_are_finite_on_impossible_designs(name, scale, bikes):
    generator = torch.Generator().manual_seed(0)
    factors = torch.randn(200, 90, generator=generator) * scale
    chosen = torch.rand(200, 90, generator=generator) < torch.linspace(0, 1, 200)[:, None]
    one_hot = (bikes().float() * torch.where(chosen, factors, 1)).requires_grad_()
    values = PREDICT[name](one_hot)
    (gradient,) = torch.autograd.grad(values.sum(), one_hot)
    assert values.isfinite().all() and (values >= 0).all()
    assert gradient.isfinite().all()


@pytest.mark.parametrize("name", PREDICT)
def test_gradients_match_finite_differences(name, bikes):
    one_hot = scattered(bikes(), 0.02, 1).requires_grad_()
    step = scattered(bikes(), 0.3, 2)[1:] - bikes()
    step *= 2e-3
    (gradient,) = torch.autograd.grad(PREDICT[name](one_hot).log().sum(), one_hot)
    ahead, behind = (PREDICT[name](one_hot.detach() + side * step).log().sum() for side in (1, -1))
    assert float(ahead - behind) / 2 == pytest.approx(float((gradient * step).sum()), rel=0.05)


@pytest.mark.parametrize("name", PREDICT)
def test_a_result_does_not_depend_on_its_batch(name, bikes):
    one_hot = scattered(bikes(), 0.05, 600)
    together = PREDICT[name](one_hot)
    assert torch.allclose(together[-1:], PREDICT[name](one_hot[-1:]), rtol=1e-4)
    assert PREDICT[name](one_hot[:0]).shape == (0, *together.shape[1:])


@pytest.mark.parametrize("name", OUTSIDE)
def test_outside_the_training_data(name, bikes):
    one_hot = bikes({}, {"Stack": 2500.0, "DT Length": 2600.0}, {"Stack": math.nan})
    assert OUTSIDE[name](one_hot).tolist() == [False, True, True]


@pytest.mark.parametrize("wall", WALLS)
def test_a_thicker_wall_always_weighs_more(wall, bikes):
    one_hot = scattered(bikes(), 0.5, 20).repeat(8, 1, 1)
    one_hot[:, :, wall] = torch.tensor([0.01, 0.3, 1, 1.01, 5, 20, 100, 1000])[:, None]
    assert (structure(one_hot.flatten(0, 1))[:, 0].view(8, -1).diff(dim=0) > 0).all()


def test_stack_matters(bikes):
    low, high = structure(bikes({}, {"Stack": 620.0}))
    assert (high / low - 1).abs()[1:].min() > 0.02


def test_materials(bikes):
    names = ("STEEL", "CARBON", "BAMBOO", "OTHER", "ALUMINIUM")
    steel, *as_steel, aluminium = structure(bikes(*({"MATERIAL": name} for name in names)))
    assert all(torch.allclose(steel, other, rtol=1e-5) for other in as_steel)
    assert (aluminium / steel)[[0, 2]].tolist() == pytest.approx([2.7 / 7.85, 205 / 69], rel=0.1)


def test_no_frame_looks_more_than_twice_as_good_as_its_beams(bikes):
    frames = structure.frames(scattered(bikes(), 1.0))
    beams = structure.log_weakness(structure.beams(frames))
    corrected = structure.predict(frames)[:, 1:].log() * structure.signs
    assert (corrected - beams).exp().min() > 0.499


def test_frame_beams_meet_and_mirror(bikes):
    analysis = structure.beams(structure.frames(bikes({}, {"Seat stay junction0": 200.0})))
    down_tube, _, seat_tube, to_top_tube, to_stays = analysis.tubes.length_m[1, :5].tolist()
    lengths = [down_tube, seat_tube, to_top_tube, to_stays]
    assert lengths == pytest.approx([0.64, 0.34, 0.155, 0], abs=2e-4)
    right, left = analysis.stress_shares[:, 5:, :, 0].chunk(2, 1)
    assert torch.allclose(right, left, rtol=1e-4)


def test_drag_converts_to_the_tables_convention():
    contacts = ContactPoints(Point(500.0, 600.0), Point(-215.0, 712.0))
    expected = [0.5, 0.6, 0.415, 0.685, 0.1725, 0.397, 0.517, 0.637, 0.525, 0.305, 0.341]
    assert drag.table_inputs(contacts, Rider())[0].tolist() == pytest.approx(expected)
    narrow, wide = drag(contacts, Rider(torso_width_mm=np.array([300.0, 380.0])))
    assert 10 < narrow < wide < 30


def test_loading_the_wrong_or_an_older_model(tmp_path):
    with pytest.raises(BikeforgeError, match="does not hold the drag"):
        DragSurrogate.load(SHIPPED_MODELS / "structure")
    save_model(tmp_path, {"weight": np.zeros(3)}, {"model": "drag"}, "")
    with pytest.raises(BikeforgeError, match="bikeforge refit"):
        DragSurrogate.load(tmp_path)


def test_a_parity_histogram_has_true_values_in_rows():
    true = np.linspace(0, 1, 1000)
    counts = np.array(parity_histogram("Too high", true, true + 5)["counts"])
    assert counts.shape == (32, 32)
    assert counts[:, -1].sum() == 1000
    assert np.trace(parity_histogram("Right", true, true)["counts"]) == 1000


def test_shipped_weights_reach_the_scores_on_their_cards(prepared):
    from sklearn.metrics import average_precision_score, r2_score

    def card(name):
        return read_config(SHIPPED_MODELS / name)["scores"]

    def test_rows(name):
        table = prepared.tables[name]
        return table.filter(table["split"].to_numpy() == "test")

    table = prepared.published_structure_test
    true, predicted = (
        columns(table, table.column_names[-6:]),
        structure.as_simulated(frame_inputs(table)),
    )
    r2 = r2_score(true, predicted)
    assert r2 == pytest.approx(card("structure")["published_test_mean_r2"], abs=1e-3) and r2 >= 0.9
    errors = (predicted / true - 1).abs().median(0).values
    assert errors[:4].max() <= 0.02 and errors[4:].max() <= 0.05

    table = test_rows("drag")
    assert r2_score(table["drag"], drag.from_table(columns(table, DRAG_INPUTS))) >= 0.963

    table = test_rows("frame_validity")
    precision = average_precision_score(table["invalid"], validity.from_frames(frame_inputs(table)))
    assert precision == pytest.approx(card("validity")["test_average_precision"], abs=0.01)
    assert card("validity")["cross_validated_average_precision"] >= 0.52
    assert card("usability")["cross_validated_r2"] >= 0.6


def test_training_frames_are_inside(prepared):
    table = prepared.tables["frame_structure"]
    frames = frame_inputs(table)[table["split"].to_numpy() == "train"]
    assert not structure.frames_outside(frames).any()


def test_the_default_saddle_lands_on_a_spike_of_the_drag_table(shared, bikes):
    one_hot = bikes({"Saddle height": 718.0, "Seat angle": 74.0})
    hip = drag.table_inputs(*pose(one_hot))[0, 2:4]
    hips = columns(published_table(shared / "sources", "drag", "train"), ["hip_x", "hip_y"])
    assert ((hips - hip).norm(dim=1) < 1e-3).sum() > 50


def test_every_favourable_detail_at_once_is_no_easier_than_the_best_rated_bike(bikes):
    best_rating = 0.94
    piled_up = bikes() + 1e4 * usability.linear_weights.sign()
    main = usability.main_inputs
    piled_up[:, main] = bikes()[:, main]
    assert usability(bikes()) < usability(piled_up) < best_rating
