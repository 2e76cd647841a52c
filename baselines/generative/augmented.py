"""The optimisation-augmented models: a GAN, a VAE and a diffusion model that learn from scores."""

from collections.abc import Callable
from functools import partial
from typing import Any

import pyarrow as pa

from ..learning import Auxiliary, Diffusion, Gan, Model, Schedule, Vae
from ..task import Task
from .budget import seconds_for, usable_seconds
from .problem import Problem

PLAIN_SHARE = 0.3  # of the training time, before the evaluator joins in
DDPM_RATE = 5e-3
schedule = partial(Schedule, annealed=True, gradient_limit=1.0)


def oa_gan(task: Task) -> pa.Table:
    """A GAN whose generator also lowers the DPP loss of its samples."""
    gan = partial(Gan, hidden=(256, 256), latent=64, latent_deviation=1.0, blur=0.3)
    return _train_and_sample(task, gan, dpp_weight=4.0, learning_rate=1e-3, momentum=0.5)


def oa_vae(task: Task) -> pa.Table:
    """A VAE that also lowers the DPP loss of its reconstructions."""
    vae = partial(Vae, hidden=(256, 256), latent=32, kl_weight=0.004)
    return _train_and_sample(task, vae, dpp_weight=0.16, learning_rate=3e-3)


def oa_ddpm(task: Task) -> pa.Table:
    """A diffusion model that also lowers the DPP loss of its estimates of the clean design."""
    return _train_and_sample(task, Diffusion, dpp_weight=0.18, learning_rate=DDPM_RATE)


def _train_and_sample(
    task: Task, build: Callable[..., Model], dpp_weight: float, **adam: Any
) -> pa.Table:
    problem = Problem(task)
    model = build(problem.data, problem.training_inputs, paired=False, seed=task.seed)
    asked = problem.asked_inputs
    sampling_s = seconds_for(task, lambda count: model.sample(count, asked[:1]))
    model.fit(schedule(seconds=PLAIN_SHARE * (usable_seconds(task) - sampling_s), **adam))
    dpp = Auxiliary(lambda samples, rows: dpp_weight * problem.training_loss(samples, rows))
    model.fit(schedule(seconds=usable_seconds(task) - sampling_s, **adam), dpp)
    return problem.designs(model.sample(task.count, asked))
