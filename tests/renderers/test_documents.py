import cmath
import csv
import math
import re
from xml.etree import ElementTree

import pyarrow.parquet as pq
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from bikeforge.geometry.frame import solve_frame
from bikeforge.renderers import (
    complete_document,
    design_to_xml,
    read_document,
    uncertain_parameters,
    xml_to_design,
    xml_to_svg,
)
from bikeforge.renderers.bikecad.omissions import assumed, not_drawn, not_in_parameters
from bikeforge.renderers.bikecad.properties import MAX_DOCUMENT_BYTES, Document, write_entries
from bikeforge.renderers.svg.bike import read_bike
from bikeforge.schemas.design_files import read_designs
from bikeforge.schemas.errors import BikeforgeError
from bikeforge.schemas.parameters import NAMES, PARAMETERS

# BikeCAD's picture of these differs from its own formulas, or hides the landmark.
UNEXPLAINED_PAIRS = {"seed02", "seed03", "seed05", "user1316802425953"}


def edited(design, changes, without=()):
    entries = Document(design_to_xml(design)).entries | {k: str(v) for k, v in changes.items()}
    return write_entries({key: text for key, text in entries.items() if key not in without})


def test_a_design_survives_its_document(road_bike):
    def values(parameter):
        usual = road_bike[parameter.name]
        return {
            "categorical": lambda: st.sampled_from(parameter.levels),
            "boolean": st.booleans,
            "integer": lambda: st.integers(0, 11),
            "continuous": lambda: st.floats(usual * 0.7, usual * 1.3),
        }[parameter.kind]()

    @given(st.fixed_dictionaries({parameter.name: values(parameter) for parameter in PARAMETERS}))
    def check(design):
        frame = solve_frame(design)
        assume(frame.down_tube_front.x > 5 and frame.front_axle.x > 5)
        assert xml_to_design(design_to_xml(design)) == pytest.approx(design, abs=1e-6)

    check()


def test_each_real_design_survives_and_is_drawn_or_is_refused(shared):
    designs = [
        design
        for name in ("bike_bench_mixed_modality.csv", "bike_bench_mixed_modality_test.csv")
        for design in read_designs(shared / "sources" / name).to_pylist()
    ]
    impossible = refused = 0
    for row, design in enumerate(designs):
        try:
            xml = design_to_xml(design)
        except BikeforgeError as error:
            assert "impossible geometry" in str(error)
            impossible += 1
            continue
        try:
            read = read_bike(xml).design
        except BikeforgeError:
            read = xml_to_design(xml)
            refused += 1
        else:
            assert row % 10 or "nan" not in xml_to_svg(xml)
        assert all(read[k] == v or abs(read[k] - v) < 1e-6 for k, v in design.items())
    assert (len(designs), impossible, refused) == (4500, 3, 32)


def test_landmarks_are_where_bikecad_draws_them(shared):
    pairs = shared / "reference/bikecad/pairs"
    columns = {
        "rear_axle": "rear_axle",
        "front_axle": "front_axle",
        "head_top": "head_tube_top",
        "seat_top": "seat_tube_top",
    }
    for row in csv.DictReader((pairs / "index.csv").read_text().splitlines()):
        frame = solve_frame(xml_to_design(read_document(pairs / f"{row['name']}.bcad")))
        scale = float(row["mm_per_px"])
        for name, column in columns.items():
            x = (float(row[f"{column}_x"]) - float(row["bb_x"])) * scale
            y = (float(row["bb_y"]) - float(row[f"{column}_y"])) * scale
            error_mm = math.hypot(getattr(frame, name).x - x, getattr(frame, name).y - y)
            assert error_mm < (12.5 if row["name"] in UNEXPLAINED_PAIRS else 0.3), row["name"]


