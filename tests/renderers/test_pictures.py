import csv
from concurrent.futures import ThreadPoolExecutor
from io import BytesIO

import cairosvg
import numpy as np
import pyarrow.parquet as pq
import pytest
from PIL import Image

from bikeforge.geometry.rider import Rider
from bikeforge.renderers import (
    RASTERISERS,
    contact_sheet,
    design_to_xml,
    read_document,
    svg_to_png,
    xml_to_svg,
)
from bikeforge.renderers.raster.png import encode_png
from bikeforge.schemas.errors import BikeforgeError

RACER = {
    "RIM_STYLE front": "TRISPOKE",
    "RIM_STYLE rear": "DISC",
    "Fork type": 2,
    "Handlebar style": 2,
    "BELTorCHAIN": False,
    "Rear Fender include": True,
}


def decoded(png):
    return np.asarray(Image.open(BytesIO(png)).convert("RGB"), int)


@pytest.mark.parametrize("rasteriser", RASTERISERS)
@pytest.mark.parametrize(("change", "rider"), [({}, None), (RACER, None), ({}, Rider())])
def test_the_png_is_within_one_level_of_cairosvg(road_bike, rasteriser, change, rider):
    svg = xml_to_svg(design_to_xml(road_bike | change), rider=rider)
    png = svg_to_png(svg, rasteriser)
    assert abs(decoded(png) - decoded(cairosvg.svg2png(svg.encode()))).mean() < 1
    assert len(png) < 48_000


def test_threads_give_the_same_bytes(road_bike):
    svgs = [xml_to_svg(design_to_xml(road_bike | change)) for change in ({}, RACER)]
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(svg_to_png, svgs * 6)) == [svg_to_png(svg) for svg in svgs] * 6


def test_fills_are_exact_and_other_pixels_are_close():
    colours = np.random.default_rng(0).integers(0, 256, (40, 60, 3))
    colours[:10, :20], colours[20:, 30:] = (201, 33, 7), (250, 250, 250)
    pixels = (colours @ [1 << 16, 1 << 8, 1] | 0xFF << 24).astype(np.uint32)
    error = abs(decoded(encode_png(pixels)) - colours)
    assert error[:10, :20].max() == error[20:, 30:].max() == 0
    assert error.max() <= 26


def test_silhouettes_match_bikecad(shared):
    pairs = shared / "reference/bikecad/pairs"
    rows = csv.DictReader((pairs / "index.csv").read_text().splitlines())
    names = [row["name"] for row in rows if (row["kind"], row["rider"]) == ("template", "0")]
    assert len(names) >= 7
    for name in names:
        theirs = decoded((pairs / f"{name}.png").read_bytes()).min(2) < 240
        svg = xml_to_svg(read_document(pairs / f"{name}.bcad"), theirs.shape[::-1])
        ours = decoded(svg_to_png(svg)).min(2) < 240
        assert (ours & theirs).sum() / (ours | theirs).sum() > 0.92, name


def test_bad_arguments_are_refused():
    with pytest.raises(BikeforgeError, match="not an SVG"):
        svg_to_png("hello")
    with pytest.raises(BikeforgeError, match="thorvg or cairosvg"):
        svg_to_png("<svg/>", "paint")
    with pytest.raises(BikeforgeError, match="at least one"):
        contact_sheet([])


def test_a_contact_sheet_fills_rows():
    pngs = [encode_png(np.full((20, 40), 0xFF000000 + blue, np.uint32)) for blue in (10, 20, 30)]
    sheet = contact_sheet(pngs, columns=2, labels="abc", cell_width_px=100)
    assert sheet.size == (230, 166)
    assert [sheet.getpixel(xy)[2] for xy in ((50, 30), (160, 30), (50, 110))] == [10, 20, 30]
    assert np.asarray(sheet)[62:80, :110].min() < 128  # a label


def test_designs_keep_the_bytes_that_stored_datasets_hold(shared):
    stored = [pq.read_table(shared / "format-1" / name) for name in ("designs", "cad", "images")]
    for design, cad, images in zip(*(table.to_pylist() for table in stored), strict=True):
        assert design_to_xml(design) == cad["xml"]
        assert xml_to_svg(cad["xml"]) == images["svg"]
        assert svg_to_png(images["svg"]) == images["image"]["bytes"]
