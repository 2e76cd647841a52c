import json

import numpy as np
import pytest
import torch

from bikeforge.models.clip import load_clip
from bikeforge.models.clip.weights import clip_folder
from bikeforge.models.embedding import (
    MIN_DESIGNS,
    Block,
    EmbeddingSurrogate,
    fit_embedding_surrogate,
    retrieval_scores,
)
from bikeforge.models.generator import Generator
from bikeforge.models.store import SHIPPED_MODELS
from bikeforge.schemas.encoding import to_one_hot
from bikeforge.schemas.errors import BikeforgeError
from bikeforge.schemas.parameters import ONE_HOT_NAMES


@pytest.fixture(scope="module")
def designs():
    return Generator.load(SHIPPED_MODELS / "generator").designs(12345, 0, 1000)[0]


def test_retrieval_scores_of_a_hand_worked_case():
    true = torch.eye(3)
    predicted = torch.tensor([[1.0, 0, 0], [0, 1, 0], [0.8, 0, 0.6]])
    assert retrieval_scores(predicted, true, torch.ones(3)) == pytest.approx(
        {
            "designs": 3,
            "ranked_above": 5 / 6,
            "top_1": 2 / 3,
            "mean_cosine": 2.6 / 3,
            "mean_cosine_of_the_mean": 3**-0.5,
        }
    )


def test_it_learns_a_known_map_and_never_trains_on_the_designs_it_is_scored_on(designs, tmp_path):
    one_hot, ids = to_one_hot(designs), np.arange(1000)
    visible = one_hot[
        :, [ONE_HOT_NAMES.index(n) for n in ("Stack", "Saddle height", "FIRST color R_RGB")]
    ]
    embeddings = 5 + (visible - visible.mean(0)) / visible.std(0) @ np.random.default_rng(0).normal(
        size=(3, 16)
    )

    def fit(folder, embeddings):
        def read_block(index):
            return Block(
                *(values[index * 250 : (index + 1) * 250] for values in (ids, one_hot, embeddings))
            )

        scores = fit_embedding_surrogate(read_block, 4, folder, clip_model="made-up")
        return scores, (folder / "weights.safetensors").read_bytes()

    scores, weights = fit(tmp_path / "a", embeddings)
    assert scores["designs"] == 50 and scores["ranked_above"] > 0.98
    assert fit(tmp_path / "b", np.where(ids[:, None] % 20 == 19, -1.0, embeddings))[1] == weights


def test_a_local_clip_is_found_again_but_its_path_is_not_published(designs, tmp_path, monkeypatch):
    clip, folder = tmp_path / "secret/my-clip", tmp_path / "out/models/embedding"
    clip.mkdir(parents=True)
    ids = np.arange(MIN_DESIGNS)
    block = Block(ids, to_one_hot(designs)[ids], np.eye(MIN_DESIGNS))
    assert fit_embedding_surrogate(lambda _: block, 1, folder, clip_model=str(clip))
    assert not any(b"secret" in file.read_bytes() for file in folder.iterdir())

    with pytest.raises(BikeforgeError, match=r"'my-clip'.* Set BIKEFORGE_CLIP_FOLDER"):
        load_clip(EmbeddingSurrogate.load(folder).clip_model)
    monkeypatch.setenv("BIKEFORGE_CLIP_FOLDER", str(tmp_path))
    recipe = tmp_path / "out/.bikeforge/recipe.json"
    recipe.parent.mkdir()
    for location, found in [(clip, clip), (clip.parent, tmp_path)]:
        recipe.write_text(json.dumps({"settings": {"clip_model": {"location": str(location)}}}))
        assert clip_folder(EmbeddingSurrogate.load(folder).clip_model) == found


def test_the_shipped_model_picks_out_our_pictures(designs):
    from bikeforge.renderers import design_to_xml, svg_to_png, xml_to_svg

    model, some = EmbeddingSurrogate.load(), designs[:50]
    pictures = [svg_to_png(xml_to_svg(design_to_xml(design))) for design in some.to_pylist()]
    true = torch.from_numpy(load_clip(model.clip_model).embed_images(pictures))
    scores = retrieval_scores(
        model(torch.tensor(to_one_hot(some)).float()), true, model.mean_embedding
    )
    assert scores["top_1"] > 0.9 and scores["mean_cosine"] > 0.99


def test_gradients_are_finite_and_skip_what_cannot_be_seen(designs):
    model = EmbeddingSurrogate.load()
    rows = torch.tensor(np.stack([to_one_hot(designs)[0], np.zeros(90), np.full(90, -1e4)])).float()
    assert model.outside(rows).tolist() == [False, True, True]
    model(rows.requires_grad_())[:, 0].sum().backward()
    assert rows.grad.isfinite().all()
    assert rows.grad[0, ONE_HOT_NAMES.index("Stack")] != 0
    assert rows.grad[0, ONE_HOT_NAMES.index("Wall thickness Top tube")] == 0