def test_real_files_of_every_version_are_plausible_bikes(shared):
    paths = sorted((shared / "reference/bikecad/files").glob("*.bcad"))
    assert len(paths) >= 12
    for path in paths:
        xml = read_document(path)
        design = xml_to_design(xml)
        assert 40 < design["Head tube length textfield"] < 400, path.name
        assert xml_to_svg(xml).endswith("</svg>")
        assert xml_to_design(design_to_xml(design)) == pytest.approx(design, abs=1e-6)
    pursuit = Document(read_document(shared / "reference/bikecad/files/pursuit_v7.bcad"))
    assert "seat stays that do not join the seat tube" in not_drawn(pursuit)


def other_measurements(design):
    """The same frame in each measuring mode, worked out by hand, with the other keys stale."""
    frame = solve_frame(design)
    top, rear, front = frame.head_top, frame.top_tube_rear, frame.top_tube_front
    h, s = math.radians(design["Head angle"]), math.radians(design["Seat angle"])
    a = math.atan2(front.y - rear.y, front.x - rear.x)
    b = math.atan2(frame.down_tube_front.y, frame.down_tube_front.x)
    bar = top + frame.head_axis * 38.95108 + frame.head_axis.clockwise * 99.61947
    gap = -frame.rear_axle.dot(frame.seat_axis.clockwise) - 338 - 31.8 / 2
    mode, stale = "Top tube front center measure style", {"Head tube length textfield": 4007.2}
    return [
        {"BB measure style": 1, "BB textfield": 338 - 70},
        {"CS measure style": 1, "CS textfield": gap},
        {"ST measure style": 0, "Seat tube length": 540 - 45},
        {mode: 0, "FCD textfield": front.x + front.y / math.tan(s), "Stack": 1, **stale}
        | {"Top tube angle textfield": math.degrees(a)},
        {mode: 2, "FCD textfield": bar.x, "Handlebar Y textfield": bar.y, "Stack": 1, **stale},
        {mode: 3, "FCD textfield": top.x, **stale},
        {
            "Display SEATTUBEEXTENSION": "true",
            "Head tube upper extension": 32 - 14.3 / math.sin(h + a) - 21 / math.tan(h + a),
            "Seat tube extension": 45 - 14.3 / math.sin(s + a) + 15.9 / math.tan(s + a),
            "Head tube lower extension": 48 - 18 / math.sin(h + b) + 21 / math.tan(h + b),
            "Head tube lower extension2": 1,
        },
    ]


def test_every_measuring_mode_gives_the_same_design(road_bike):
    for changes in other_measurements(road_bike):
        read = xml_to_design(edited(road_bike, changes))
        assert read == pytest.approx(road_bike, abs=1e-3), changes


def test_version_7_keys_are_read(road_bike):
    old = {
        "Seat tube diameter textfield": 31.8,
        "Seat stay junction": 45,
        "Show waterbottle 1": "true",
        "Display FENDERS": "false",
        "FIRST color RED": 200,
        "FIRST color GREEN": 30,
        "FIRST color BLUE": 40,
    }
    new = ["Seat tube diameter", "Seat stay junction0", "bottle DOWNTUBE0 show", "Stem kind"]
    xml = edited(road_bike, old, without=[*new, "FIRST color sRGB", "Rear Fender include"])
    assert xml_to_design(xml) == pytest.approx(road_bike)
    assert assumed(Document(xml)) == ["Stem kind"]


def test_switches_and_paint_follow_bikecad(road_bike):
    assert Document(design_to_xml(road_bike)).text("FIRST color sRGB") == str(0xC81E28 - 2**24)
    changes = {"Display RACK": 1, "Display WATERBOTTLES": "false", "FIRST color sRGB": -16711936}
    read = xml_to_design(edited(road_bike, changes))
    assert not read["Display RACK"] and not read["bottle DOWNTUBE0 show"]
    assert [read[f"FIRST color {channel}_RGB"] for channel in "RGB"] == [0, 255, 0]


