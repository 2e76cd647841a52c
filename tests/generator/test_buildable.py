import numpy as np
import pyarrow as pa
import pytest
import torch

from bikeforge.geometry.buildable import buildability_checks
from bikeforge.geometry.frame import solve_frame
from bikeforge.schemas.encoding import DESIGN_SCHEMA, named_columns, to_one_hot
from bikeforge.schemas.sources import real_designs

FAULTS = {
    "size_not_positive": {"ssd": 0.0},
    "wall_too_thick": {"Wall thickness Seat tube": 15.9},
    "rim_too_small": {"FDBSD": 600.0},
    "rim_outside_tyre": {"RDBSD": 4.0},
    "head_tube_behind_seat_tube": {"Seat angle": 130.0},
    "joint_below_seat_tube": {"Seat stay junction0": 560.0},
    "top_tube_misses_seat_tube": {"Seat tube extension2": 5.0},
    "top_tube_misses_head_tube": {"Head tube upper extension2": 5.0},
    "down_tube_misses_head_tube": {"Head tube lower extension2": 20.0},
    "chain_stays_cross": {"Chain stay position on BB": 30.0},
    "seat_tube_in_wheel": {"CS textfield": 370.0},
    "cut_out_severs_seat_tube": {"Seat tube type": 0, "Wheel cut": 800.0},
    "down_tube_in_wheel": {"FORK0R": -60.0},
    "head_tube_in_wheel": {"Stack": 500.0},
    "saddle_in_wheel": {"Saddle height": 380.0},
    "saddle_hits_top_tube": {"Saddle height": 520.0},
    "saddle_hits_head_tube": {"Seat angle": 115.0},
}


def one_hot(*designs):
    return to_one_hot(pa.Table.from_pylist(list(designs), DESIGN_SCHEMA))


def checks(matrix):
    columns = named_columns(matrix)
    return buildability_checks(columns, solve_frame(columns))


def test_a_road_bike_meets_every_check(road_bike):
    met = {name for name, excess in checks(one_hot(road_bike)).items() if excess <= 0}
    assert met == set(FAULTS)


@pytest.mark.parametrize("name", FAULTS)
def test_each_fault_is_found(road_bike, name):
    assert checks(one_hot(road_bike | FAULTS[name]))[name] > 0


def test_a_square_frame_gives_the_values_found_by_hand(road_bike):
    # Upright tubes, a level top tube at 540 and a down tube at 45 degrees to (450, 450).
    square = road_bike | {
        "Head angle": 90.0, "Seat angle": 90.0, "BB textfield": 0.0, "Stack": 570.0,
        "Head tube length textfield": 170.0, "Head tube lower extension2": 50.0,
        "Head tube upper extension2": 30.0, "DT Length": 450 * 2**0.5,
        "Seat tube length": 585.0, "FORK0R": 50.0,
    }  # fmt: skip
    expected = {
        "top_tube_misses_seat_tube": 28.6 / 2 - 45,
        "top_tube_misses_head_tube": 28.6 / 2 - 30,
        "down_tube_misses_head_tube": 18 * 2**0.5 + 21 - 50,
        "seat_tube_in_wheel": 338 + 31.8 / 2 - 410,
        "down_tube_in_wheel": 338 + 18 - 500 / 2**0.5,
        "head_tube_in_wheel": 338 + 12 - 400,
    }
    found = checks(one_hot(square))
    assert {name: found[name].item() for name in expected} == pytest.approx(expected)


@pytest.mark.parametrize(("cut_mm", "clear"), [(692.0, True), (660.0, False)])
def test_an_aero_seat_tube_clears_the_wheel_by_its_cut_out(road_bike, cut_mm, clear):
    tucked = road_bike | {"Seat tube type": 0, "CS textfield": 380.0, "Wheel cut": cut_mm}
    assert (checks(one_hot(tucked))["seat_tube_in_wheel"] <= 0) == clear


def test_torch_agrees_and_has_finite_gradients_on_any_design(road_bike):
    wild = one_hot(road_bike) * np.random.default_rng(0).uniform(-1, 3, (200, 90))
    matrix = np.vstack([one_hot(road_bike), np.zeros(90), wild])
    tensor = torch.tensor(matrix, requires_grad=True)
    found = checks(tensor)
    for name, expected in checks(matrix).items():
        np.testing.assert_allclose(found[name].detach(), expected, rtol=1e-6, atol=1e-6)
    torch.stack(list(found.values())).sum().backward()
    assert tensor.grad.isfinite().all()


def test_only_the_randomised_walls_reject_many_real_designs(shared):
    designs = [real_designs(shared / "sources", split) for split in ("train", "test")]
    found = checks(to_one_hot(pa.concat_tables(designs)))
    failing = {name: np.mean(excess > 0) for name, excess in found.items()}
    assert failing.pop("wall_too_thick") == pytest.approx(0.193, abs=0.003)
    assert max(failing.values()) < 0.07
