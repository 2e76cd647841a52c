import shutil
import subprocess
import sys

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
import torch
from PIL import Image

from bikeforge.models.embedding import EmbeddingSurrogate
from bikeforge.models.store import SHIPPED_MODELS
from bikeforge.schemas.design_files import design_matrix
from bikeforge.schemas.encoding import from_one_hot
from bikeforge.schemas.errors import BikeforgeError
from bikeforge.schemas.parameters import BY_NAME, NAMES, NUMERIC_NAMES, ONE_HOT_NAMES
from bikeforge.schemas.sources import real_designs
from bikeforge.scoring import Conditions, Evaluator, Rider, design_criteria
from bikeforge.scoring.corrected import evaluator as evaluator_module
from bikeforge.scoring.corrected.criteria import CONSTRAINTS, CRITERION_NAMES, OBJECTIVES

CONTINUOUS = [i for i, name in enumerate(NUMERIC_NAMES) if BY_NAME[name].kind == "continuous"]


def assert_same(first, second):
    np.testing.assert_allclose(first.values.detach(), second.values.detach(), rtol=1e-4, atol=1e-3)


def test_a_plain_road_bike_is_judged_as_one(evaluator, road_bike):
    result = evaluator(road_bike | {"Saddle height": 715})
    assert (len(OBJECTIVES), len(CONSTRAINTS)) == (10, 15)
    assert result.objectives.shape == (1, 10) and result.constraints.shape == (1, 15)
    assert 2 < result["mass"] < 4.5
    assert 12 < result["drag"] < 28
    assert result["knee_error"] == result["hip_error"] == result["arm_error"] == 0
    assert result["saddle_too_low"] == 540 + 40 - 715
    assert (result.constraints[:, 2:] <= 0).all()


def test_no_criterion_jumps_where_frameds_load_reverses(evaluator, road_bike):
    drops = pd.DataFrame([road_bike | {"BB textfield": mm} for mm in (52.6, 53.6)])
    below, above = evaluator(drops).values[:, 6:12]
    np.testing.assert_allclose(below, above, rtol=0.02, atol=0.02)


@pytest.mark.parametrize(
    ("name", "size", "check"),
    [
        ("Saddle length", 1e6, "outside_range"),
        ("Number of cogs", 1e6, "outside_range"),
        ("Wheel diameter front", 0, "rim_too_small"),
        ("Wall thickness Top tube", 30, "wall_too_thick"),
        ("Wall thickness Head tube", 0.19, "wall_too_thin"),
    ],
)
def test_nonsense_that_meets_the_constraints_is_invalid(evaluator, bikes, name, size, check):
    designs = bikes(10)
    safe = designs[evaluator(designs).valid.numpy()][:1]
    one_hot = torch.tensor(design_matrix(pd.concat([safe, safe.assign(**{name: size})])))
    result = evaluator(one_hot.requires_grad_())
    assert result.meets_constraints.all() and result.valid.tolist() == [True, False]
    (slopes,) = torch.autograd.grad(result[check][1], one_hot)
    assert slopes[1, ONE_HOT_NAMES.index(name)] * (size - safe[name].item()) > 0

    table = from_one_hot(one_hot.detach().numpy())
    passed, failed = evaluator_module.failed_checks(table, design_criteria(table))
    assert passed == [] and check in failed


def test_models_of_format_1_answer_for_one_load(evaluator, bikes, shared):
    designs = bikes(5).assign(**{"BB textfield": 70.0})
    old, new = (it(designs) for it in (Evaluator(shared / "format-1/models"), evaluator))
    np.testing.assert_allclose(old["planar_compliance"], new["planar_compliance"], rtol=0.1)


def test_every_form_of_input_gives_the_same_criteria(evaluator, bikes):
    table = bikes(4)
    one_hot = torch.tensor(design_matrix(table))
    steel = BY_NAME["MATERIAL"].levels.index("STEEL")
    numbered = table.assign(**{"MATERIAL": steel, "RIM_STYLE front": 1, "RIM_STYLE rear": 1})
    mixed = torch.tensor(numbered[list(NAMES)].to_numpy(float), requires_grad=True)
    relaxed = torch.cat([one_hot[:, :62], one_hot[:, 62:] * 0.4 + 0.1], 1).requires_grad_()
    named = pd.DataFrame(one_hot, columns=list(ONE_HOT_NAMES))
    before = one_hot.clone()
    for form in (pa.Table.from_pandas(table), named, one_hot, one_hot.float(), mixed, relaxed):
        assert_same(evaluator(form), evaluator(table))
    assert torch.equal(one_hot, before)
    assert evaluator(one_hot.float()).values.dtype == torch.float32
    evaluator(mixed)["saddle_too_low"].sum().backward()
    assert mixed.grad[:, NAMES.index("Saddle height")].tolist() == [-1] * 4