def test_what_lies_outside_the_parameters_is_named(road_bike):
    assert not_in_parameters(Document(design_to_xml(road_bike))) == []
    changes = {"Stem length": 60, "DECAL_FORK1": "true", "Chain stay back diameter": 12}
    document = Document(edited(road_bike, changes))
    assert not_drawn(document) == ["decals"]
    assert not_in_parameters(document) == ["decals", "the chain stay's taper", "stem length"]
    document = Document(edited(road_bike, {"TT is displayed": "false", "Bakfiets": "true"}))
    assert not_drawn(document) == ["a cargo bike's frame", "the absence of a top tube"]


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        ({"Stack": math.nan}, "'Stack' is nan"),
        ({"ttd": None}, "no value for 'ttd'"),
        ({"MATERIAL": "<b>"}, "not one of"),
        ({"DT Length": 300.0}, "down tube is too short"),
        ({"CS textfield": 50.0}, "chain stay"),
        ({"Head angle": 0.0}, "Head angle"),
        ({"FORK0R": -900.0}, "behind the bottom bracket"),
    ],
)
def test_an_impossible_design_has_no_document(road_bike, change, reason):
    with pytest.raises(BikeforgeError, match=reason):
        design_to_xml(road_bike | change)


def test_a_bad_document_gets_one_line_with_the_cause(road_bike, tmp_path):
    good = design_to_xml(road_bike)
    (tmp_path / "secret").write_text("72")
    entity = f'<!DOCTYPE properties [<!ENTITY x SYSTEM "{(tmp_path / "secret").as_uri()}">]>'
    for xml, reason in [
        ("", "not XML"),
        (b"\x89PNG\r\n", "not XML"),
        (good[:2000], "cut short"),
        ("<html/>", "root is <html>"),
        (write_entries({"FORK0L": "375"}), "component preset"),
        (entity + good[good.index("<properties>") :].replace(">72.5<", ">&x;<"), "entities"),
        (good.replace(">72.5<", ">7&x;2<"), "entities"),
        ('<!DOCTYPE properties [<!ENTITY x "7">]><properties/>'.encode("utf-16"), "entities"),
        (good.replace("UTF-8", "no-such-code"), "not XML"),
        (good + " " * MAX_DOCUMENT_BYTES, "limit of 8 MB"),
        (edited(road_bike, {"Head angle": "NaN"}), "not a finite number"),
        (edited(road_bike, {"Head angle": "70+2"}), "not a finite number"),
        (edited(road_bike, {"Fork type": 7}), "'Fork type' is 7"),
        (edited(road_bike, {"FCD textfield": 10}), "front centre"),
        (edited(road_bike, {"FCD textfield": 1e300}), "over the limit"),
        (edited(road_bike, {}, without=["Saddle height"]), "no value for 'Saddle height'"),
    ]:
        with pytest.raises(BikeforgeError, match=reason) as caught:
            xml_to_svg(xml)
        assert "\n" not in str(caught.value)


def test_any_edit_of_a_document_is_drawn_or_refused(road_bike):
    keys = st.sampled_from(sorted(Document(design_to_xml(road_bike)).entries))
    texts = st.sampled_from(["", "0", "-1", "1", "3", "0.001", "90", "-500", "999", "1e300", "x"])

    @given(st.lists(st.tuples(keys, texts), min_size=12, max_size=12))
    def check(edits):
        for key, text in edits:
            try:
                svg = xml_to_svg(edited(road_bike, {key: text}))
            except BikeforgeError:
                continue
            assert "nan" not in svg and "inf" not in svg

    check()


def test_a_complete_document_keeps_the_template_but_not_its_owner(road_bike, tmp_path):
    template = tmp_path / "mine.bcad"
    own = {"Version": "20.1", "Cadence": "<90 & rising>", "Email": "me@example.org"}
    template.write_text(
        edited(road_bike | {"Stack": 500.0}, own | other_measurements(road_bike)[5])
    )
    complete = complete_document(design_to_xml(road_bike), template)
    entries = {entry.get("key"): entry.text for entry in ElementTree.fromstring(complete)}
    assert (entries["Cadence"], entries["Email"]) == ("<90 & rising>", None)
    assert "properties.dtd" in complete
    assert xml_to_design(complete) == pytest.approx(road_bike)

    template.write_text(edited(road_bike, {"Version": "7.15"}))
    with pytest.raises(BikeforgeError, match=r"mine\.bcad.*version 15"):
        complete_document(design_to_xml(road_bike), template)


