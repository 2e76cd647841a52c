from io import BytesIO

import numpy as np
import pytest
from PIL import Image

from bikeforge.renderers import (
    KEY_POINT_NAMES,
    PART_NAMES,
    design_to_xml,
    key_points,
    part_mask,
    svg_to_png,
    xml_to_svg,
)

LOADED = {
    "Display RACK": True,
    "Display AEROBARS": True,
    "Rear Fender include": True,
    "Front Fender include": True,
    "bottle SEATTUBE0 show": True,
    "BELTorCHAIN": False,
    "RIM_STYLE rear": "DISC",
}
PAINTED = [index for index, name in enumerate(PART_NAMES) if name.endswith(("_tube", "_stay"))]


@pytest.mark.parametrize("size", [(1070, 679), (224, 224), (500, 150)])
@pytest.mark.parametrize("change", [{}, LOADED])
def test_a_mask_lies_on_its_picture(road_bike, size, change):
    xml = design_to_xml(road_bike | change)
    mask = part_mask(xml, size)
    pixels = np.asarray(Image.open(BytesIO(svg_to_png(xml_to_svg(xml, size)))).convert("RGB"))
    assert (mask.shape, mask.dtype) == (size[::-1], np.uint8)
    assert set(np.unique(mask)) == set(range(len(PART_NAMES)))
    assert np.isin(mask[(pixels == (200, 30, 40)).all(2)], PAINTED).all()
    assert (mask[pixels.max(2) < 30] > 0).mean() > 0.995
    assert (mask[pixels.min(2) == 255] == 0).mean() > 0.995


def test_no_edge_takes_the_label_of_a_distant_part(road_bike):
    xml = design_to_xml(road_bike)
    mask, (bracket_x, _) = part_mask(xml), key_points(xml)[KEY_POINT_NAMES.index("bottom_bracket")]
    ahead = {PART_NAMES[label] for label in np.unique(mask[:, int(bracket_x) + 180 :])}
    front_end = "top_tube down_tube head_tube fork front_wheel bars stem brakes"
    assert ahead == {"background", *front_end.split()}


def test_key_points_lie_on_their_parts(road_bike):
    xml = design_to_xml(road_bike)
    mask, points = part_mask(xml), key_points(xml)
    parts = [PART_NAMES[mask[int(y) + 1, int(x)]] for x, y in points]
    assert parts == ["chain_stay", "fork", "drivetrain", "saddle", "bars"]
    for name, axle in (("rear_wheel", points[0]), ("front_wheel", points[1])):
        rows, columns = np.nonzero(mask == PART_NAMES.index(name))
        middle = [(side.min() + side.max() + 1) / 2 for side in (columns, rows)]
        assert middle == pytest.approx(axle, abs=0.6)