def test_each_design_meets_its_own_condition(evaluator, bikes, monkeypatch):
    monkeypatch.setattr(evaluator_module, "CPU_BATCH_ROWS", 2)
    table = bikes(3)
    legs_mm, uses = np.array([350.0, 400, 450]), ["road", "MTB", "commute"]
    prompts = ["red", "a blue bike", "red"]
    together = evaluator(table, Conditions(Rider(legs_mm), uses, prompt=prompts))
    for row in range(3):
        own = Conditions(Rider(legs_mm[row]), uses[row], prompt=prompts[row])
        np.testing.assert_allclose(
            together.values[row], evaluator(table.iloc[row], own).values[0], rtol=1e-4, atol=1e-4
        )
    assert len(together["knee_error"].unique()) == 3


def test_aesthetics_is_half_the_cosine_distance(evaluator, road_bike, clip, tmp_path):
    own = EmbeddingSurrogate.load()(torch.tensor(design_matrix(road_bike)))[0]
    both = evaluator(
        pd.DataFrame([road_bike] * 2), Conditions(embedding=torch.stack([3 * own, -own]))
    )
    assert both["aesthetics"].tolist() == pytest.approx([0, 1], abs=1e-6)
    Image.linear_gradient("L").save(path := tmp_path / "look.png")
    by_embedding = evaluator(road_bike, Conditions(embedding=clip.embed_images([path])))
    assert_same(evaluator(road_bike, Conditions(image=path)), by_embedding)


def test_clip_runs_on_the_evaluators_device(road_bike, clip, monkeypatch):
    asked = []
    monkeypatch.setattr(
        "bikeforge.scoring.conditions.load_clip", lambda name, device: asked.append(device) or clip
    )
    Evaluator(device="cpu")(road_bike, Conditions(prompt="red"))
    assert asked == ["cpu"]


def test_gradients_reach_every_continuous_parameter(evaluator, road_bike):
    one_hot = torch.tensor(design_matrix(road_bike), requires_grad=True)
    evaluator(one_hot).values.sum().backward()
    assert [NUMERIC_NAMES[i] for i in CONTINUOUS if one_hot.grad[0, i] == 0] == []


@pytest.mark.parametrize(
    "name", ["Stack", "Seat angle", "Saddle height", "Wall thickness Top tube"]
)
def test_gradients_match_finite_differences(evaluator, road_bike, name):
    one_hot = torch.tensor(design_matrix(road_bike | {"Saddle height": 690.0, "Stack": 583.0}))
    direction = torch.eye(90, dtype=torch.float64)[NUMERIC_NAMES.index(name)] * one_hot
    conditions = Conditions(Rider(arm_length_mm=550), "commute")

    def criteria(step):
        return evaluator(one_hot + step * direction, conditions).values[0]

    slopes = torch.autograd.functional.jacobian(criteria, torch.tensor(0.0))
    np.testing.assert_allclose(slopes, (criteria(5e-4) - criteria(-5e-4)) / 1e-3, 0.05, 0.02)