def test_the_public_template_draws_the_same_bike(road_bike, shared):
    xml = design_to_xml(road_bike)
    complete = complete_document(xml, shared / "sources/PlainRoadBikeStandardized.txt")
    assert len(Document(complete).entries) > 6347
    assert xml_to_svg(complete) == xml_to_svg(xml)
    assert not_in_parameters(Document(complete)) == []


def test_text_stays_text(road_bike):
    odd = {'a "key" <&>': "</entry> &amp; ]]> é\r\nnext"}
    assert Document(edited(road_bike, odd)).entries.items() >= odd.items()


def shaped_tubes(design):
    """The same frame with offset and aero tubes, and their driving keys worked out by hand."""
    frame = solve_frame(design)
    h, s = math.radians(design["Head angle"]), math.radians(design["Seat angle"])
    joint, front = frame.down_tube_front, frame.top_tube_front
    b = math.atan2(joint.y, joint.x)
    lifted = b - math.asin(150 / design["DT Length"])
    to_axis = -frame.rear_axle.dot(frame.seat_axis.clockwise) - 338
    rear = frame.top_tube_rear + frame.seat_axis.clockwise * 60
    edges = other_measurements(design)[6]
    lower = "Head tube lower extension"
    return [
        {"CS measure style": 1, "CS textfield": to_axis - 31.8 / 2 + 60, "OFFSET_AT_BB st": 60},
        {"CS measure style": 1, "CS textfield": to_axis - 41, "Seat tube type": 0}
        | {"Seat tube chord length textfield": 60, "Seat tube leading edge textfield": 19},
        {
            "OFFSET_AT_BB st": 60,
            "Top tube front center measure style": 0,
            "FCD textfield": front.x + front.y / math.tan(s) - 60 / math.sin(s),
            "Top tube angle textfield": math.degrees(
                math.atan2(front.y - rear.y, front.x - rear.x)
            ),
        },
        edges
        | {"Down tube type": 0, "Down tube aero diameter": 36, "Down tube leading edge": 10}
        | {lower: 48 - 10 / math.sin(h + b) + 21 / math.tan(h + b)},
        edges
        | {"OFFSET_AT_BB dt": 150}
        | {lower: 48 - 18 / math.sin(h + lifted) + 21 / math.tan(h + lifted)},
    ]


def test_offset_and_aero_tubes_give_the_same_frame(road_bike):
    for changes in shaped_tubes(road_bike):
        expected = road_bike | {"Seat tube type": changes.get("Seat tube type", 1)}
        assert xml_to_design(edited(road_bike, changes)) == pytest.approx(expected, abs=1e-3)


def test_frames_match_a_sample_of_bikecads_dimension_sheets(shared):
    sheets = pq.read_table(shared / "reference/bikecad/sheets.parquet").to_pylist()[::6]
    sizes = [name for name in sheets[0] if name not in ("id", "xml", "features")]
    designs = [xml_to_design(sheet["xml"]) for sheet in sheets]
    missed = [
        sheet
        for sheet, design in zip(sheets, designs, strict=True)
        if any(abs(design[name] - sheet[name]) > 5 for name in sizes)
    ]
    assert len(missed) < 0.05 * len(sheets)
    assert sum(not uncertain_parameters(sheet["xml"]) for sheet in missed) <= 0.01 * len(sheets)
    assert sum(bool(uncertain_parameters(sheet["xml"])) for sheet in sheets) < 0.15 * len(sheets)


def test_a_bend_names_the_numbers_that_follow_from_it(road_bike):
    assert uncertain_parameters(design_to_xml(road_bike)) == []
    bent = {"SEATTUBEISBENT": "true"}
    assert "Stack" not in uncertain_parameters(edited(road_bike, bent))
    from_top_tube = edited(road_bike, bent | other_measurements(road_bike)[3])
    assert "Stack" in uncertain_parameters(from_top_tube)
    assert "; Stack;" in not_in_parameters(Document(from_top_tube))[0]


