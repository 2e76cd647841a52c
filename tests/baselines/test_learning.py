import itertools
import math

import numpy as np
import pytest
import torch
from scipy.spatial.distance import cdist

from bikeforge.baselines.learning import (
    Auxiliary,
    Diffusion,
    Gan,
    Schedule,
    Vae,
    dpp_loss,
    loop,
    train,
)
from bikeforge.schemas.errors import BikeforgeError

MODELS = [Gan, Vae, Diffusion]
SMALL = (32, 32)


def normal(*shape):
    return torch.randn(shape, generator=torch.Generator().manual_seed(0))


def schedule(steps):
    return Schedule(steps, batch_size=64, learning_rate=5e-3, momentum=0.5, annealed=True)


def test_dpp_loss_is_the_determinant_of_the_weighted_kernel():
    points, quality = normal(6, 3).double(), torch.linspace(0.2, 0.9, 6).double()
    kernel = np.exp(-cdist(points, points, "sqeuclidean") / (2 * 0.7**2))
    expected = -np.linalg.slogdet(kernel * np.outer(quality, quality) ** 5)[1] / 6
    loss = dpp_loss(points, quality.log(), exponent=5, bandwidth=0.7)
    assert loss.item() == pytest.approx(expected, abs=1e-4)


def test_dpp_loss_pushes_close_samples_apart_and_survives_equal_ones():
    points = torch.tensor([[0.0], [0.1], [5.0], [5.0]], requires_grad=True)
    dpp_loss(points, torch.zeros(4)).backward()
    assert points.grad[0] > 0 > points.grad[1]
    assert points.grad.isfinite().all()


def test_a_schedule_ends_with_its_steps_or_its_seconds():
    def progress(steps, seconds):
        return list(loop.paced_steps(steps, seconds, itertools.count().__next__))

    assert progress(4, math.inf) == [0, 0.25, 0.5, 0.75]
    assert progress(100, 4) == [0, 0.25, 0.5]
    assert progress(math.inf, -1) == []
    with pytest.raises(BikeforgeError, match="steps or of seconds"):
        Schedule()


def test_training_finds_a_minimum_past_gradients_that_are_not_finite():
    network = torch.nn.ParameterList([torch.zeros(())])
    factors = itertools.cycle([1, 1, math.nan])
    plan = Schedule(300, learning_rate=0.1, annealed=True, gradient_limit=1)
    assert train({network: lambda _: (network[0] - 3) ** 2 * next(factors)}, plan) == 300
    assert network[0].item() == pytest.approx(3, abs=0.02)


@pytest.mark.parametrize("kind", MODELS)
def test_a_model_follows_its_condition(kind):
    conditions = normal(500, 1).sign()
    model = kind(conditions + 0.1 * normal(500, 2), conditions, hidden=SMALL)
    model.fit(schedule(300))
    for wanted in (-1.0, 1.0):
        samples = model.sample(200, torch.tensor([[wanted]]))
        assert samples.mean(0).tolist() == pytest.approx([wanted] * 2, abs=0.25)


@pytest.mark.parametrize("kind", MODELS)
def test_an_auxiliary_loss_gives_unpaired_conditions_a_meaning(kind):
    pool = torch.tensor([[-1.0], [1.0]])
    model = kind(normal(500, 1), pool, hidden=SMALL, paired=False)
    model.fit(schedule(150), Auxiliary(lambda x, rows: 5 * (x - pool[rows]).square().mean()))
    assert model.sample(100, pool[:1]).mean() < -0.6
    assert model.sample(100, pool[1:]).mean() > 0.6


@pytest.mark.parametrize("kind", MODELS)
def test_the_seed_decides_and_the_global_state_is_left_alone(kind):
    def samples(seed):
        model = kind(normal(50, 2), hidden=SMALL, seed=seed)
        model.fit(schedule(3))
        return model.sample(5)

    before = torch.get_rng_state()
    assert samples(0).equal(samples(0))
    assert not samples(0).equal(samples(1))
    assert torch.get_rng_state().equal(before)


def test_diffusion_keeps_the_spread_of_a_gaussian_and_obeys_its_guide():
    model = Diffusion(normal(2000, 1), hidden=SMALL)
    for weights in model.network.parameters():
        weights.data.zero_()  # the exact velocity for standard normal data
    assert model.sample(5000).std().item() == pytest.approx(1, abs=0.08)
    assert model.sample(100, guide=lambda clean, _: clean.clamp(min=1)).min() >= 1


def test_conditions_of_the_wrong_shape_are_refused():
    with pytest.raises(BikeforgeError, match="10 rows have 3 conditions"):
        Vae(normal(10, 2), normal(3, 1))
    with pytest.raises(BikeforgeError, match="1 or 4 conditions of 1 values"):
        Vae(normal(10, 2), normal(10, 1)).sample(4)
