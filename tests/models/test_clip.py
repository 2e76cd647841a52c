import io
from types import SimpleNamespace

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import torch
from PIL import Image, ImageDraw
from transformers import CLIPConfig, CLIPImageProcessorPil, CLIPModel

from bikeforge.models.clip import layers, load_clip
from bikeforge.models.clip.weights import clip_location, describe_clip
from bikeforge.models.generator import Generator
from bikeforge.models.store import SHIPPED_MODELS
from bikeforge.pipeline import stages
from bikeforge.schemas.errors import BikeforgeError


def disc(size=(300, 300), background="white", mode="RGB"):
    picture = Image.new(mode, size, background)
    ImageDraw.Draw(picture).circle((size[0] / 2, size[1] / 2), 40, "red")
    return picture


def test_text_embeddings_match_the_authors(shared):
    reference = pq.read_table(shared / "reference/clip/text_embeddings.parquet").to_pydict()
    np.testing.assert_allclose(
        load_clip().embed_texts(reference["text"]), reference["embedding"], atol=1e-4
    )


def test_a_prompt_finds_its_picture():
    clip, colours = load_clip(), ["red", "blue", "green"]
    pictures = clip.embed_images([Image.new("RGB", (50, 50), colour) for colour in colours])
    prompts = clip.embed_texts([f"plain {colour}" for colour in colours])
    cosines = prompts @ (pictures.T / np.linalg.norm(pictures, axis=1))
    assert cosines.argmax(1).tolist() == [0, 1, 2]


@pytest.mark.parametrize("activation", ["quick_gelu", "gelu"])
@pytest.mark.parametrize("has_onednn", [True, False])
def test_the_fast_tower_equals_transformers(tmp_path, activation, has_onednn, monkeypatch):
    monkeypatch.setattr(torch.backends.mkldnn, "is_available", lambda: has_onednn)
    torch.manual_seed(1)
    tower = dict(hidden_size=32, intermediate_size=48, num_hidden_layers=3, num_attention_heads=4)
    vision = tower | dict(hidden_act=activation, image_size=64, patch_size=16)
    model = CLIPModel(CLIPConfig(text_config=tower, vision_config=vision, projection_dim=24)).eval()
    processor = CLIPImageProcessorPil(size=64, crop_size=64, image_mean=[0.4, 0.5, 0.6])
    model.save_pretrained(tmp_path)
    processor.save_pretrained(tmp_path)
    pictures = [disc(), disc(background="navy")]

    expected = model.get_image_features(**processor(pictures, return_tensors="pt")).pooler_output
    actual = load_clip(str(tmp_path), exact=True).embed_images(pictures)
    np.testing.assert_allclose(actual, expected.detach(), atol=2e-3)


def changed_arguments(*_):
    raise RuntimeError("expected at most 1 argument")


@pytest.mark.parametrize("operator", [None, changed_arguments, lambda x, *_: x])
def test_a_torch_with_other_private_operators_gives_the_plain_layers(operator, monkeypatch):
    names = ["_reorder_linear_weight", "_linear_pointwise", "qlinear_prepack", "qlinear_pointwise"]
    operators = SimpleNamespace(**dict.fromkeys(names if operator else [], operator))
    for library in ("mkldnn", "onednn"):
        monkeypatch.setattr(torch.ops, library, operators)
    weight, bias, inputs = torch.randn(3, 5), torch.randn(3), torch.randn(2, 5)
    layer = layers.linear(weight, bias, torch.float32)
    torch.testing.assert_close(layer(inputs), inputs @ weight.T + bias)
    assert not layers.has_fast_int8(torch.device("cpu"))


def test_a_local_model_is_described_without_its_path(tiny_clip):
    about = describe_clip(tiny_clip)
    assert tiny_clip.endswith(f"/{about['name']}") and "/" not in about["name"]
    assert tiny_clip not in str(about) and clip_location(tiny_clip) == tiny_clip


def test_bikes_without_colour_keep_their_accuracy():
    """Of 10,000 designs, these stray furthest if the first layer is rounded to int8."""
    generator = Generator.load(SHIPPED_MODELS / "generator")
    designs = [stages.generate(generator, 0, range(n, n + 1))[0] for n in (1958, 4675, 8948)]
    images, _ = stages.render(stages.cad(pa.concat_tables(designs)), "thorvg")
    pngs = [image["bytes"] for image in images["image"].to_pylist()]
    fast, exact = (torch.from_numpy(load_clip(exact=e).embed_images(pngs)) for e in (False, True))
    assert torch.cosine_similarity(fast, exact).min() > 0.9988


def test_pictures_are_padded_with_white_and_transparency_is_white(tiny_clip, tmp_path):
    disc((300, 120)).save(tmp_path / "wide.png")
    clear = io.BytesIO()
    disc(background=(0, 0, 0, 0), mode="RGBA").save(clear, "PNG")
    pictures = [disc(), tmp_path / "wide.png", clear.getvalue(), disc(background="black")]
    square, wide, transparent, black = load_clip(tiny_clip, exact=True).embed_images(pictures)
    np.testing.assert_allclose([wide, transparent], [square, square], atol=1e-5)
    assert abs(black - square).max() > 0.01


def test_the_batch_shrinks_after_running_out_of_memory(tiny_clip, monkeypatch):
    clip, pictures = load_clip(tiny_clip, exact=True), [disc((200 + n, 200)) for n in range(30)]
    expected, tower = clip.embed_images(pictures), clip._tower

    def small_device(pixels):
        if len(pixels) > 4:
            raise torch.OutOfMemoryError
        return tower(pixels)

    monkeypatch.setattr(clip, "_tower", small_device)
    monkeypatch.setattr(clip, "batch_size", 25)
    np.testing.assert_allclose(clip.embed_images(pictures), expected, atol=1e-4)
    assert clip.batch_size == 3


def test_bad_models_and_pictures_are_named(tiny_clip, tmp_path):
    (tmp_path / "notes.png").write_text("not a picture")
    with pytest.raises(BikeforgeError, match=r"notes\.png cannot be read as an image"):
        load_clip(tiny_clip).embed_images([tmp_path / "notes.png"])
    with pytest.raises(BikeforgeError, match="no tokenizer"):
        load_clip(tiny_clip).embed_texts(["a bike"])
    with pytest.raises(BikeforgeError, match="holds no CLIP model"):
        load_clip(str(tmp_path))
