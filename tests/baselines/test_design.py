from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

from bikeforge.baselines import design as designing
from bikeforge.baselines.design import design, rider_of, search, starts
from bikeforge.baselines.design.brief import fixed_values
from bikeforge.baselines.design.words import read_wishes
from bikeforge.cli.main import main
from bikeforge.renderers import design_to_xml, xml_to_design
from bikeforge.schemas.errors import BikeforgeError
from bikeforge.scoring import Conditions


def no_meaning(texts):
    return np.ones((len(texts), 512), np.float32)


@pytest.fixture
def quickly(monkeypatch, evaluator):
    clip = SimpleNamespace(embed_texts=no_meaning, embed_images=no_meaning)
    monkeypatch.setattr(designing, "load_clip", lambda *_, **__: clip)
    monkeypatch.setattr(designing, "Evaluator", lambda models: evaluator)
    monkeypatch.setattr(starts, "SAMPLES", 250)
    for name, value in dict(STEPS=12, MORE_STEPS=3, FEWEST_STARTS=6).items():
        monkeypatch.setattr(search, name, value)


@pytest.mark.parametrize(
    ("prompt", "understood"),
    [
        ("A matte GREEN touring bike with fenders", "green, touring bike, fenders"),
        ("road bike with no mudguards and flat bars", "road bike, flat bars, without fenders"),
        ("tourer without fenders and rack", "touring bike, without fenders, without a rack"),
        ("fenderless sky-blue commuter", "sky blue, city bike, without fenders"),
        ("I don't want shocks on my navy MTB", "navy, mountain bike, without suspension"),
        ("no-nonsense fixie, rack not needed", "track bike, without a rack"),
        ("stainless steel gravel bike, tan tyres, disc brakes", "gravel bike, steel"),
        ("a light blue racing bike for the mountains", "light blue, road bike, faster"),
    ],
)
def test_words_and_their_negations_are_read(prompt, understood):
    assert ", ".join(read_wishes(prompt, no_meaning).understood) == understood


def test_clip_reads_a_phrase_that_no_word_list_knows():
    def embed(texts):
        rows = np.random.default_rng(0).normal(size=(len(texts), 512))
        rows[[any(word in t for word in ("crate", "carr", "rack")) for t in texts], 0] = 50
        return rows

    assert read_wishes("a racer with room for a crate", embed).parts == {"Display RACK": True}
    assert read_wishes("a racer with no room for a crate", embed).parts["Display RACK"] is False


@pytest.mark.parametrize(("height", "inseam"), [(1778, 838.2), (177.8, 83.82), (70, 33)])
def test_a_rider_is_the_same_in_any_unit(height, inseam):
    rider = rider_of(height, inseam)
    assert rider.height_mm == pytest.approx(1778)
    assert rider.upper_leg_mm + rider.lower_leg_mm == pytest.approx(936, abs=0.1)


@pytest.mark.parametrize(
    ("fix", "message"),
    [
        ({"Hed angle": 73}, "Did you mean 'Head angle'"),
        ({"Head angle": "nan"}, "must be a number"),
        ({"material": "wood"}, "one of aluminium"),
        ({"Number of cogs": 2.5}, "whole number"),
    ],
)
def test_a_bad_fixed_value_is_named(fix, message):
    with pytest.raises(BikeforgeError, match=message):
        fixed_values(fix)


def test_the_command_writes_bikes_that_keep_to_the_brief(quickly, evaluator, shared, tmp_path):
    prompt = "a red <script>tourer</script> with fenders and no rack"
    options = ["--height", "1.85", "--count", "2", "--fix", "head angle=72.3", "--to", tmp_path]
    result = CliRunner().invoke(main, ["design", prompt, *options, "--sources", shared / "sources"])
    assert result.exit_code == 0, result.output
    table, conditions = pd.read_csv(tmp_path / "designs.csv"), Conditions(rider_of(1850))
    criteria = evaluator(table, conditions).to_pandas()
    assert len(table) == 2 and criteria["valid"].all()
    assert not evaluator.outside(table, conditions).any(axis=None)
    assert criteria[["knee_error", "hip_error", "arm_error"]].max(axis=None) <= 5
    assert table["Rear Fender include"].all() and not table["Display RACK"].any()
    assert (table["Head angle"] == 72.3).all() and (table["FIRST color R_RGB"] > 200).all()
    saved = xml_to_design((tmp_path / "bike-2.bcad").read_bytes())
    assert saved["Stack"] == pytest.approx(table["Stack"][1])
    assert "<script>" not in (tmp_path / "index.html").read_text()


def test_a_users_bike_changes_little_and_the_changes_are_listed(quickly, road_bike, tmp_path):
    (mine := tmp_path / "mine.bcad").write_text(design_to_xml(road_bike))
    bikes = design("lighter", start=mine, fix={"MATERIAL": "titanium"}, count=1)
    bike = bikes.table.iloc[0]
    assert bike["Stack"] == pytest.approx(road_bike["Stack"], abs=40)
    assert bike["Wheel diameter rear"] == pytest.approx(road_bike["Wheel diameter rear"])
    assert f"MATERIAL: {road_bike['MATERIAL']} to TITANIUM" in bikes.changes[0]
    assert any(gain.startswith("mass") for gain in bikes.gains[0])


def test_an_impossible_brief_names_the_conflict(quickly):
    with pytest.raises(BikeforgeError, match=r"CS textfield=250.*chain_stay_in_wheel"):
        design("a road bike", fix={"CS textfield": 250}, count=1)