def test_offset_tubes_are_drawn_where_they_are(road_bike):
    def foot(part, changes):
        """The middle of the part's rear or lower end, from the bottom bracket."""
        svg = xml_to_svg(edited(road_bike, changes))
        path = re.search(
            rf'id="{part}"(?: transform="translate\((.*?)\).*?")?><path d="M(.*?)Z', svg
        )
        corners = [float(number) for number in path[2].split()]
        x, y = map(float, (path[1] or "0 0").split())
        return complex(x + (corners[0] + corners[6]) / 2, y + (corners[1] + corners[7]) / 2)

    up_seat_tube = cmath.rect(1, math.radians(180 - 73.5))
    assert foot("seat-tube", {"OFFSET_AT_BB st": 60}) == pytest.approx(-60j * up_seat_tube, abs=0.1)
    height = foot("down-tube", {"OFFSET_AT_BB dt": 150}) / up_seat_tube
    assert 150 < height.real < 170 and abs(height.imag) < 0.2


def test_version_7_is_drawn_without_the_parts_that_it_cannot_have(road_bike):
    later = {"front-brake", "rear-brake", "front-derailleur", "rear-derailleur"}

    def drawn(changes, without=()):
        return set(re.findall(r'id="(.*?)"', xml_to_svg(edited(road_bike, changes, without))))

    assert drawn({}) - drawn({"Version": "7.0"}, ["MATERIAL", "BELTorCHAIN"]) == later
    assert drawn({}) - drawn({"Version": "20.1", "REARROTOR_INCLUDE": "false"}) == {"rear-brake"}
    assert "MATERIAL" in assumed(Document(edited(road_bike, {}, ["MATERIAL"])))


OWN_PARTS = {"Version": "15.06", "Collar height": "85", "Chain stay back diameter": "12"}


def test_a_file_is_the_same_bike_with_itself_as_template(road_bike, tmp_path):
    template = tmp_path / "mine.bcad"
    for changes in (*other_measurements(road_bike), *shaped_tubes(road_bike)):
        template.write_text(edited(road_bike, OWN_PARTS | changes))
        short = design_to_xml(xml_to_design(template.read_text()))
        assert complete_document(short, template) == template.read_text()


@pytest.mark.parametrize(
    ("change", "kept"),
    [
        ({"dtd": 40.0, "Rear Fender include": True}, {"OFFSET_AT_BB st", *OWN_PARTS}),
        ({"Head angle": 70.0}, set(OWN_PARTS)),
        ({"csd": 20.0}, {"OFFSET_AT_BB st", "Version", "Collar height"}),
        (
            {
                name: 2.5
                for name in NAMES
                if "Wall" in name or ("brdg" in name and "Check" not in name)
            },
            {"Version"},
        ),
    ],
)
def test_an_edit_keeps_what_it_does_not_touch(road_bike, tmp_path, change, kept):
    own = OWN_PARTS | {"OFFSET_AT_BB st": "20"}
    template = tmp_path / "mine.bcad"
    modes = {"Down tube type": 1, "Display FENDERS": "false"} | other_measurements(road_bike)[3]
    template.write_text(edited(road_bike, own | modes))
    design = xml_to_design(template.read_text()) | change
    complete = complete_document(design_to_xml(design), template)
    assert xml_to_design(complete) == pytest.approx(design)
    assert {key for key, text in own.items() if Document(complete).text(key) == text} == kept


def test_real_files_are_the_same_bike_with_themselves_as_template(shared):
    for name in ("tour_v15", "butted_v20"):
        path = shared / f"reference/bikecad/files/{name}.bcad"
        xml = read_document(path)
        complete = complete_document(design_to_xml(xml_to_design(xml)), path)
        assert xml_to_svg(complete) == xml_to_svg(xml)
