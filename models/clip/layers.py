"""The fastest linear layers that a device has."""

import platform
from collections.abc import Callable
from typing import Any

import torch
from scipy.linalg import hadamard
from torch import Tensor, nn
from torch.nn import functional

type Layer = Callable[[Tensor], Tensor]
_INT8_RANGE = 4.0  # in standard deviations; one normal value in 16,000 lies beyond
_MIXED_CHANNELS = 32


def has_fast_int8(device: torch.device) -> bool:
    """Without VNNI, int8 products overflow as well as being slow."""
    capabilities = torch.cpu.get_capabilities()
    has_vnni = any(map(capabilities.get, ("avx512_vnni", "avx_vnni")))
    return has_vnni and _works(device, lambda w: _int8_product(w, None, 1.0, w.dtype, True), 128)


def linear(weight: Tensor, bias: Tensor | None, dtype: torch.dtype, silu: bool = False) -> Layer:
    """A linear layer in `dtype`, optionally followed by SiLU."""
    weight, bias = weight.to(dtype), bias if bias is None else bias.to(dtype)
    if _works(weight.device, lambda w: _packed_product(w.to(dtype), None, True)):
        return _packed_product(weight, bias, silu)
    activation = functional.silu if silu else nn.Identity()
    return lambda x: activation(functional.linear(x.to(dtype), weight, bias))


def normed_linear_int8(
    eps: float, weight: Tensor, bias: Tensor, dtype: torch.dtype, silu: bool = False
) -> Layer:
    """A plain layer norm, then `linear` in int8. The norm's output must be close to normal."""
    width, step = weight.shape[1], _INT8_RANGE / 127
    # The cast to uint8 rounds down, so 128.5 makes it round to the nearest step about 128.
    gain, offset = torch.full([width], 1 / step), torch.full([width], 128.5)
    product = _int8_product(weight, bias, step, dtype, silu)
    return lambda x: product(functional.layer_norm(x, [width], gain, offset, eps).clamp_(0, 255))


def linear_int8(weight: Tensor, bias: Tensor, dtype: torch.dtype) -> Layer:
    """`linear` in int8 for any input, with a scale per token. Gives float32."""
    # Mixing neighbouring channels flattens the spikes that would otherwise set the scale.
    mixing = (torch.from_numpy(hadamard(_MIXED_CHANNELS)) / _MIXED_CHANNELS**0.5).to(dtype)
    mix = linear(mixing, None, dtype)
    unmixed = weight.unflatten(1, (-1, _MIXED_CHANNELS)) @ mixing.float().inverse()
    product = _int8_product(unmixed.flatten(1), None, 1.0, torch.float32)

    def layer(tokens: Tensor) -> Tensor:
        mixed = mix(tokens.reshape(-1, _MIXED_CHANNELS)).view(tokens.shape)
        gain = 126 / mixed.abs().amax(-1, keepdim=True).clamp_(min=1e-12)
        scaled = product(mixed.mul_(gain).round_().add_(128))
        return torch.addcdiv(bias, scaled, gain.float(), out=scaled)

    return layer


def _works(device: torch.device, make: Callable[[Tensor], Layer], zero: int = 0) -> bool:
    """Whether a oneDNN layer with SiLU runs and is right. Its operators are private to torch."""
    on_x86 = device.type == "cpu" and platform.machine().lower() in ("x86_64", "amd64")
    if not (on_x86 and torch.backends.mkldnn.is_available()):
        return False
    inputs = torch.arange(-4.0, 4.0)[None]
    try:
        outputs = make(torch.eye(8))(inputs + zero)
        return torch.allclose(outputs.float(), functional.silu(inputs), atol=0.02)
    except AttributeError, RuntimeError, TypeError:
        return False


def _packed_product(weight: Tensor, bias: Tensor | None, silu: bool) -> Layer:
    """oneDNN packs the weights once and fuses the activation. In float32 it also beats MKL."""
    onednn: Any = torch.ops.mkldnn
    packed, dtype = onednn._reorder_linear_weight(weight.contiguous(), 1024), weight.dtype
    fused = "swish" if silu else "none"
    return lambda x: onednn._linear_pointwise(x.to(dtype), packed, bias, fused, [], "")


def _int8_product(
    weight: Tensor, bias: Tensor | None, step: float, dtype: torch.dtype, silu: bool = False
) -> Layer:
    """A linear layer over codes from 0 to 255, which count in `step`s from 128."""
    onednn: Any = torch.ops.onednn
    scales = weight.abs().amax(1).clamp(min=1e-12) / 127
    packed = onednn.qlinear_prepack((weight / scales[:, None]).round().to(torch.int8), None)
    zeros = torch.zeros(len(weight), dtype=torch.long)
    fused = "swish" if silu else "none"
    # torch casts floats to bytes one by one, but by way of int16 in vectors.
    return lambda codes: onednn.qlinear_pointwise(
        codes.short().byte(), step, 128, packed, scales, zeros, bias, 1.0, 0, dtype, fused, [], ""
    )
