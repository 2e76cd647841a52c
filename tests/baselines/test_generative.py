import math
import os
import time

import numpy as np
import pytest
import torch

from bikeforge.baselines import generative
from bikeforge.baselines.generative.spaces import ConditionSpace, DesignSpace
from bikeforge.baselines.generative.tabular import _one_process
from bikeforge.baselines.quality import AggregateQuality, criteria_of, penalty
from bikeforge.schemas.design_files import design_matrix
from bikeforge.schemas.encoding import to_one_hot
from bikeforge.schemas.parameters import ONE_HOT_NAMES
from bikeforge.scoring import Conditions, Rider

AUGMENTED = ["oa_gan", "oa_vae", "oa_ddpm", "oa_ddpm_guided"]


class Metered:
    """An evaluator that keeps the time: 10 ms to read the clock, and 1 ms to judge a design."""

    def __init__(self, evaluator):
        self.evaluator, self.device = evaluator, evaluator.device
        self.now_s, self.riders = 0.0, set()

    def clock(self):
        self.now_s += 0.01
        return self.now_s

    def __call__(self, designs, conditions):
        self.now_s += 0.001 * len(designs)
        self.riders |= set(conditions.riders_mm[:, 0])
        return self.evaluator(designs, conditions)


@pytest.fixture
def metered_task(make_task, evaluator, training_designs, monkeypatch):
    """Tasks whose time does not depend on the machine."""

    def make(designs=200, **fields):
        metered = Metered(evaluator)
        monkeypatch.setattr(time, "monotonic", metered.clock)
        few = training_designs[:designs]
        return make_task(evaluator=metered, started_s=0.0, training_designs=few, **fields)

    return make


def test_penalty_is_the_papers_equation_3():
    values = torch.tensor([-0.3, 0.0, 0.5], requires_grad=True)
    assert penalty(values).tolist() == pytest.approx([math.exp(-3), 1, 6])
    penalty(values).sum().backward()
    assert values.grad.tolist() == pytest.approx([10 * math.exp(-3), 0, 10])


def test_aggregate_quality_by_hand():
    criteria = torch.tensor([[4.0] * 10 + [1.0] + [-0.2] * 14])
    quality = AggregateQuality(torch.full((25,), 2.0))
    assert quality(criteria).item() == pytest.approx(10 * 2 + 6 + 14 / math.e)


def test_each_objective_of_the_training_designs_weighs_one_on_average(make_task):
    task = make_task(conditional=False)
    objectives = task.evaluator(task.training_designs, task.conditions).objectives
    scaled = objectives / AggregateQuality.for_task(task).weights[:10]
    assert scaled.mean(0).tolist() == pytest.approx([1] * 10)


def test_design_space_round_trips_and_stays_in_the_training_range(training_designs):
    one_hot = torch.from_numpy(to_one_hot(training_designs))
    one_hot[:, 0] = 400  # a column that never varies
    space = DesignSpace(one_hot)
    torch.testing.assert_close(space.decode(space.encode(one_hot)), one_hot, atol=1e-3, rtol=1e-5)
    wild = space.decode(1e4 * torch.randn(50, 90, generator=torch.Generator().manual_seed(0)))
    assert ((wild >= one_hot.amin(0)) & (wild <= one_hot.amax(0))).all()


def test_condition_space_keeps_only_what_varies(make_task):
    varied = make_task().training_conditions(300).to_matrix()
    inputs = ConditionSpace(varied).encode(varied)
    assert inputs.std(0, correction=0).tolist() == pytest.approx([1] * (6 + 3 + 16), abs=1e-4)
    assert ConditionSpace(varied[:1]).encode(varied[:1]).shape == (1, 0)
    no_target = Conditions(use_case=["road", "mtb"]).to_matrix()
    assert ConditionSpace(no_target).encode(no_target).tolist() == [[1, -1], [-1, 1]]


def test_dataset_draws_training_designs_by_seed(make_task, training_designs):
    drawn = generative.dataset(make_task(count=600))
    assert len(drawn) == 600
    assert set(map(bytes, to_one_hot(drawn))) <= set(map(bytes, to_one_hot(training_designs)))
    assert drawn == generative.dataset(make_task(count=600))
    assert drawn != generative.dataset(make_task(count=600, seed=1))


@pytest.mark.parametrize("name", ["ctgan", "tvae"])
def test_tabular_models_stop_in_time_and_never_evaluate(name, metered_task):
    pytest.importorskip("ctgan")  # loaded before the clock is replaced
    task = metered_task(designs=12, budget_s=0.05)
    before = torch.get_rng_state(), np.random.get_state()[1].copy()
    designs = design_matrix(getattr(generative, name)(task))
    real = to_one_hot(task.training_designs)
    assert len(np.unique(designs, axis=0)) == task.count
    assert ((designs >= real.min(0)) & (designs <= real.max(0))).all()
    assert not task.evaluator.riders
    assert torch.get_rng_state().equal(before[0])
    assert (np.random.get_state()[1] == before[1]).all()


def test_tabular_models_encode_on_one_core(monkeypatch):
    monkeypatch.setenv("LOKY_MAX_CPU_COUNT", "2")
    from ctgan.data_transformer import Parallel, delayed

    with _one_process():
        assert set(Parallel(n_jobs=-1)(delayed(os.getpid)() for _ in range(4))) == {os.getpid()}
    assert os.environ["LOKY_MAX_CPU_COUNT"] == "2"


@pytest.mark.parametrize("name", AUGMENTED)
def test_augmented_models_beat_their_data_within_the_budget(name, metered_task, evaluator):
    task = metered_task(count=40, budget_s=2.4)
    designs = getattr(generative, name)(task)
    assert 0 < task.seconds_left < 0.2 * task.budget_s
    saw_the_test_conditions = task.conditions.riders_mm[0, 0] in task.evaluator.riders
    assert saw_the_test_conditions == (name == "oa_ddpm_guided")

    quality = AggregateQuality.for_task(task)
    made, real = (evaluator(d, task.conditions) for d in (designs, task.training_designs[:40]))
    assert quality(criteria_of(made)).median() < 0.9 * quality(criteria_of(real)).median()


def test_guidance_fits_each_design_to_its_own_rider(metered_task):
    scales = np.tile([0.85, 1.15], 20)[:, None]
    riders = Conditions(scales * list(vars(Rider()).values()), embedding=np.ones(512))
    task = metered_task(count=40, budget_s=2.4, conditions=riders)
    heights_mm = to_one_hot(generative.oa_ddpm_guided(task))[
        :, ONE_HOT_NAMES.index("Saddle height")
    ]
    assert np.median(heights_mm[1::2]) > np.median(heights_mm[::2]) + 50


@pytest.mark.parametrize("name", AUGMENTED)
def test_one_condition_and_no_time_still_give_designs_by_seed(name, metered_task):
    def run(seed):
        task = metered_task(designs=20, count=3, conditional=False, budget_s=0.0, seed=seed)
        return getattr(generative, name)(task)

    assert design_matrix(run(0)).shape == (3, 90)
    assert run(0) == run(0) != run(1)
