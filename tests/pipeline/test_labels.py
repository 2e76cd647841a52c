from collections import Counter

import numpy as np
import pyarrow as pa
import pyarrow.csv
import pytest

from bikeforge.models.generator import Generator
from bikeforge.models.store import SHIPPED_MODELS, read_config
from bikeforge.models.style import StyleModel, fitting
from bikeforge.models.style.features import ranks, style_features
from bikeforge.pipeline.labels import LABELS, labels, split_of
from bikeforge.pipeline.labels.captions import caption, colour_name
from bikeforge.schemas.encoding import DESIGN_SCHEMA, from_one_hot, to_one_hot
from bikeforge.schemas.sources import published_table
from bikeforge.scoring import Evaluator, design_criteria


def labelled(designs):
    ids = pa.array(range(len(designs)))
    return designs.add_column(0, "id", ids), design_criteria(designs)


@pytest.fixture(scope="module")
def style():
    return StyleModel.load()


def test_labels_agree_with_the_scorer_and_ignore_the_batch(road_bike, style):
    one_hot = to_one_hot(Generator.load(SHIPPED_MODELS / "generator").designs(0, 0, 300)[0])
    one_hot[:1] = to_one_hot(pa.Table.from_pylist([road_bike], DESIGN_SCHEMA))
    one_hot[-3:, :20] *= np.array([[0], [-1], [1e3]])
    designs, criteria = labelled(from_one_hot(one_hot))
    whole = labels(designs, criteria, style)
    assert whole.schema.equals(LABELS, check_metadata=True)
    assert whole["valid"].to_pylist() == Evaluator()(one_hot).valid.tolist()
    assert set(whole["valid"].to_pylist()) == {True, False}
    assert whole["bike_type"][0].as_py() == "road"
    assert "negative_parameter" in whole["failed_checks"][-2].as_py()
    for rows in (slice(0, 0), slice(7, 8), slice(250, 300)):
        assert labels(designs[rows], criteria[rows], style).equals(whole[rows])


def test_splits_are_fixed_and_a_tenth_each_is_held_out():
    counts = Counter(map(split_of, range(10_000)))
    assert counts == {"train": 8_000, "validation": 1_000, "test": 1_000}
    assert [n for n in range(40) if split_of(n) == "test"] == [5, 14, 29, 38]


@pytest.mark.parametrize(
    ("rgb", "name"),
    [
        ((0, 0, 0), "black"),
        ((300, 255, 255), "white"),
        ((192, 192, 192), "silver"),
        ((128, 128, 128), "grey"),
        ((255, 0, -5), "red"),
        ((255, 165, 0), "orange"),
        ((139, 69, 19), "brown"),
        ((255, 255, 0), "yellow"),
        ((128, 128, 0), "olive"),
        ((0, 100, 0), "dark green"),
        ((0, 128, 128), "teal"),
        ((0, 0, 128), "navy blue"),
        ((255, 192, 203), "pink"),
        ((255, 0, 255), "magenta"),
    ],
)
def test_colours_get_about_their_names_in_css(rgb, name):
    assert colour_name(*rgb) == name


def test_captions_vary_and_name_only_what_is_there(road_bike):
    plain = {caption(n, road_bike, "road", 0.9) for n in range(200)}
    assert len(plain) > 25
    for text in plain:
        assert all(word in text for word in ("red", "road", "drop", "a water bottle"))
        assert not any(word in text for word in ("rack", "fender", "mudguard", "disc", "aero"))
    other = road_bike | {"RIM_STYLE front": "TRISPOKE", "RIM_STYLE rear": "DISC", "Fork type": 1}
    text = caption(0, other | {"Display RACK": True}, "road", 0.3)
    assert all(word in text for word in ("three-spoke front", "solid disc", "suspension", "rack"))
    assert "road" not in text


def test_the_stored_forest_votes_as_scikit_learn_does(shared, tmp_path, monkeypatch):
    forests = []

    class Watched(fitting.ExtraTreesClassifier):
        def fit(self, *data):
            forests.append(self)
            return super().fit(*data)

    monkeypatch.setattr(fitting, "ExtraTreesClassifier", Watched)
    monkeypatch.setattr(fitting, "TREES", 5)
    designs = published_table(shared / "sources", "real_designs", "train")
    styles = pyarrow.csv.read_csv(shared / "reference/styles.csv")
    fitting.fit_style(designs[:600], styles, tmp_path)
    assert read_config(tmp_path)["cross_validated_accuracy"] > 0.5
    model, unseen = StyleModel.load(tmp_path), to_one_hot(designs[600:900])
    places = ranks(style_features(unseen), model.quantiles)
    votes = np.array([tree.predict(places) for tree in forests[-1].estimators_], int).T
    counts = np.array([np.bincount(row, minlength=len(model.types)) for row in votes])
    types, probabilities = model.predict(unseen)
    assert types == forests[-1].classes_[counts.argmax(1)].tolist()
    assert probabilities == pytest.approx(counts.max(1) / 5)


def test_the_shipped_model_is_small_and_reached_its_mark():
    assert (SHIPPED_MODELS / "style/weights.safetensors").stat().st_size < 2e6
    assert read_config(SHIPPED_MODELS / "style")["held_back_accuracy"] >= 0.76
