"""Small, quick PNGs of flat-coloured drawings, with a palette made for each."""

import struct

import deflate
import numpy as np
from numpy.typing import NDArray

Pixels = NDArray[np.uint32]  # height x width, 0xAARRGGBB

FLAT_RUN_PX = 6  # a colour that lasts this long is a fill, not the blend at an edge
MAX_FLAT_COLOURS = 64
EDGE_STEP = 12  # of 255, between the colours that edges are rounded to
COMPRESSION_LEVEL = 2


def encode_png(pixels: Pixels) -> bytes:
    """An 8-bit PNG in which fills keep their exact colours and the blends at edges are rounded."""
    height, width = pixels.shape
    # A drawing has a tenth as many runs of one colour as pixels, so the work is done on runs.
    flat = pixels.ravel()
    starts = np.flatnonzero(np.concatenate(([True], flat[1:] != flat[:-1])))
    lengths = np.diff(starts, append=flat.size)
    palette, indices = _quantise(flat[starts], lengths)
    rows = np.zeros((height, 1 + width), np.uint8)  # each starts with its filter: none
    rows[:, 1:] = np.repeat(indices, lengths).reshape(height, width)
    return b"".join(
        (
            b"\x89PNG\r\n\x1a\n",
            _chunk(b"IHDR", struct.pack(">IIBBBBB", width, height, 8, 3, 0, 0, 0)),
            _chunk(b"PLTE", palette.tobytes()),
            _chunk(b"IDAT", deflate.zlib_compress(rows.data, COMPRESSION_LEVEL)),
            _chunk(b"IEND", b""),
        )
    )


def _quantise(
    colours: Pixels, lengths: NDArray[np.intp]
) -> tuple[NDArray[np.uint8], NDArray[np.uint8]]:
    """An RGB palette for some runs, and each run's index in it."""
    fills, uses = np.unique(colours[lengths >= FLAT_RUN_PX], return_counts=True)
    fills = fills[np.argsort(-uses, kind="stable")[:MAX_FLAT_COLOURS]]
    keys = _key(colours)
    ordered = np.sort(colours)
    distinct = ordered[np.concatenate(([True], ordered[1:] != ordered[:-1]))]
    rgb = _rgb(distinct)
    step = EDGE_STEP
    while True:
        cells = (rgb + step // 2) // step
        edges = np.unique(cells @ np.array([1 << 16, 1 << 8, 1]))
        if len(fills) + len(edges) <= 256:
            break
        step += 2
    palette = np.concatenate((_rgb(fills), np.minimum(_rgb(edges) * step, 255)))
    # Whole numbers below 2**24 are exact in float32, so every machine picks the same colours.
    choices = palette.astype(np.float32)
    distances = (choices**2).sum(1) - 2 * rgb.astype(np.float32) @ choices.T
    nearest = np.empty(1 << 18, np.uint8)
    nearest[_key(distinct)] = distances.argmin(1)
    nearest[_key(fills[::-1])] = np.arange(len(fills))[::-1]
    return palette.astype(np.uint8), nearest.take(keys)


def _key(colours: Pixels) -> Pixels:
    """The top six bits of each channel."""
    return (colours >> 6 & 0x3F000) | (colours >> 4 & 0xFC0) | (colours >> 2 & 0x3F)


def _rgb(colours: NDArray[np.integer]) -> NDArray[np.int64]:
    return colours.astype(np.int64)[:, None] >> np.array([16, 8, 0]) & 255


def _chunk(kind: bytes, data: bytes | bytearray) -> bytes:
    return (
        struct.pack(">I", len(data)) + kind + data + struct.pack(">I", deflate.crc32(kind + data))
    )
