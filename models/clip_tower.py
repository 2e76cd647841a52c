"""CLIP's image tower, rearranged for speed. The weights and norms are those of `transformers`."""

import platform
from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional

_QUICK_GELU_SLOPE = 1.702


def _linear(
    weight: Tensor, bias: Tensor | None, dtype: torch.dtype, silu: bool = False
) -> Callable[[Tensor], Tensor]:
    """A linear layer in `dtype`, optionally followed by SiLU."""
    weight, bias = weight.to(dtype), bias if bias is None else bias.to(dtype)
    on_x86 = weight.is_cpu and platform.machine().lower() in ("x86_64", "amd64")
    if on_x86 and torch.backends.mkldnn.is_available():
        # oneDNN packs the weights once and fuses the activation. In float32 it also beats MKL.
        onednn: Any = torch.ops.mkldnn
        packed = onednn._reorder_linear_weight(weight, 1024)
        fused = "swish" if silu else "none"
        return lambda x: onednn._linear_pointwise(x.to(dtype), packed, bias, fused, [], "")
    activation = functional.silu if silu else torch.nn.Identity()
    return lambda x: activation(functional.linear(x.to(dtype), weight, bias))


class _Block:
    """One transformer layer. Products run in `dtype`; the residual stream stays in float32."""

    def __init__(self, layer: Any, dtype: torch.dtype) -> None:
        attention, mlp = layer.self_attn, layer.mlp
        parts = (attention.q_proj, attention.k_proj, attention.v_proj)
        self.heads = attention.num_heads
        self.norm_1, self.norm_2 = layer.layer_norm1, layer.layer_norm2
        self.query_key_value = _linear(
            torch.cat([part.weight for part in parts]),
            torch.cat([part.bias for part in parts]),
            dtype,
        )
        self.mix = _linear(attention.out_proj.weight, attention.out_proj.bias, dtype)
        # quick_gelu(x) is silu(1.702 x) / 1.702, so the two factors fold into the weights.
        quick = mlp.config.hidden_act == "quick_gelu"
        slope = _QUICK_GELU_SLOPE if quick else 1.0
        self.widen = _linear(mlp.fc1.weight * slope, mlp.fc1.bias * slope, dtype, silu=quick)
        self.activation = torch.nn.Identity() if quick else mlp.activation_fn
        self.narrow = _linear(mlp.fc2.weight / slope, mlp.fc2.bias, dtype)

    def __call__(self, tokens: Tensor, keep: int | None = None) -> Tensor:
        """The first `keep` tokens after this layer, or all of them."""
        projected = self.query_key_value(self.norm_1(tokens))
        query, key, value = projected.unflatten(2, (3, self.heads, -1)).permute(2, 0, 3, 1, 4)
        attended = functional.scaled_dot_product_attention(query[:, :, :keep], key, value)
        tokens = tokens[:, :keep].add_(self.mix(attended.transpose(1, 2).flatten(2)))
        return tokens.add_(self.narrow(self.activation(self.widen(self.norm_2(tokens)))))


class ImageTower:
    """Maps (n, side, side, 3) uint8 pixels to CLIP's projected embeddings."""

    def __init__(self, model: Any, mean: list[float], std: list[float], dtype: torch.dtype) -> None:
        self.vision, self.projection = model.vision_model, model.visual_projection
        embeddings = self.vision.embeddings
        kernel = embeddings.patch_embedding.weight.permute(0, 2, 3, 1)
        kernel = kernel / kernel.new_tensor(std)
        # Measured from white, pixels are small whole numbers, which half precision holds exactly,
        # and the background adds no rounding error. CLIP is most sensitive at this first layer.
        white_patch = (kernel * (1 - kernel.new_tensor(mean))).sum((1, 2, 3))
        self.embed_ink = _linear(-kernel.flatten(1) / 255, None, dtype)
        self.patch_px = embeddings.patch_size
        self.white_tokens = embeddings.position_embedding.weight.clone()
        self.white_tokens[0] += embeddings.class_embedding
        self.white_tokens[1:] += white_patch
        self.blocks = [_Block(layer, dtype) for layer in self.vision.encoder.layers]

    def __call__(self, pixels: Tensor) -> Tensor:
        rows = (255 - pixels).unflatten(1, (-1, self.patch_px)).unflatten(3, (-1, self.patch_px))
        patches = rows.transpose(2, 3).flatten(3).flatten(1, 2)
        tokens = self.white_tokens.repeat(len(pixels), 1, 1)
        tokens[:, 1:] += self.embed_ink(patches)
        tokens = self.vision.pre_layrnorm(tokens)
        for block in self.blocks[:-1]:
            tokens = block(tokens)
        class_token = self.blocks[-1](tokens, keep=1)[:, 0]
        return self.projection(self.vision.post_layernorm(class_token))
