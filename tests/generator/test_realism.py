import numpy as np
import pytest

from bikeforge.models.generator import Generator
from bikeforge.models.store import SHIPPED_MODELS
from bikeforge.scoring.realism import realism


def test_the_classifier_sees_what_the_mmd_misses():
    designs, _ = Generator.load(SHIPPED_MODELS / "generator").designs(0, 0, 900)
    alike, train, test = designs[:200], designs[200:700], designs[700:]
    scores = realism(alike, train, test)
    assert scores["generator"]["accuracy"] == pytest.approx(0.5, abs=0.08)
    assert scores["gaussian_mixture"]["accuracy"] > 0.7
    assert all(0 < it["mmd"] < 0.01 for it in scores.values())

    taller = alike.set_column(2, "Stack", [np.add(alike["Stack"], 300)])
    shifted = realism(taller, train[:10], test)["generator"]
    assert shifted["accuracy"] > 0.9 and shifted["mmd"] > 0.02
