"""The optimisation-augmented models: a GAN, a VAE and a diffusion model that learn from scores."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import pyarrow as pa

from ..learning import Auxiliary, Diffusion, Gan, Model, Schedule, Vae
from ..task import Task
from .budget import seconds_for, usable_seconds
from .problem import Problem

PLAIN_SHARE = 0.3  # of the training time, before the evaluator joins in


@dataclass(frozen=True)
class Recipe:
    build: Callable[..., Model]
    learning_rate: float
    momentum: float
    dpp_weight: float

    def schedule(self, seconds: float) -> Schedule:
        return Schedule(
            seconds=seconds,
            learning_rate=self.learning_rate,
            momentum=self.momentum,
            annealed=True,
            gradient_limit=1.0,
        )


GAN = Recipe(
    partial(Gan, hidden=(256, 256), latent=64, latent_deviation=1.0, blur=0.3),
    learning_rate=1e-3,
    momentum=0.5,
    dpp_weight=4.0,
)
VAE = Recipe(
    partial(Vae, hidden=(256, 256), latent=32, kl_weight=0.004),
    learning_rate=3e-3,
    momentum=0.9,
    dpp_weight=0.16,
)
DDPM = Recipe(Diffusion, learning_rate=5e-3, momentum=0.9, dpp_weight=0.18)


def oa_gan(task: Task) -> pa.Table:
    """A GAN whose generator also lowers the DPP loss of its samples."""
    return _train_and_sample(GAN, task)


def oa_vae(task: Task) -> pa.Table:
    """A VAE that also lowers the DPP loss of its reconstructions."""
    return _train_and_sample(VAE, task)


def oa_ddpm(task: Task) -> pa.Table:
    """A diffusion model that also lowers the DPP loss of its estimates of the clean design."""
    return _train_and_sample(DDPM, task)


def _train_and_sample(recipe: Recipe, task: Task) -> pa.Table:
    problem = Problem(task)
    model = recipe.build(problem.data, problem.training_inputs, paired=False, seed=task.seed)
    asked = problem.asked_inputs
    sampling_s = seconds_for(task, lambda count: model.sample(count, asked[:1]))
    model.fit(recipe.schedule(PLAIN_SHARE * (usable_seconds(task) - sampling_s)))
    dpp = Auxiliary(lambda samples, rows: recipe.dpp_weight * problem.training_loss(samples, rows))
    model.fit(recipe.schedule(usable_seconds(task) - sampling_s), dpp)
    return problem.designs(model.sample(task.count, asked))
