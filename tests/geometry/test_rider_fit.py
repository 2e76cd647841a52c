import math

import numpy as np
import pandas as pd
import pytest

from bikeforge.geometry.arrays import Point
from bikeforge.geometry.frame import solve_frame
from bikeforge.geometry.rider import (
    USE_CASES,
    ContactPoints,
    JointAngles,
    Rider,
    contact_points,
    fit_errors,
    joint_angles,
    joints,
)


def bearing_deg(start, end):
    return math.degrees(math.atan2(end.y - start.y, end.x - start.x))


def test_angles_and_errors_match_the_authors(shared):
    theirs = pd.read_parquet(shared / "reference/scores/ergonomics_oct.parquet")
    mm = {
        name: column.to_numpy(float) * 1000 for name, column in theirs.select_dtypes(float).items()
    }
    rider = Rider(*(mm[name] for name in theirs.columns[1:7]))
    contacts = ContactPoints(Point(mm["hand_x"], mm["hand_y"]), Point(-mm["hip_x"], mm["hip_y"]))
    angles = joint_angles(contacts, rider, foot_mm=rider.neck_and_head_length_mm)
    reaches = (theirs.iloc[:, -6:] < 0).all(axis=1) & (
        theirs["back_angle"] == theirs["back_angle_penalised"]
    )
    assert reaches.sum() > 750
    for joint in ("knee", "back", "shoulder"):
        ours = getattr(angles, f"{joint}_deg")
        assert abs(ours - theirs[f"{joint}_angle_penalised"]).max() < 0.01
        assert abs(ours - theirs[f"{joint}_angle"])[reaches].max() < 0.01
    use_cases = theirs["use_case"].map(USE_CASES.index).to_numpy()
    for name, ours in fit_errors(angles, use_cases).items():
        assert abs(ours - theirs[f"{name}_penalised"]).max() < 0.01


def test_real_road_bikes_fit_riders_of_their_size(shared):
    designs = pd.read_csv(shared / "sources/bike_bench_mixed_modality.csv")
    road = designs[(designs["Handlebar style"] == 0) & designs["Saddle height"].between(640, 820)]
    columns = {name: column.to_numpy() for name, column in road.items()}
    # The usual sizing rule: the saddle at 0.883 of the inseam, which is 47% of the height.
    scale = columns["Saddle height"] / (0.883 * 0.47) / Rider().height_mm
    riders = Rider(*(length * scale for length in vars(Rider()).values()))
    angles = joint_angles(contact_points(columns, solve_frame(columns)), riders, riders.foot_mm)
    for errors in fit_errors(angles, 0).values():
        assert np.median(errors) == 0
        assert errors.mean() < 4


def test_right_triangles_worked_by_hand():
    arm_mm = 400 / math.sin(math.radians(80))
    rider = Rider(upper_leg_mm=300, lower_leg_mm=400, arm_length_mm=arm_mm, torso_length_mm=300)
    contacts = ContactPoints(hand=Point(500, 460), hip=Point(0, 400), crank_mm=100)
    angles = joint_angles(contacts, rider, foot_mm=0)
    assert list(vars(angles).values()) == pytest.approx([90, 53.1301, 90], abs=1e-3)


def test_errors_count_from_the_edge_of_each_range():
    errors = fit_errors(
        JointAngles(np.full(3, 50.0), np.full(3, 44.0), np.full(3, 94.0)), np.arange(3)
    )
    assert {name: error.tolist() for name, error in errors.items()} == {
        "knee_error": [2.5, 2.5, 2.5],
        "hip_error": [0, 1, 3],
        "arm_error": [0, 0, 4],
    }


def test_a_saddle_further_out_of_reach_scores_worse(road_bike):
    design = road_bike | {"Saddle height": np.array([715.0, 800, 900, 1000, 1500])}
    angles = joint_angles(contact_points(design, solve_frame(design)), Rider(), Rider().foot_mm)
    errors = fit_errors(angles, 0)["knee_error"]
    assert errors[0] == 0
    assert (np.diff(errors) > 0).all()


@pytest.mark.parametrize("style", [0, 1, 2])
def test_the_drawn_pose_has_the_scored_angles(road_bike, style):
    design, rider = road_bike | {"Handlebar style": style}, Rider()
    contacts = contact_points(design, solve_frame(design))
    angles = joint_angles(contacts, rider, rider.foot_mm)
    pose = joints(contacts, rider, crank_deg=bearing_deg(contacts.hip, Point(0, 0)))

    assert (pose.hand - contacts.hand).length < 0.01
    assert pose.ball.length == pytest.approx(172.5)
    assert (pose.hand - pose.elbow).length == pytest.approx(rider.arm_length_mm / 2)
    assert (pose.ball - pose.heel).length == pytest.approx(rider.foot_mm)
    knee_deg = bearing_deg(pose.hip, pose.knee) - bearing_deg(pose.knee, pose.heel)
    shoulder_deg = bearing_deg(pose.shoulder, pose.hand) - bearing_deg(pose.shoulder, pose.waist)
    back_deg = bearing_deg(pose.waist, pose.shoulder)
    assert [knee_deg, back_deg, shoulder_deg] == pytest.approx(list(vars(angles).values()))
