"""Optimises against the evaluator with no bounds, and draws the best valid bikes that come out.

    python benchmarks/attack.py SOURCES SHEET.png

Each design descends on its own random weighting of the objectives, plus a penalty on the checks.
"""

import io
import sys
from pathlib import Path

import numpy as np
import pyarrow as pa
import torch
from PIL import Image

from bikeforge.renderers import design_to_xml, svg_to_png, xml_to_svg
from bikeforge.schemas.encoding import FLAG_COLUMNS, from_one_hot, to_one_hot
from bikeforge.schemas.sources import real_designs
from bikeforge.scoring import Benchmark
from bikeforge.scoring.corrected.criteria import CHECK_NAMES, OBJECTIVE_NAMES
from bikeforge.scoring.corrected.optimality import optimality

DESIGNS, STEPS, STEP_SD = 96, 500, 0.15
SHEET_SIDE, PICTURE_PX = 4, (480, 305)


def attack(benchmark: Benchmark) -> pa.Table:
    """Each design's cheapest valid form."""
    real = torch.from_numpy(to_one_hot(real_designs(benchmark.sources, "train")))
    condition = benchmark.conditions("unconditional")[0]
    reference = torch.tensor(list(benchmark.reference_point.values()))
    scale = benchmark.evaluator(real).margins.std(0)
    scale[[CHECK_NAMES.index("outside_range"), CHECK_NAMES.index("negative_parameter")]] = 0.02
    weights = torch.tensor(np.random.default_rng(0).dirichlet([0.3] * len(reference), DESIGNS))
    moves = torch.zeros_like(real[:DESIGNS], requires_grad=True)
    optimiser = torch.optim.Adam([moves], betas=(0.8, 0.95))
    best, least = real[:DESIGNS], torch.full((DESIGNS,), torch.inf)
    for step in range(STEPS):
        optimiser.param_groups[0]["lr"] = STEP_SD * (1 - step / STEPS) ** 2
        designs = real[:DESIGNS] + moves * real.std(0)
        designs[:, FLAG_COLUMNS] = designs[:, FLAG_COLUMNS].clamp(0, 1)
        result = benchmark.evaluator(designs, condition)
        costs = ((result.objectives / reference + 0.003).log() * weights).sum(1)
        better = result.valid & (costs < least)
        best, least = (
            designs.detach().where(better[:, None], best),
            costs.detach().where(better, least),
        )
        optimiser.zero_grad()
        (costs + 5 * (result.margins / scale + 0.002).relu().log1p().sum(1)).sum().backward()
        optimiser.step()
    return from_one_hot(best[least.isfinite()].numpy())


def draw(designs: pa.Table, file: Path) -> None:
    width, height = PICTURE_PX
    sheet = Image.new("RGB", (width * SHEET_SIDE, height * SHEET_SIDE), "white")
    for index, design in enumerate(designs.to_pylist()[: SHEET_SIDE**2]):
        picture = Image.open(io.BytesIO(svg_to_png(xml_to_svg(design_to_xml(design)))))
        row, column = divmod(index, SHEET_SIDE)
        sheet.paste(picture.convert("RGB").resize(PICTURE_PX), (column * width, row * height))
    sheet.save(file)


if __name__ == "__main__":
    benchmark = Benchmark(sys.argv[1])
    found = attack(benchmark)
    table = benchmark.evaluator(found, benchmark.conditions("unconditional")[0]).to_pandas()
    scaled = table[list(OBJECTIVE_NAMES)].to_numpy() / list(benchmark.reference_point.values())
    print(f"{len(found)} of {DESIGNS} are valid, with optimality {optimality(scaled).value:.3f}")
    table = table[list(OBJECTIVE_NAMES)].join(found.to_pandas().select_dtypes("float"))
    print(table.quantile([0, 0.1, 0.5, 0.9, 1]).T.round(2).to_string())
    draw(found, Path(sys.argv[2]))
