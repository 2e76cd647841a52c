"""The paper's six models: each is trained on a problem, then asked for designs."""

from collections.abc import Callable

import torch
from torch import Tensor

from ...models.devices import torch_threads
from ...scoring.metrics.inputs import Floats
from ..learning import Auxiliary, Gan, Schedule, Vae, dpp_loss
from .problem import DESIGNS, Guide, Problem

GAN, VAE, CONDITIONAL_GAN, CONDITIONAL_VAE = "GAN", "VAE", "cGAN", "cVAE"
MO_PADGAN, DTAI_GAN = "MO-PaDGAN", "DTAI-GAN"

QUALITY_EXPONENT = 5.0
# Guided from the first step, a GAN settles on the nearest local optimum and never finds the data.
GUIDANCE_START = 0.3
LEAST_QUALITY = 1e-3  # KNO1 dips below zero, where a quality has no logarithm


def generate(problem: Problem, model: str, steps: int, seed: int) -> Floats:
    """The designs of a newly trained model. It learns standardised columns."""
    data = torch.tensor(problem.designs, dtype=torch.float32)
    centre, spread = _scaling(data)
    labels = asked = None
    if model in (CONDITIONAL_GAN, CONDITIONAL_VAE):
        labels = torch.tensor(problem.data[problem.options["conditions"]].to_numpy())
        mean, deviation = _scaling(labels)
        labels, asked = ((it - mean) / deviation for it in (labels, problem.options["condition"]))

    standard = (data - centre) / spread
    if model in (VAE, CONDITIONAL_VAE):
        learner, momentum = Vae(standard, labels, seed=seed), 0.9
    else:
        learner, momentum = Gan(standard, labels, hidden=problem.gan_widths, seed=seed), 0.5
    auxiliary = None
    if problem.guide and model in (MO_PADGAN, DTAI_GAN):
        auxiliary = _guidance(problem.guide, model, lambda it: it * spread + centre, learner.random)

    schedule = Schedule(
        steps, batch_size=problem.batch_rows, momentum=momentum, annealed=problem.annealed
    )
    # One thread, because the order of sums, and so the designs, would depend on the count.
    with torch_threads(1):
        learner.fit(schedule, auxiliary)
        return (learner.sample(DESIGNS, asked) * spread + centre).double().numpy()


def _guidance(
    guide: Guide, model: str, in_units: Callable[[Tensor], Tensor], random: torch.Generator
) -> Auxiliary:
    def weighted_merit(designs: Tensor) -> Tensor:
        """Fresh weights for each design spread a batch along the Pareto front."""
        merits = guide.merits(designs)
        weights = torch.rand(merits.shape, generator=random)
        return (weights * merits).sum(1) / weights.sum(1)

    quality = weighted_merit if model == MO_PADGAN else guide.achievement

    def loss(samples: Tensor, _: Tensor) -> Tensor:
        log_quality = quality(in_units(samples)).clamp(min=LEAST_QUALITY).log()
        return guide.dpp_weight * dpp_loss(samples, log_quality, exponent=QUALITY_EXPONENT)

    return Auxiliary(loss, start=GUIDANCE_START)


def _scaling(rows: Tensor) -> tuple[Tensor, Tensor]:
    spread = rows.std(0, keepdim=True)
    return rows.mean(0, keepdim=True), spread.where(spread > 0, 1)
