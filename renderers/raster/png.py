"""Small, quick PNGs of flat-coloured drawings, with a palette made for each."""

import struct

import deflate
import numpy as np
from numpy.typing import NDArray

type Pixels = NDArray[np.uint32]  # height x width, 0xAARRGGBB

# Anti-aliased edges are most of a PNG's size, so they are rounded to these levels. They are the
# drawing's commonest greys, which lets an edge often join the fill beside it.
GREY_LEVELS = np.array([0, 25, 64, 106, 128, 165, 204, 255], np.uint32)
CHANNEL_LEVELS = np.array([12, 64, 112, 160, 204, 255], np.uint32)  # for edges that are not grey
FILL_PX = 3  # a colour that lasts this far across and down is a fill
COMPRESSION_LEVEL = 5

_NEAREST_GREY, _NEAREST_CHANNEL = (
    abs(np.arange(256)[:, None] - levels.astype(int)).argmin(1).astype(np.uint8)
    for levels in (GREY_LEVELS, CHANNEL_LEVELS)
)
_CUBE = CHANNEL_LEVELS[:, None, None] << 16 | CHANNEL_LEVELS[:, None] << 8 | CHANNEL_LEVELS
_EDGE_COLOURS = np.concatenate((GREY_LEVELS * 0x010101, _CUBE.ravel())) | 0xFF000000
_MAX_FILLS = 256 - len(_EDGE_COLOURS)


def encode_png(pixels: Pixels) -> bytes:
    """An opaque 8-bit PNG in which fills keep their exact colours and edges are rounded."""
    height, width = pixels.shape
    # A drawing has a tenth as many runs of one colour as pixels, so the work is done on runs.
    is_start = np.ones((height, 1 + width), bool)  # column 0 is the byte that says "no filter"
    np.not_equal(pixels[:, 1:], pixels[:, :-1], out=is_start[:, 2:])
    starts = np.flatnonzero(is_start)
    lengths = np.diff(starts, append=is_start.size)
    first_pixels = starts - starts // (1 + width) - 1
    palette, indices = _quantise(pixels, first_pixels, lengths)
    rows = np.repeat(indices, lengths)
    rows[:: 1 + width] = 0
    return b"".join(
        (
            b"\x89PNG\r\n\x1a\n",
            _chunk(b"IHDR", struct.pack(">IIBBBBB", width, height, 8, 3, 0, 0, 0)),
            _chunk(b"PLTE", _channels(palette).tobytes()),
            _chunk(b"IDAT", deflate.zlib_compress(rows.data, COMPRESSION_LEVEL)),
            _chunk(b"IEND", b""),
        )
    )


def _quantise(
    pixels: Pixels, starts: NDArray[np.intp], lengths: NDArray[np.intp]
) -> tuple[Pixels, NDArray[np.uint8]]:
    """A palette, and the index in it of each run of `pixels`."""
    colours = pixels.take(starts)
    red, green, blue = _channels(colours).T
    indices = _NEAREST_GREY.take(red)
    tinted = np.flatnonzero((red != green) | (green != blue))
    red, green, blue = _NEAREST_CHANNEL.take(_channels(colours[tinted]).T)
    size = len(CHANNEL_LEVELS)
    indices[tinted] = len(GREY_LEVELS) + (red * size + green) * size + blue

    long = np.flatnonzero((lengths >= FILL_PX) & (_EDGE_COLOURS.take(indices) != colours))
    long_colours = colours[long]
    below = starts[long] + FILL_PX // 2 + np.arange(1, FILL_PX)[:, None] * pixels.shape[1]
    is_fill = (pixels.take(below, mode="clip") == long_colours).all(0)
    fills, uses = np.unique(long_colours[is_fill], return_counts=True)
    fills = np.sort(fills[np.argsort(-uses, kind="stable")[:_MAX_FILLS]])
    exact = np.isin(long_colours, fills)
    indices[long[exact]] = len(_EDGE_COLOURS) + np.searchsorted(fills, long_colours[exact])
    return np.concatenate((_EDGE_COLOURS, fills), dtype=np.uint32), indices


def _channels(colours: Pixels) -> NDArray[np.uint8]:
    """Red, green and blue, as three columns."""
    return colours.astype("<u4", copy=False).view(np.uint8).reshape(-1, 4)[:, 2::-1]


def _chunk(kind: bytes, data: bytes | bytearray) -> bytes:
    body = kind + data
    return struct.pack(">I", len(data)) + body + struct.pack(">I", deflate.crc32(body))
