"""An SVG as pixels, and as a PNG."""

import threading
from collections.abc import Callable
from functools import cache
from importlib import import_module
from typing import Any

import numpy as np

from ...schemas.errors import BikeforgeError
from .png import Pixels, encode_png

DEFAULT_RASTERISER = "thorvg"

# ThorVG's scratch memory is shared by all canvases.
_THORVG_LOCK = threading.Lock()


def svg_to_png(svg: str, rasteriser: str = DEFAULT_RASTERISER) -> bytes:
    """One of our drawings as a PNG of its own size. The same SVG always gives the same bytes."""
    if rasteriser not in RASTERISERS:
        raise BikeforgeError(f"unknown rasteriser {rasteriser!r}: use {' or '.join(RASTERISERS)}")
    return encode_png(RASTERISERS[rasteriser](svg))


def _with_thorvg(svg: str) -> Pixels:
    # The binding keeps a ctypes class for every length of input, so there must be few lengths.
    data = svg.encode()
    data += b" " * (-len(data) % 4096)
    with _THORVG_LOCK:
        tvg, engine = _thorvg()
        canvas, picture = tvg.SwCanvas(engine), tvg.Picture(engine)
        try:
            loaded = picture.load_data(data, "svg", None, copy=True)
            canvas.add(picture)  # which now owns and frees it
            if loaded != tvg.Result.SUCCESS:
                raise BikeforgeError("not an SVG drawing")
            width, height = (round(side) for side in picture.get_size()[1:])
            canvas.set_target(width, height, cs=tvg.Colorspace.ARGB8888)
            canvas.draw(clear=False)
            canvas.sync()
        finally:
            canvas.destroy()
    return np.frombuffer(canvas.buffer_arr, np.uint32).reshape(height, width)


@cache
def _thorvg() -> tuple[Any, Any]:
    """The binding, and its one engine."""
    tvg = import_module("thorvg_python")
    return tvg, tvg.Engine(threads=0)


def _with_cairosvg(svg: str) -> Pixels:
    try:
        from cairosvg.parser import Tree
        from cairosvg.surface import PNGSurface
    except OSError as error:
        raise BikeforgeError("cairosvg needs the system's Cairo library (libcairo2)") from error

    surface: Any = PNGSurface(Tree(bytestring=svg.encode()), None, dpi=96).cairo
    surface.flush()
    pixels = np.frombuffer(surface.get_data(), np.uint32)
    return pixels.reshape(surface.get_height(), surface.get_width()).copy()


RASTERISERS: dict[str, Callable[[str], Pixels]] = {
    "thorvg": _with_thorvg,
    "cairosvg": _with_cairosvg,
}
