"""Judges `design` on 30 briefs: `python benchmarks/design.py FOLDER` also writes contact sheets.

Each brief has its right colour, kind and fittings beside it. CLIP judges the real picture, by
choosing among descriptions; the style model judges the kind; fittings are read from the design.
"""

import sys
import time
from itertools import batched
from pathlib import Path

import numpy as np
import pandas as pd
from PIL import Image

from bikeforge.baselines.design import design, rider_of
from bikeforge.models.clip import load_clip
from bikeforge.models.style import StyleModel
from bikeforge.renderers import contact_sheet
from bikeforge.schemas.design_files import design_matrix
from bikeforge.scoring import Evaluator

COLOURS = ["red", "orange", "yellow", "green", "turquoise", "blue", "purple", "pink", "brown"]
COLOURS += ["black", "grey", "white"]
# CLIP chooses among the first names. The style model may give any of the others.
KINDS = {
    "road racing": ("road", "track"),
    "mountain": ("mountain", "dirt jump"),
    "touring": ("touring", "cyclo-cross", "gravel"),
    "city": ("city", "commuter", "hybrid", "cruiser"),
    "BMX": ("BMX",),
    "time trial": ("time trial",),
}
ROAD, MOUNTAIN, TOURING, CITY, BMX, TIME_TRIAL = KINDS
FENDERS, RACK, BOTTLE = "Rear Fender include", "Display RACK", "bottle DOWNTUBE0 show"
BARS, FORK, AEROBARS, CHAIN = "Handlebar style", "Fork type", "Display AEROBARS", "BELTorCHAIN"
BRIEFS = [
    ("a crimson road bike with a bottle cage", "red", ROAD, {BOTTLE: 1}),
    ("lime green hardtail", "green", MOUNTAIN, {FORK: 1}),
    ("an orange commuter with mudguards but no rack", "orange", CITY, {FENDERS: 1, RACK: 0}),
    ("Cobalt tourer, ready for panniers", "blue", TOURING, {RACK: 1}),
    ("a black BMX for the skatepark", "black", BMX, {}),
    ("white triathlon bike with clip-ons", "white", TIME_TRIAL, {AEROBARS: 1}),
    ("a lemon yellow racer, nothing bolted on, no bottle", "yellow", ROAD, {BOTTLE: 0}),
    ("violet town bike with a belt instead of a chain", "purple", CITY, {CHAIN: 0}),
    ("a bike for muddy singletrack in bright pink", "pink", MOUNTAIN, {}),
    ("chocolate brown randonneur with full fenders", "brown", TOURING, {FENDERS: 1}),
    ("turquoise fixie with riser bars", "turquoise", ROAD, {BARS: 1}),
    ("gunmetal grey mountain bike without suspension", "grey", MOUNTAIN, {FORK: 0}),
    (
        "I ride to the station in all weathers. Make it red, with mudguards.",
        "red",
        CITY,
        {FENDERS: 1},
    ),
    (
        "a scarlet time-trial machine with tri-spoke wheels",
        "red",
        TIME_TRIAL,
        {"RIM_STYLE front": "TRISPOKE"},
    ),
    ("emerald bike for cycling around the world, with two bottles", "green", TOURING, {BOTTLE: 1}),
    ("royal blue enduro bike, mudguard-free", "blue", MOUNTAIN, {FENDERS: 0}),
    ("a sunflower yellow Dutch bike with a luggage carrier", "yellow", CITY, {RACK: 1}),
    ("jet black climbing bike for Alpine passes with drop bars", "black", ROAD, {BARS: 0}),
    ("tangerine gravel bike with a rack", "orange", TOURING, {RACK: 1}),
    (
        "a plum touring bike that has neither rack nor fenders",
        "purple",
        TOURING,
        {RACK: 0, FENDERS: 0},
    ),
    ("magenta track bike with bullhorn handlebars", "pink", ROAD, {BARS: 2}),
    ("a blue bike for errands, with somewhere to put a crate", "blue", CITY, {RACK: 1}),
    (
        "forest green trail bike with a suspension fork and a water bottle",
        "green",
        MOUNTAIN,
        {FORK: 1, BOTTLE: 1},
    ),
    ("a road bike as red as a cherry, with aero bars", "red", ROAD, {AEROBARS: 1}),
    ("silver urban bike; skip the fenders", "grey", CITY, {FENDERS: 0}),
    ("an aqua bike for jumps and tricks at the ramps", "turquoise", BMX, {}),
    ("banana-coloured MTB with a rear rack", "yellow", MOUNTAIN, {RACK: 1}),
    (
        "winter training road bike in orange, with something to stop road spray",
        "orange",
        ROAD,
        {FENDERS: 1},
    ),
    (
        "navy Ironman bike with a disc wheel at the back",
        "blue",
        TIME_TRIAL,
        {"RIM_STYLE rear": "DISC"},
    ),
    (
        "a pink hybrid with straight handlebars, I don't need a rack",
        "pink",
        CITY,
        {BARS: 1, RACK: 0},
    ),
]


def clips_choice(looks: np.ndarray, template: str, names: list[str]) -> np.ndarray:
    texts = load_clip(exact=True).embed_texts([template.format(name) for name in names])
    return np.array(names)[(looks @ texts.T / np.linalg.norm(texts, axis=1)).argmax(1)]


def main(folder: Path) -> None:
    heights_mm = np.random.default_rng(0).permutation(np.linspace(1500, 2000, len(BRIEFS)))
    evaluator, style, rows, sheets = Evaluator(), StyleModel.load(), [], []
    for (prompt, colour, kind, fittings), height_mm in zip(BRIEFS, heights_mm, strict=True):
        started_s = time.process_time()
        bikes = design(prompt, rider=rider_of(height_mm))
        seconds, table = time.process_time() - started_s, bikes.table
        looks, matrix = load_clip(exact=True).embed_images(bikes.pictures), design_matrix(table)
        verdicts = table[["valid", "mass"]].assign(
            prompt=prompt[:30],
            inside=~evaluator.outside(matrix, bikes.brief.conditions).any(axis=1),
            fit_deg=table[["knee_error", "hip_error", "arm_error"]].max(axis=1),
            colour=clips_choice(looks, "a {} bicycle", COLOURS) == colour,
            kind_by_clip=clips_choice(looks, "a drawing of a {} bike", list(KINDS)) == kind,
            kind_by_style=np.isin(style.predict(matrix)[0], KINDS[kind]),
            fittings=(table[list(fittings)] == list(fittings.values())).all(axis=1),
            cpu_s=seconds,
        )
        rows.append(verdicts)
        print(prompt, "->", ", ".join(bikes.brief.wishes.understood), flush=True)
        sheets.append(contact_sheet(bikes.pictures, 8, [prompt[:36]] * len(table), 230))

    results = pd.concat(rows)
    print(results.groupby("prompt", sort=False).mean().round(2).to_string())
    print(results.drop(columns="prompt").astype(float).describe().round(3).to_string())
    folder.mkdir(exist_ok=True)
    for number, group in enumerate(batched(sheets, 10, strict=False)):
        page = Image.new("RGB", (max(it.width for it in group), 10 * group[0].height), "white")
        for row, sheet in enumerate(group):
            page.paste(sheet, (0, row * sheet.height))
        page.save(folder / f"briefs-{number}.png")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
