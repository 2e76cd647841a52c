"""The shipped surrogates' speed, and the evidence on FRAMED's planar load and the drag table's hip.

python benchmarks/surrogates.py SOURCES_FOLDER
"""

import sys
import time
from collections.abc import Callable
from functools import partial

import numpy as np
import torch
from torch import Tensor

from bikeforge.geometry.frame import solve_frame
from bikeforge.geometry.rider import ContactPoints, Rider, contact_points
from bikeforge.models.store import SHIPPED_MODELS
from bikeforge.models.surrogates import (
    DragSurrogate,
    StructureSurrogate,
    UsabilitySurrogate,
    ValiditySurrogate,
)
from bikeforge.models.surrogates.frames import FRAME_INPUTS, frame_inputs
from bikeforge.models.surrogates.structure.frame_beams import LOAD_REVERSAL_DROP_M
from bikeforge.models.surrogates.training import columns
from bikeforge.schemas.encoding import named_columns, to_one_hot
from bikeforge.schemas.sources import PreparedSources, prepare_sources, source_folder

structure = StructureSurrogate.load(SHIPPED_MODELS / "structure")
validity = ValiditySurrogate.load(SHIPPED_MODELS / "validity")
usability = UsabilitySurrogate.load(SHIPPED_MODELS / "usability")
drag = DragSurrogate.load(SHIPPED_MODELS / "drag")
DROP = FRAME_INPUTS.index("BB Drop")


def contacts(designs: Tensor) -> ContactPoints:
    named = named_columns(designs)
    return contact_points(named, solve_frame(named))


def share(flags: Tensor) -> float:
    return float(flags.double().mean())


def best_ms(call: Callable[[], object], repeats: int) -> float:
    times = []
    for _ in range(3):
        start = time.process_time()
        for _ in range(repeats):
            call()
        times.append((time.process_time() - start) / repeats * 1000)
    return min(times)


def speed(designs: Tensor) -> None:
    def calls(rows: Tensor) -> dict[str, Callable[[], object]]:
        return {
            "structure": partial(structure, rows),
            "drag": partial(drag, contacts(rows), Rider()),
            "validity": partial(validity, rows),
            "usability": partial(usability, rows),
        }

    print(f"CPU ms a design: alone, and in a batch of {len(designs):,}")
    for (name, one), many in zip(calls(designs[:1]).items(), calls(designs).values(), strict=True):
        print(f"  {name:18}{best_ms(one, 200):7.3f}{best_ms(many, 1) / len(designs):8.4f}")


def coverage(designs: Tensor, prepared: PreparedSources) -> None:
    print("Real designs outside the training data")
    for model in (structure, validity, usability):
        print(f"  {model.NAME:18}{share(model.outside(designs)):7.1%}")
    print(f"  {'drag':18}{share(drag.outside(contacts(designs), Rider())):7.1%}")
    hip_x = drag.table_inputs(contacts(designs), Rider())[:, 2]
    low, high = columns(prepared.tables["drag"], ["hip_x"]).aminmax()
    for name, values in (("as converted", hip_x), ("without the 200 mm", hip_x - 0.2)):
        print(f"  hip_x {name}: {share((values < low) | (values > high)):.1%}")


def planar_load(designs: Tensor, prepared: PreparedSources) -> None:
    table = prepared.tables["frame_structure"]
    frames, labels = frame_inputs(table), columns(table, ["Planar Safety Factor"])[:, 0]
    above = frames[:, DROP] > LOAD_REVERSAL_DROP_M
    print("Planar safety factor, median of label / beams: drop below and above 53.1 mm")
    for name, sign in (("up", 1.0), ("down", -1.0)):
        ratios = labels * structure.log_weakness(structure.beams(frames, sign))[:, 3].exp()
        print(f"  load {name:13}{ratios[~above].median():7.2f}{ratios[above].median():7.2f}")

    frames = structure.frames(designs)
    above = frames[:, DROP] > LOAD_REVERSAL_DROP_M
    print(f"Real designs above 53.1 mm: {share(above):.0%}")
    corrections = (
        structure(designs)[:, 4] * structure.log_weakness(structure.beams(frames))[:, 3].exp()
    )
    print("Their planar safety factor, prediction / beams: 10th, 50th and 90th percentile")
    for name, rows in (("below", ~above), ("above", above)):
        print(f"  {name:18}{np.percentile(corrections[rows], [10, 50, 90]).round(2)}")


if __name__ == "__main__":
    torch.set_num_threads(1)
    sources = prepare_sources(source_folder(sys.argv[1]))
    real = torch.from_numpy(to_one_hot(sources.tables["real_designs"])).contiguous()
    with torch.inference_mode():
        speed(real)
        coverage(real, sources)
        planar_load(real, sources)
