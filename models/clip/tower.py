"""CLIP's image tower, rearranged for speed from the weights of a `transformers` model.

Products run in half precision while the residual stream stays in float32. With `int8`, most of
the large products run in int8 instead. Rounding CLIP's activations to int8 fails because a few
channels are huge, so the stream is first turned by a fixed random rotation, folded into the
weights. That spreads those channels over all the others, and leaves every normalised token close
to a standard normal, whatever the picture: one scale fits, with no calibration.
"""

from typing import Any

import torch
from torch import Tensor
from torch.nn import functional

from .layers import Layer, linear, linear_int8, normed_linear_int8

_QUICK_GELU_SLOPE = 1.702


class _Stream:
    """Makes the layers that read from and write to the residual stream, rotated or not."""

    def __init__(self, width: int, dtype: torch.dtype, int8: bool) -> None:
        self.dtype, self.int8 = dtype, int8
        self.turn: Layer = torch.nn.Identity()
        self.turn_back: Layer = torch.nn.Identity()
        if int8:
            rotation = _rotation(width)
            self.turn = linear(rotation.T, None, torch.float32)
            self.turn_back = linear(rotation, None, torch.float32)

    def reader(
        self, norm: Any, weight: Tensor, bias: Tensor, int8: bool, silu: bool = False
    ) -> Layer:
        weight, bias = self.turn(weight * norm.weight), bias + weight @ norm.bias
        if int8:
            return normed_linear_int8(norm.eps, weight, bias, self.dtype, silu)
        product = linear(weight, bias, self.dtype, silu)
        return lambda x: product(functional.layer_norm(x, norm.normalized_shape, eps=norm.eps))

    def writer(self, weight: Tensor, bias: Tensor, int8: bool = False) -> Layer:
        make = linear_int8 if int8 else linear
        return make(self.turn(weight.T).T, self.turn(bias[None])[0], self.dtype)


class _Block:
    """One transformer layer."""

    def __init__(self, layer: Any, stream: _Stream, int8_mlp: bool) -> None:
        attention, mlp = layer.self_attn, layer.mlp
        self.heads = attention.num_heads
        parts = ((attention.q_proj, attention.scale), (attention.k_proj, 1), (attention.v_proj, 1))
        self.query_key_value = stream.reader(
            layer.layer_norm1,
            torch.cat([part.weight * scale for part, scale in parts]),
            torch.cat([part.bias * scale for part, scale in parts]),
            stream.int8,
        )
        self.mix = stream.writer(attention.out_proj.weight, attention.out_proj.bias)
        # quick_gelu(x) is silu(1.702 x) / 1.702, so the two factors fold into the weights.
        quick = mlp.config.hidden_act == "quick_gelu"
        slope = _QUICK_GELU_SLOPE if quick else 1.0
        self.widen = stream.reader(
            layer.layer_norm2, mlp.fc1.weight * slope, mlp.fc1.bias * slope, int8_mlp, silu=quick
        )
        self.activation = torch.nn.Identity() if quick else mlp.activation_fn
        self.narrow = stream.writer(mlp.fc2.weight / slope, mlp.fc2.bias, int8_mlp)

    def __call__(self, tokens: Tensor, keep: int | None = None) -> Tensor:
        """The first `keep` tokens after this layer, or all of them."""
        projected = self.query_key_value(tokens).unflatten(2, (3, self.heads, -1))
        query, key, value = projected.permute(2, 0, 3, 1, 4)
        if tokens.is_cpu:  # where the fused kernel is the slower for so few tokens
            scores = query[:, :, :keep] @ key.contiguous().mT
            attended = scores.float().softmax(-1).to(value.dtype) @ value
        else:
            attended = functional.scaled_dot_product_attention(
                query[:, :, :keep], key, value, scale=1
            )
        tokens = tokens[:, :keep].add_(self.mix(attended.transpose(1, 2).flatten(2)))
        return tokens.add_(self.narrow(self.activation(self.widen(tokens))))


class ImageTower:
    """Maps (n, side, side, 3) uint8 pixels to CLIP's projected embeddings."""

    def __init__(
        self, model: Any, mean: list[float], std: list[float], dtype: torch.dtype, int8: bool
    ) -> None:
        self.vision, self.projection = model.vision_model, model.visual_projection
        embeddings = self.vision.embeddings
        kernel = embeddings.patch_embedding.weight.permute(0, 2, 3, 1)
        kernel = kernel / kernel.new_tensor(std)
        # Measured from white, pixels are small whole numbers, which half precision holds exactly,
        # and the background adds no rounding error. CLIP is most sensitive at this first layer.
        self.embed_ink = linear(-kernel.flatten(1) / 255, None, dtype)
        self.patch_px = embeddings.patch_size
        self.white_tokens = embeddings.position_embedding.weight.clone()
        self.white_tokens[0] += embeddings.class_embedding
        self.white_tokens[1:] += (kernel * (1 - kernel.new_tensor(mean))).sum((1, 2, 3))
        self.stream = _Stream(embeddings.embed_dim, dtype, int8)
        # In int8, the first MLP would now and then misjudge a picture without colour. The last
        # sees only the class token, so its precision costs no time.
        layers = self.vision.encoder.layers
        self.blocks = [
            _Block(layer, self.stream, int8_mlp=int8 and 0 < index < len(layers) - 1)
            for index, layer in enumerate(layers)
        ]

    def __call__(self, pixels: Tensor) -> Tensor:
        rows = (255 - pixels).unflatten(1, (-1, self.patch_px)).unflatten(3, (-1, self.patch_px))
        patches = rows.transpose(2, 3).flatten(3).flatten(1, 2)
        tokens = self.white_tokens.repeat(len(pixels), 1, 1)
        tokens[:, 1:] += self.embed_ink(patches)
        tokens = self.stream.turn(self.vision.pre_layrnorm(tokens))
        for block in self.blocks[:-1]:
            tokens = block(tokens)
        class_token = self.stream.turn_back(self.blocks[-1](tokens, keep=1)[:, 0])
        return self.projection(self.vision.post_layernorm(class_token))


def _rotation(width: int) -> Tensor:
    """A fixed random rotation that keeps the all-ones direction, so layer norm commutes with it."""
    columns = torch.randn(2, width, width, generator=torch.Generator().manual_seed(0))
    columns[:, :, 0] = 1
    first, second = torch.linalg.qr(columns).Q
    return first @ second.T
