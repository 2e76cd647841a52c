"""Bike-Bench's generative baselines, each a `Method`."""

from .augmented import oa_ddpm, oa_gan, oa_vae
from .guided import oa_ddpm_guided
from .tabular import ctgan, dataset, tvae

__all__ = ["ctgan", "dataset", "oa_ddpm", "oa_ddpm_guided", "oa_gan", "oa_vae", "tvae"]
