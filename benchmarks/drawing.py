"""CPU time and size of a design's XML, SVG, PNG and mask, beside cairosvg.svg2png.

python benchmarks/drawing.py
"""

import time
from collections.abc import Callable, Sequence
from io import BytesIO
from typing import Any

import cairosvg
import numpy as np
import pyarrow as pa
from PIL import Image

from bikeforge.models.generator import Generator
from bikeforge.models.store import SHIPPED_MODELS
from bikeforge.renderers import design_to_xml, part_mask, svg_to_png, xml_to_svg

DESIGNS, BASELINE_DESIGNS = 300, 60


def timed(name: str, step: Callable[[Any], Any], inputs: Sequence[Any]) -> tuple[list[Any], float]:
    step(inputs[0])
    start = time.process_time()
    outputs = [step(item) for item in inputs]
    each_ms = (time.process_time() - start) / len(inputs) * 1000
    size_kb = np.mean([len(output) for output in outputs]) / 1000
    line = f"{name:18}{each_ms:7.2f} ms{size_kb:7.1f} kB"
    if isinstance(outputs[0], str):
        packed = pa.compress("".join(outputs).encode(), "zstd")
        line += f" ({len(packed) / len(outputs) / 1000:.1f} kB in a zstd column)"
    print(line)
    return outputs, each_ms


def rgb(png: bytes) -> np.ndarray:
    return np.asarray(Image.open(BytesIO(png)).convert("RGB"), np.int16)


def main() -> None:
    designs = Generator.load(SHIPPED_MODELS / "generator").designs(0, 0, DESIGNS)[0].to_pylist()
    xmls, _ = timed("design_to_xml", design_to_xml, designs)
    svgs, svg_ms = timed("xml_to_svg", xml_to_svg, xmls)
    pngs, png_ms = timed("svg_to_png", svg_to_png, svgs)
    timed("part_mask", lambda xml: part_mask(xml).tobytes(), xmls[:BASELINE_DESIGNS])
    sample = [svg.encode() for svg in svgs[:BASELINE_DESIGNS]]
    references, baseline_ms = timed("cairosvg.svg2png", cairosvg.svg2png, sample)
    differences = [abs(rgb(a) - rgb(b)).mean() for a, b in zip(pngs, references, strict=False)]
    print(f"XML to PNG is {baseline_ms / (svg_ms + png_ms):.1f}x as fast as svg2png alone")
    print(f"Difference from its picture: mean {np.mean(differences):.2f} of 255, ", end="")
    print(f"worst {max(differences):.2f}")


if __name__ == "__main__":
    main()
