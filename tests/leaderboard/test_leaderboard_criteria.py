"""The 50 criteria, against the authors' stored values and their formulas."""

import shutil

import numpy as np
import pandas as pd
import pytest
import torch
from numpy import arctan2, cos, pi, sin, tan

from bikeforge.schemas.errors import BikeforgeError
from bikeforge.schemas.revised import COLUMNS, revised_table
from bikeforge.scoring.leaderboard import Evaluator
from bikeforge.scoring.leaderboard.criteria import CRITERIA, CRITERION_NAMES


def assert_same(values, expected, tolerance=3e-3):
    values, expected = np.asarray(values), np.asarray(expected)
    np.testing.assert_allclose(values, expected, rtol=tolerance, atol=tolerance)


def test_the_criteria_are_the_published_ones(reference):
    listed = pd.read_csv(reference / "criteria.csv").fillna(0)
    assert [(c.name, c.reference or 0, not c.hidden) for c in CRITERIA] == list(
        zip(listed.name, listed.reference_point, listed.visible_when_masked, strict=True)
    )


@pytest.mark.parametrize("name", ["baseline_dataset", "DDPM-G", "gpt5_conditional"])
def test_every_stored_value_and_verdict_is_matched(benchmark, row_conditions, reference, name):
    designs = pd.read_parquet(reference / f"submission_{name}_designs.parquet")
    stored = pd.read_parquet(reference / f"submission_{name}_criteria.parquet")
    values = benchmark.evaluator(designs, row_conditions).values.numpy()
    assert_same(values, stored)
    assert ((values > 0) == (stored.to_numpy() > 0)).all()


def test_gradients_leave_the_values_alone_and_match_differences(benchmark, real):
    conditions = benchmark.conditions()[np.arange(600) % 100]  # more than a block of the networks
    designs = torch.tensor(real.to_numpy()[:600], dtype=torch.float64, requires_grad=True)
    values = benchmark.evaluator(designs, conditions).values
    assert values.dtype == torch.float64
    assert_same(values.detach(), benchmark.evaluator(real[:600], conditions).values)

    step = torch.tensor(real.std().to_numpy() * np.random.default_rng(0).normal(0, 0.003, 83))
    step[(real.max() == 1).to_numpy()] = 0
    ahead, behind = (benchmark.evaluator(designs.detach() + s, conditions) for s in (step, -step))
    for name in CRITERION_NAMES[:19] + CRITERION_NAMES[-6:]:
        column = values[:, CRITERION_NAMES.index(name)]
        (slopes,) = torch.autograd.grad(column.sum(), designs, retain_graph=True)
        change = (ahead[name] - behind[name]) / 2
        assert (slopes @ step - change).abs().median() <= 0.02 * change.abs().median() + 1e-6, name


