"""Pictures, masks and key points on the square that CLIP sees."""

import io
import math
import struct
from collections.abc import Sequence

import deflate
import numpy as np
import torch
from numpy.typing import NDArray
from PIL import Image

from ...models.clip.model import on_square

# The signature and header of a PNG, and the start of its first chunk.
_HEAD = struct.Struct(">16x2I5s4xI4s")
_PLAIN_PALETTE = bytes((8, 3, 0, 0, 0))  # 8 bits a pixel, not interlaced
_RUN_PAIRS = 1 << 15  # NumPy widens the indices, and so many stay in the cache


def square_pictures(pngs: Sequence[bytes], side_px: int) -> NDArray[np.uint8]:
    """(n, 3, side, side)."""
    pictures = np.empty((len(pngs), 3, side_px, side_px), np.uint8)
    # One buffer serves them all: a fresh one for each costs more in page faults than the decoding.
    buffer = np.empty(max(math.prod(_HEAD.unpack_from(png)[:2]) for png in pngs) // 2 + 1, "<u8")
    for picture, png in zip(pictures, pngs, strict=True):
        pixels = torch.from_numpy(_pixels(png, buffer))
        picture[:] = on_square(pixels, side_px).numpy().transpose(2, 0, 1)
    return pictures


def square_masks(pngs: Sequence[bytes], side_px: int) -> NDArray[np.uint8]:
    """(n, side, side). Each pixel takes the part that lies under its centre."""
    masks = np.empty((len(pngs), side_px, side_px), np.uint8)
    for mask, png in zip(masks, pngs, strict=True):
        parts = Image.open(io.BytesIO(png))
        square = Image.new("L", [max(parts.size)] * 2)
        square.paste(parts, tuple(_margins_px(np.array(parts.size)).tolist()))
        mask[:] = np.asarray(square.resize((side_px, side_px), Image.Resampling.NEAREST))
    return masks


def square_points(
    points: NDArray[np.float32], sizes: NDArray[np.int64], side_px: int
) -> NDArray[np.float32]:
    """(n, points, 2), from those on pictures of the (n, 2) `sizes`."""
    scales = side_px / sizes.max(1)[:, None, None]
    return ((points + _margins_px(sizes)[:, None]) * scales).astype(np.float32)


def _margins_px(sizes: NDArray[np.int64]) -> NDArray[np.int64]:
    return (sizes.max(-1, keepdims=True) - sizes) // 2


def _pixels(png: bytes, buffer: NDArray[np.uint64]) -> NDArray[np.uint8]:
    """(height, width, 4). Our own PNGs have one palette, one block of data and no filters."""
    width, height, layout, palette_bytes, first_chunk = _HEAD.unpack_from(png)
    data_at = _HEAD.size + palette_bytes + 12
    data_head = struct.pack(">I4s", max(len(png) - data_at - 16, 0), b"IDAT")
    if (layout, first_chunk, png[data_at - 8 : data_at]) == (_PLAIN_PALETTE, b"PLTE", data_head):
        data = deflate.zlib_decompress(png[data_at:-16], height * (1 + width))
        rows = np.frombuffer(data, np.uint8).reshape(height, 1 + width)
        if not rows[:, 0].any():
            palette = np.frombuffer(png, np.uint8, palette_bytes, _HEAD.size)
            return _coloured(rows[:, 1:], palette, buffer)
    return np.array(Image.open(io.BytesIO(png)).convert("RGBX"))


def _coloured(
    indices: NDArray[np.uint8], palette: NDArray[np.uint8], buffer: NDArray[np.uint64]
) -> NDArray[np.uint8]:
    """Looks pixels up two at a time, which is nearly twice as fast."""
    colours = np.zeros((256, 8), np.uint8)
    colours[: len(palette) // 3, :3] = palette.reshape(-1, 3)
    single = colours.view("<u8")
    pairs = np.zeros(-(-indices.size // 2), "<u2")
    pairs.view(np.uint8)[: indices.size].reshape(indices.shape)[:] = indices
    table, pixels = single.T | single << 32, buffer[: len(pairs)]
    for run in (slice(at, at + _RUN_PAIRS) for at in range(0, len(pairs), _RUN_PAIRS)):
        table.take(pairs[run], out=pixels[run], mode="wrap")
    return pixels.view(np.uint8)[: 4 * indices.size].reshape(*indices.shape, 4)
