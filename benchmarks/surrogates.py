"""The shipped surrogates' speed, and the evidence on FRAMED's planar load and the drag table's hip.

python benchmarks/surrogates.py SOURCES_FOLDER
"""

import math
import sys
import time
from collections.abc import Callable
from functools import partial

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
from bikeforge.models.surrogates.structure.surrogate import REQUIRED_SAFETY_FACTOR
from bikeforge.models.surrogates.training import columns
from bikeforge.schemas.encoding import named_columns, to_one_hot
from bikeforge.schemas.sources import PreparedSources, prepare_sources, source_folder

structure = StructureSurrogate.load(SHIPPED_MODELS / "structure")
validity = ValiditySurrogate.load(SHIPPED_MODELS / "validity")
usability = UsabilitySurrogate.load(SHIPPED_MODELS / "usability")
drag = DragSurrogate.load(SHIPPED_MODELS / "drag")
LOADS = {"always up": math.inf, "always down": -math.inf, "reversing": LOAD_REVERSAL_DROP_M}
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


def beam_safety(frames: Tensor, reversal_drop_m: float) -> Tensor:
    return (-structure.log_weakness(structure.beams(frames, reversal_drop_m))[:, 3]).exp()


def planar_load(designs: Tensor, prepared: PreparedSources) -> None:
    table = prepared.tables["frame_structure"]
    frames, labels = frame_inputs(table), columns(table, ["Planar Safety Factor"])[:, 0]
    above = frames[:, DROP] > LOAD_REVERSAL_DROP_M
    print("Planar safety factor, median of label / beams: drop below and above 53.1 mm")
    for name, drop_m in LOADS.items():
        ratios = labels / beam_safety(frames, drop_m)
        print(f"  load {name:13}{ratios[~above].median():7.2f}{ratios[above].median():7.2f}")

    frames = structure.frames(designs)
    predicted = structure(designs)
    eccentric_safe = predicted[:, 5] >= REQUIRED_SAFETY_FACTOR
    print(f"Real designs above 53.1 mm: {share(frames[:, DROP] > LOAD_REVERSAL_DROP_M):.0%}")
    print("Real designs that are safe: in the planar case, and in both cases")
    correction = predicted[:, 4] / beam_safety(frames, LOAD_REVERSAL_DROP_M)
    for name, drop_m in LOADS.items():
        factor = beam_safety(frames, drop_m) * correction
        safe = factor >= REQUIRED_SAFETY_FACTOR
        print(f"  load {name:13}{share(safe):7.1%}{share(safe & eccentric_safe):7.1%}")


if __name__ == "__main__":
    torch.set_num_threads(1)
    sources = prepare_sources(source_folder(sys.argv[1]))
    real = torch.from_numpy(to_one_hot(sources.tables["real_designs"])).contiguous()
    with torch.inference_mode():
        speed(real)
        coverage(real, sources)
        planar_load(real, sources)