@pytest.mark.parametrize("dtype", [torch.float32, torch.float64])
def test_impossible_designs_keep_finite_values_and_gradients(evaluator, road_bike, dtype):
    random = np.random.default_rng(0)
    rows = np.repeat(design_matrix(road_bike), 600, 0)
    factors = random.choice([1, 1, 1, 1, 0, -1, 1e-3, 1e3], (600, len(CONTINUOUS)))
    factors[: len(CONTINUOUS)] = 1 - np.eye(len(CONTINUOUS))
    factors[-3:] = [[0], [-1], [1e3]]
    rows[:, CONTINUOUS] *= factors
    rows[100:200, [NUMERIC_NAMES.index("Head angle"), NUMERIC_NAMES.index("Seat angle")]] = 180
    one_hot = torch.tensor(rows, dtype=dtype, requires_grad=True)
    result = evaluator(one_hot)
    result.values.sum().backward()
    assert result.values.isfinite().all() and one_hot.grad.isfinite().all()
    assert not result.valid[-3:].any()


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"rider": [0.4, 0.5, 0.6, 0.5, 0.3, 0.3]}, "upper_leg_mm = 0.4.*millimetres"),
        ({"rider": [400, 500]}, "six lengths"),
        ({"rider": Rider(np.array([400, np.nan]))}, "Rider 2 has upper_leg_mm = nan"),
        ({"use_case": "gravel"}, "'gravel' is not one of"),
        ({"use_case": ["road"] * 3}, "3 conditions for 2 designs"),
        ({"use_case": ["road"] * 2, "prompt": list("abc")}, "counts of 2 and 3"),
        ({"prompt": " "}, "not empty"),
        ({"prompt": "red", "embedding": np.ones(512)}, "one aesthetic target"),
        ({"embedding": np.zeros(512)}, "all zeros"),
        ({"embedding": np.ones(768)}, "512 values, not 768"),
    ],
)
def test_bad_conditions_are_explained(evaluator, bikes, arguments, cause):
    with pytest.raises(BikeforgeError, match=cause):
        evaluator(bikes(2), Conditions(**arguments))


@pytest.mark.parametrize("device", ["gpu", "cuda:01", "cuda:99999999999", ""])
def test_an_unknown_device_is_named(device):
    with pytest.raises(BikeforgeError, match="Unknown device"):
        Evaluator(device=device)


def test_a_nan_in_a_tensor_is_never_scored(evaluator, bikes):
    one_hot = torch.tensor(design_matrix(bikes(2)))
    one_hot[1, NUMERIC_NAMES.index("Display RACK")] = torch.nan
    with pytest.raises(BikeforgeError, match=r"Row 2 .*'Display RACK'"):
        evaluator(one_hot)


def test_a_giant_frame_is_outside_the_training_data(evaluator, road_bike):
    giant = road_bike | {"Stack": 3000, "DT Length": 4000, "Saddle height": 3000}
    outside = evaluator.outside(pd.DataFrame([road_bike, giant]))
    assert not outside.iloc[0].drop("embedding").any()
    assert outside.iloc[1].all()


def test_design_criteria_need_no_drag_or_embedding_model(evaluator, bikes, tmp_path):
    for name in evaluator_module.DESIGN_MODELS:
        shutil.copytree(SHIPPED_MODELS / name, tmp_path / name)
    designs = from_one_hot(design_matrix(bikes(5)))
    criteria = design_criteria(designs, tmp_path).to_pandas()
    assert criteria.shape == (5, 20)
    np.testing.assert_allclose(criteria, evaluator(designs).to_pandas()[criteria.columns], 1e-6)
    assert design_criteria(designs.slice(0, 0), tmp_path).shape == (0, 20)


def test_names_and_metrics_load_without_torch():
    code = (
        "from bikeforge.scoring import metrics; from bikeforge.scoring.corrected import criteria; "
        "from bikeforge.models.surrogates import SURROGATE_VERSIONS; "
        "import sys; exit('torch' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


def test_learned_criteria_rank_designs_as_the_authors_do(evaluator, shared):
    theirs = pd.read_parquet(shared / "reference/scores/criteria_may.parquet").iloc[:, -24:]
    theirs.columns = [name for name in CRITERION_NAMES if name != "aesthetics"]
    ours = evaluator(real_designs(shared / "sources", "test")).to_pandas()
    same_load = real_designs(shared / "sources", "test")["BB textfield"].to_numpy() < 53.1
    for name in CRITERION_NAMES[6:12]:
        rows, least = (same_load, 0.7) if name.startswith("planar") else (slice(None), 0.8)
        assert ours[name][rows].corr(theirs[name], "spearman") > least, name
    assert ours["usability"].corr(theirs["usability"], "spearman") > 0.7
    agreed = ours["meets_constraints"] == (theirs.iloc[:, 9:] <= 0).all(axis=1)
    assert agreed[same_load].mean() > 0.93
    assert (ours["outside_range"] > 0).mean() < 0.01
