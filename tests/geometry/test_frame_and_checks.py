import math

import numpy as np
import pandas as pd
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from bikeforge.geometry.checks import closed_form_checks
from bikeforge.geometry.frame import bar_centre, saddle_point, solve_frame
from bikeforge.schemas.design_files import design_matrix
from bikeforge.schemas.encoding import named_columns


def checks_of(designs):
    columns = named_columns(design_matrix(designs))
    return closed_form_checks(columns, solve_frame(columns))


def test_the_twelve_checks_match_the_authors(shared):
    designs = pd.read_csv(shared / "sources/bike_bench_mixed_modality_test.csv", index_col=0)
    theirs = pd.read_parquet(shared / "reference/scores/criteria_may.parquet")
    assert theirs["design_id"].tolist() == designs.index.tolist()
    equal_wheels = (designs["Wheel diameter front"] == designs["Wheel diameter rear"]).to_numpy()
    expected = theirs.iloc[:, -13:-1].to_numpy().T
    for (name, ours), values in zip(checks_of(designs).items(), expected, strict=True):
        rows = equal_wheels if name == "pedal_hits_wheel" else slice(None)
        np.testing.assert_allclose(ours[rows], values[rows], rtol=0, atol=0.01, err_msg=name)


def test_a_square_frame_worked_by_hand(road_bike):
    square = {"Head angle": 90, "Seat angle": 90, "Stack": 400, "Head tube length textfield": 148}
    frame = solve_frame(road_bike | square | {"DT Length": 500, "CS textfield": 250})
    assert (frame.down_tube_front.x, frame.down_tube_front.y) == pytest.approx((400, 300))
    assert (frame.head_top.x, frame.head_top.y) == pytest.approx((400, 400))
    assert (frame.front_axle.x, frame.front_axle.y) == pytest.approx((445, 70))
    assert (frame.rear_axle.x, frame.rear_axle.y) == pytest.approx((-240, 70))
    assert (bar_centre(frame).x, bar_centre(frame).y) == pytest.approx((499.6, 439))


@given(head=st.floats(55, 90), seat=st.floats(55, 90), front=st.floats(400, 760))
def test_a_solved_frame_has_the_lengths_it_was_given(head, seat, front):
    design = {
        "Head angle": head, "Seat angle": seat, "Wheel diameter front": front,
        "Wheel diameter rear": 676, "BB textfield": 70, "CS textfield": 410, "Stack": 570,
        "DT Length": 640, "FORK0R": 45, "Head tube length textfield": 155, "Seat tube length": 540,
        "Head tube lower extension2": 48, "Head tube upper extension2": 32,
        "Seat tube extension2": 45, "Seat stay junction0": 45,
    }  # fmt: skip
    frame = solve_frame(design)
    assert frame.head_top.y == pytest.approx(570)
    assert frame.down_tube_front.length == pytest.approx(640)
    assert saddle_point(frame, 730).length == pytest.approx(730)
    assert (frame.front_axle - frame.head_top).dot(frame.head_axis.clockwise) == pytest.approx(45)
    assert frame.front_axle.y - front / 2 == pytest.approx(frame.rear_axle.y - 338)


@pytest.mark.parametrize(
    ("change", "check", "amount"),
    [
        ({"Saddle height": 570}, "saddle_too_low", 10),
        ({"Seatpost LENGTH": 150}, "seat_post_too_short", 10),
        ({"Head tube lower extension2": 160}, "lower_extension_too_long", 5),
        ({"Head tube upper extension2": 110}, "extensions_overlap", 3),
        ({"ttd": -2, "csd": -3, "BB textfield": -9}, "negative_parameter", 5),
        ({"CS textfield": 330}, "chain_stay_in_wheel", 8),
        ({"BB textfield": 420}, "drop_exceeds_chain_stay", 10),
        (
            {"Seat angle": 90, "CS textfield": 250, "Seat stay junction0": 370},
            "seat_stay_in_wheel",
            338 - 260,
        ),
        ({"Head angle": 90, "DT Length": 460}, "down_tube_too_short", 3),
        (
            {"Head angle": 90, "Stack": 407, "DT Length": 500},
            "pedal_hits_wheel",
            212.5 + 338 - math.hypot(445, 70),
        ),
        ({"BB textfield": 170}, "crank_hits_ground", 4.5),
        ({"FIRST color R_RGB": 260}, "colour_out_of_range", 5),
    ],
)
def test_each_check_measures_its_fault(road_bike, change, check, amount):
    assert checks_of(road_bike)[check] <= 0
    assert checks_of(road_bike | change)[check] == pytest.approx(amount)


def test_numpy_and_torch_agree(road_bike):
    columns = named_columns(torch.tensor(design_matrix(road_bike)))
    for name, value in closed_form_checks(columns, solve_frame(columns)).items():
        assert value.item() == pytest.approx(checks_of(road_bike)[name].item())