def literal_formulas(design):
    """The geometric constraints symbol for symbol, by position, with none of our geometry."""
    c, b, S, D = (design[n] for n in ("CS textfield", "BB textfield", "Stack", "DT Length"))
    H, T, h = (
        design[n] for n in ("Head tube length textfield", "Seat tube length", "Saddle height")
    )
    Hl, Hu = design["Head tube lower extension2"], design["Head tube upper extension2"]
    Tu, W, ttd = design["Seat tube extension2"], design["Wheel cut"], design["ttd"]
    Rf, Rr = design["Wheel diameter front"] / 2, design["Wheel diameter rear"] / 2
    head, seat = np.radians(design["Head angle"]), np.radians(design["Seat angle"])
    Y = S - (H - Hl) * sin(head)
    X = np.sqrt((D**2 - Y**2).clip(0))
    down, a = arctan2(Y, X), b - Rr + Rf
    u = np.sqrt((c**2 - b**2).clip(0)) - b / tan(seat)
    w, j = T - design["Seat stay junction0"] - b / sin(seat), u * sin(seat)
    F = X + (Y - a) / tan(head) + design["FORK0R"] / sin(head)
    bend = (21 - 55 * cos(seat) + 10 * sin(seat)) / (h - 55 * sin(seat) - 10 * cos(seat))
    x1, y1 = (T - Tu) * cos(seat), (T - Tu) * sin(seat)
    x2, y2 = h * cos(seat - sin(seat) * bend) - 165, h * sin(seat - sin(seat) * bend) - 22
    top = arctan2(S - Hu * sin(head) - y1, X - (H - Hl - Hu) * cos(head) + x1)
    e = np.where(y2 > S, 19.05, design["htd"] / 2)
    types = design.filter(like="Seat tube type").clip(0, 1).to_numpy()
    aero = types[:, 0] > types[:, 1:].max(1)

    def mitre(p, o, angle):
        held = angle.astype(np.float32).clip(1e-9, np.float32(pi - 1e-9))
        beyond = (-angle).clip(0) + (angle - pi).clip(0)
        return design[p] / (2 * sin(held)) + design[o] / (2 * tan(held)) + 1e6 * beyond

    aero_overlap = np.where(2 * Rr > W, Rr - j + 40.9, Rr - W / 2)
    return {
        35: Rr - np.sqrt(u**2 + w**2 - 2 * u * w * cos(seat)),
        36: np.where(aero, aero_overlap, Rr - j + design["std"] / 2),
        37: Y - D,
        38: np.where(aero, W / 2 - j - 16, W / 2 - 1e9),
        39: Rf**2 - 120**2 - (np.hypot(F, a) - 268.5) ** 2,
        45: mitre("dtd", "htd", pi - down - head) - Hl,
        46: mitre("ttd", "htd", top + head) - Hu,
        47: mitre("ttd", "std", pi - top - seat) - Tu + 12,
        48: Rf + design["dtd"] / 2 - F * sin(down) + a * cos(down),
        49: top - arctan2(y2 - y1 - ttd / 2 * cos(top), x1 - x2 + ttd / 2 * sin(top)),
        50: arctan2(y2 - Y + e * cos(head), x2 + X - e * sin(head)) - head,
    }


def test_absurd_designs_follow_the_formulas_and_keep_finite_gradients(benchmark, real):
    noise = np.random.default_rng(0).normal(size=(400, 83))
    wild = (real[:400] + noise * (0.7 * real.mean().abs() + 0.5).to_numpy()).astype(np.float32)
    designs = torch.tensor(wild.to_numpy(), requires_grad=True)
    for given in (wild, designs):
        values = benchmark.evaluator(given).values
        for position, expected in literal_formulas(wild.astype(float)).items():
            assert_same(values.detach()[:, position - 1], expected)
    values.sum().backward()
    assert designs.grad.isfinite().all()


def test_a_tie_or_an_empty_group_chooses_no_handlebar(benchmark, real):
    styles = [name for name in COLUMNS if name.startswith("Handlebar")]
    designs = real.iloc[[0] * 4].copy()
    designs[styles] = np.array([[3, 1, 0], [-1, -2, -3], [0.2, 0.2, 0.2], [0.2, 0.1, 0]], "f4")
    tied, empty, even, drop = benchmark.evaluator(designs)["Saddle Too Far From Handle"]
    assert tied == empty == even != drop


def test_the_masked_form_hides_26_constraints_and_rows_are_counted(shared, benchmark, real):
    masked = Evaluator(shared / "sources", masked=True)
    seen, everything = masked(real[:7]), benchmark.evaluator(real[:7])
    assert (seen.objectives.shape, seen.constraints.shape) == ((7, 10), (7, 14))
    assert all(seen[name].equal(everything[name]) for name in seen.names)
    with pytest.raises(KeyError):
        seen["Saddle Hits Top Tube"]
    one = masked(revised_table(real.to_numpy(float), mixed=True).iloc[0].to_dict())
    assert_same(one.values, seen.values[:1], 1e-5)
    with pytest.raises(BikeforgeError, match="NaN"):
        masked(torch.full((2, 83), torch.nan))
    with pytest.raises(BikeforgeError, match="100 conditions for 7 designs"):
        masked(real[:7], benchmark.conditions())
    assert masked.evaluations == 8


def test_other_networks_than_the_published_ones_are_refused(shared, tmp_path):
    shutil.copytree(shared / "sources/revised", tmp_path / "revised", copy_function=shutil.copyfile)
    shutil.copy(tmp_path / "revised/validity_scaler.pt", tmp_path / "revised/structural_scaler.pt")
    with pytest.raises(BikeforgeError, match=r"structural_scaler\.pt does not match"):
        Evaluator(tmp_path)
