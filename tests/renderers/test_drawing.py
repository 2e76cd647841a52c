import re
from io import BytesIO
from xml.etree import ElementTree

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from bikeforge.geometry.frame import bar_centre, solve_frame
from bikeforge.geometry.rider import Rider, contact_points, joints
from bikeforge.renderers import RASTERISERS, design_to_xml, svg_to_png, xml_to_svg
from bikeforge.renderers.svg.bike import at, read_bike
from bikeforge.schemas.errors import BikeforgeError
from bikeforge.schemas.parameters import BY_NAME, NAMES

UNSEEN = {
    "MATERIAL",
    "BB length",
    "Dropout spacing",
    "Chain stay position on BB",
    "Down tube diameter",
    *(name for name in NAMES if name.startswith("Wall thickness") or "brdg" in name),
}
# What a design needs for a parameter to be in view.
SETTINGS = {
    "Wheel cut": {"Seat tube type": 0},
    "Seatpost LENGTH": {"Seatpost LENGTH": 100.0},
    "BB diameter": {"BB diameter": 70.0},
    **{
        f"{name} {side}": {f"RIM_STYLE {side}": "TRISPOKE"}
        for name in ("SBLADEW", "SPOKES composite")
        for side in ("front", "rear")
    },
}
EVERYTHING = {name: True for name in NAMES if BY_NAME[name].kind == "boolean"}


def picture(design, **options):
    png = svg_to_png(xml_to_svg(design_to_xml(design), **options))
    return np.asarray(Image.open(BytesIO(png)).convert("RGB"))


def ink(pixels):
    return pixels.min(2) < 240


def to_pixels(svg, point):
    transform = ElementTree.fromstring(svg)[1].get("transform")
    a, _, _, d, e, f = map(float, transform[len("matrix(") : -1].split())
    return round(d * point.y + f), round(a * point.x + e)


def changed(name, value):
    parameter = BY_NAME[name]
    match parameter.kind:
        case "categorical":
            return [level for level in parameter.levels if level != value]
        case "boolean":
            return [not value]
        case "integer":
            return [value - 1, value + 1]
    return [value + (1.0 if parameter.unit == "deg" else 5.0)]


@pytest.mark.parametrize("name", NAMES)
def test_a_parameter_changes_the_picture_unless_it_is_listed_as_unseen(road_bike, name):
    design = road_bike | SETTINGS.get(name, {})
    before = picture(design)
    for value in changed(name, design[name]):
        same_shape = (name, value) == ("Head tube type", 2)  # both are round
        differs = (picture(design | {name: value}) != before).any()
        assert differs == (name not in UNSEEN and not same_shape), value


@pytest.mark.parametrize("name", ["Head tube diameter", "Seat tube diameter"])
def test_a_diameter_shows_in_every_type_of_tube(road_bike, name):
    kind = name.replace("diameter", "type")
    for level in BY_NAME[kind].levels:
        design = road_bike | {kind: level}
        assert (picture(design) != picture(design | {name: design[name] + 4})).any()


def test_the_tubes_are_painted_where_the_geometry_puts_them(road_bike):
    frame, svg = solve_frame(road_bike), xml_to_svg(design_to_xml(road_bike))
    pixels = picture(road_bike)
    for point in (
        (frame.top_tube_rear + frame.top_tube_front) * 0.5,
        (frame.head_top + frame.head_bottom) * 0.5,
        frame.down_tube_front * 0.8,
        frame.seat_top * 0.7,
    ):
        assert tuple(pixels[to_pixels(svg, point)]) == (200, 30, 40)


def test_the_bar_is_where_the_fit_is_scored(road_bike):
    bike = read_bike(design_to_xml(road_bike))
    assert abs(bike.bar_centre - at(bar_centre(bike.frame))) < 0.1


def test_the_tyres_touch_three_edges(road_bike):
    inked = ink(picture(road_bike))
    assert inked.shape == (679, 1070)
    assert inked[:, 0].any() and inked[:, -1].any() and inked[-1].any() and not inked[0].any()


