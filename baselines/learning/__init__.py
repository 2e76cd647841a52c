"""Small generative models over plain tensors, with one training loop and one DPP loss."""

from .diffusion import Diffusion
from .dpp import dpp_loss
from .gan import Gan
from .loop import Schedule, train
from .model import Auxiliary, Model, perceptron
from .vae import Vae

__all__ = [
    "Auxiliary",
    "Diffusion",
    "Gan",
    "Model",
    "Schedule",
    "Vae",
    "dpp_loss",
    "perceptron",
    "train",
]
