"""The quality-weighted determinantal point process (DPP) loss of PaDGAN."""

import torch
from torch import Tensor

JITTER = 1e-5  # keeps the determinant positive when two samples coincide


def dpp_loss(
    samples: Tensor, log_quality: Tensor, *, exponent: float = 1.0, bandwidth: float = 1.0
) -> Tensor:
    """-ln det(L) / n, which is low for a batch that is both good and varied.

    L[i, j] = S[i, j] (q[i] q[j])^exponent, where S = exp(-d² / 2 bandwidth²) + JITTER I. The
    qualities factor out of the determinant, so even a very poor sample keeps its gradient.
    """
    points = samples.double() / bandwidth
    products = points @ points.T
    halves = products.diagonal() / 2
    similarity = (products - halves - halves[:, None]).exp()
    jitter = JITTER * torch.eye(len(points), dtype=points.dtype, device=points.device)
    diversity = (similarity + jitter).logdet().to(samples.dtype) / len(points)
    return -diversity - 2 * exponent * log_quality.mean()