def test_a_white_frame_shows(road_bike):
    white = road_bike | {f"FIRST color {channel}_RGB": 255.0 for channel in "RGB"}
    frame = solve_frame(white)
    middle = (frame.top_tube_rear + frame.top_tube_front) * 0.5
    row, column = to_pixels(xml_to_svg(design_to_xml(white)), middle)
    assert picture(white)[row - 15 : row + 15, column].min() < 180


def test_parts_have_unique_ids(road_bike):
    svg = xml_to_svg(design_to_xml(road_bike | EVERYTHING), rider=Rider())
    ids = re.findall(r' id="([^"]+)"', svg)
    assert len(ids) == len(set(ids))
    parts = "frame fork front-wheel saddle chain rack aerobars rear-fender down-tube-bottle rider"
    assert set(parts.split()) <= set(ids)


def test_the_rider_covers_the_scored_joints(road_bike):
    rider = Rider(upper_leg_mm=430, torso_length_mm=560)
    pose = joints(contact_points(road_bike, solve_frame(road_bike)), rider)
    svg = xml_to_svg(design_to_xml(road_bike), rider=rider)
    pixels = picture(road_bike, rider=rider).astype(int)
    for point in (pose.knee, pose.shoulder, pose.elbow, pose.waist):
        red, _, blue = pixels[to_pixels(svg, point)]
        assert blue - red > 10


variations = st.fixed_dictionaries(
    {
        "Saddle height": st.floats(560, 1400),
        "Saddle length": st.floats(130, 500),
        "Seat angle": st.floats(40, 100),
        "Head angle": st.floats(45, 89),
        "BB textfield": st.floats(-60, 150),
        "Wheel diameter rear": st.floats(300, 800),
        "Number of cogs": st.integers(0, 12),
        "Number of chainrings": st.integers(0, 2),
        "SPOKES composite rear": st.integers(0, 10),
        **{name: st.booleans() for name in EVERYTHING},
        **{name: st.sampled_from(BY_NAME[name].levels) for name in NAMES if BY_NAME[name].levels},
    }
)


def test_nothing_is_drawn_outside_the_canvas(road_bike):
    @given(variations, st.sampled_from([(300, 190), (300, 100), (150, 300)]), st.booleans())
    def check(variation, size, with_rider):
        svg = xml_to_svg(
            design_to_xml(road_bike | variation), size, Rider() if with_rider else None
        )
        root = ElementTree.fromstring(re.sub(' xmlns="[^"]+"', "", svg))
        width, height = (side + 40 for side in size)
        for element in (root, root[0]):
            element.attrib.update({"width": str(width), "height": str(height)})
        root.set("viewBox", f"0 0 {width} {height}")
        root[1].set("transform", f"translate(20 20) {root[1].get('transform')}")
        inked = RASTERISERS["thorvg"](ElementTree.tostring(root).decode()) != 0xFFFFFFFF
        assert inked.sum() == inked[19:-19, 19:-19].sum() > 500

    check()


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        ({"csd": 0.0}, "chain stay is 0"),
        ({"Seat tube length": 0.0}, "Seat tube length"),
        ({"FDBSD": -105.0}, "FDBSD"),
        ({"RDBSD": 700.0}, "no room for a rim"),
        ({"Number of cogs": -1}, "Number of cogs"),
        ({"SPOKES composite front": 10**6}, "SPOKES composite front"),
        ({"Saddle height": 1e9}, "over the limit"),
        ({"Head tube length textfield": 600.0, "DT Length": 500.0}, "no room for a fork"),
    ],
)
def test_a_design_that_would_lack_a_part_is_refused(road_bike, change, reason):
    with pytest.raises(BikeforgeError, match=reason):
        xml_to_svg(design_to_xml(road_bike | change))


def test_a_vanishing_drop_draws_like_none(road_bike):
    level = picture(road_bike | {"BB textfield": 0.0})
    assert (picture(road_bike | {"BB textfield": 5e-324}) == level).all()


def test_bad_sizes_and_riders_are_refused(road_bike):
    xml = design_to_xml(road_bike)
    with pytest.raises(BikeforgeError, match="pixels"):
        xml_to_svg(xml, (100_000, 10))
    with pytest.raises(BikeforgeError, match="arm_length_mm"):
        xml_to_svg(xml, rider=Rider(arm_length_mm=float("nan")))
