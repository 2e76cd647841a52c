"""Finds a CLIP model's files and loads them into `transformers`."""

import json
import os
import re
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ...schemas.digests import file_digest
from ...schemas.errors import BikeforgeError

if TYPE_CHECKING:
    from torch import Tensor
    from transformers import CLIPModel

# OpenAI's ViT-B/32. Its own repository has pickles; timm's has the same weights as safetensors.
DEFAULT_CLIP = "timm/vit_base_patch32_clip_224.openai"
DEFAULT_REVISION = "a6f597a30f7b82c51704746581f9a4e41421e878"
# Published files give a local model as "folder:NAME", which no Hugging Face name can be.
FOLDER_MARK, FOLDER_VARIABLE = "folder:", "BIKEFORGE_CLIP_FOLDER"
_OPEN_CLIP_FILE = "open_clip_model.safetensors"
_OPENAI_MEAN = [0.48145466, 0.4578275, 0.40821073]
_OPENAI_STD = [0.26862954, 0.26130258, 0.27577711]
_RENAMES = (
    (r"^visual\.transformer\.resblocks", "vision_model.encoder.layers"),
    (r"^transformer\.resblocks", "text_model.encoder.layers"),
    (r"^visual\.class_embedding", "vision_model.embeddings.class_embedding"),
    (r"^visual\.conv1", "vision_model.embeddings.patch_embedding"),
    (r"^visual\.positional_embedding", "vision_model.embeddings.position_embedding.weight"),
    (r"^visual\.ln_pre", "vision_model.pre_layrnorm"),
    (r"^visual\.ln_post", "vision_model.post_layernorm"),
    (r"^visual\.proj", "visual_projection"),
    (r"^positional_embedding", "text_model.embeddings.position_embedding.weight"),
    (r"^token_embedding", "text_model.embeddings.token_embedding"),
    (r"^ln_final", "text_model.final_layer_norm"),
    (r"\.ln_(\d)", r".layer_norm\1"),
    (r"\.attn\.", ".self_attn."),
    (r"\.c_fc", ".fc1"),
    (r"\.c_proj", ".fc2"),
)


def clip_folder(name: str) -> Path:
    """The local folder of a model given as a folder, a Hugging Face name or `name@revision`."""
    if name.startswith(FOLDER_MARK):
        if Path(folder := os.environ.get(FOLDER_VARIABLE) or name).is_dir():
            return Path(folder).resolve()
        raise BikeforgeError(
            f"These models were made with the CLIP in a folder {name.removeprefix(FOLDER_MARK)!r}, "
            f"which was not found. Set {FOLDER_VARIABLE} to that folder's path."
        )
    return Path(name).resolve() if Path(name).is_dir() else _downloaded(name)


def clip_location(name: str) -> str:
    """What finds the same weights again: an absolute path, or `name@revision`."""
    folder = clip_folder(name)
    return str(folder) if _is_local(name) else f"{name.partition('@')[0]}@{folder.name}"


def _is_local(name: str) -> bool:
    return name.startswith(FOLDER_MARK) or Path(name).is_dir()


@cache
def _downloaded(name: str) -> Path:
    from huggingface_hub import snapshot_download
    from huggingface_hub.utils.tqdm import disable_progress_bars

    repository, _, revision = name.partition("@")
    if name == DEFAULT_CLIP:
        revision = DEFAULT_REVISION
    patterns = ["*.json", "*.txt", "*.safetensors"]
    try:
        with disable_progress_bars():
            folder = snapshot_download(
                repository, revision=revision or None, allow_patterns=patterns
            )
    except Exception as error:  # the hub's client raises many unrelated kinds
        cause = str(error).strip().partition("\n")[0]
        raise BikeforgeError(
            f"CLIP model {name!r} is not a folder and could not be downloaded: {cause}"
        ) from error
    return Path(folder)


def pixel_statistics(folder: Path) -> tuple[list[float], list[float]]:
    """The mean and deviation per channel by which the model normalises pixels in 0 to 1."""
    file = folder / "preprocessor_config.json"
    config = _read_json(file) if file.exists() else {}
    return config.get("image_mean", _OPENAI_MEAN), config.get("image_std", _OPENAI_STD)


def describe_clip(name: str) -> dict[str, Any]:
    """Which weights `name` means and how pictures reach them: enough to recompute an embedding."""
    folder = clip_folder(name)
    files = sorted(folder.glob("*.safetensors"))
    if not files:
        raise BikeforgeError(f"CLIP model {name!r} has no safetensors weights")
    config = {} if _is_open_clip(folder) else _read_json(folder / "config.json")
    if config and config.get("model_type") != "clip":
        raise BikeforgeError(f"{name!r} is not a CLIP model that transformers can load")
    mean, std = pixel_statistics(folder)
    is_local = _is_local(name)
    return {
        "name": folder.name if is_local else name.partition("@")[0],
        "revision": None if is_local else folder.name,
        "sha256": {file.name: _sha256(file, file.stat().st_mtime_ns) for file in files},
        "dimensions": config.get("projection_dim", 512),
        "output": "projected, not normalised",
        "preprocessing": {
            "pad": "to a square, with white, centred (an odd pixel goes right or below)",
            "resize_px": config.get("vision_config", {}).get("image_size", 224),
            "filter": "bicubic",
            "rescale": 1 / 255,
            "mean": mean,
            "std": std,
        },
    }


@cache
def _sha256(file: Path, _modified_ns: int) -> str:
    return file_digest(file)


def _read_json(file: Path) -> dict[str, Any]:
    try:
        return json.loads(file.read_bytes())
    except (OSError, ValueError) as error:
        raise BikeforgeError(f"The CLIP model's {file} cannot be read: {error}") from error


def _is_open_clip(folder: Path) -> bool:
    """Whether `folder` holds OpenAI's ViT-B/32 under open_clip's names, as the default does."""
    if not (folder / _OPEN_CLIP_FILE).exists() or (folder / "model.safetensors").exists():
        return False
    return _read_json(folder / "open_clip_config.json")["model_cfg"].get("quick_gelu", False)


def read_clip(folder: Path) -> CLIPModel:
    """The float32 model in `folder`."""
    import torch
    from safetensors.torch import load_file
    from transformers import CLIPConfig, CLIPModel
    from transformers.utils import logging

    logging.disable_progress_bar()
    source: dict[str, Any] = {"pretrained_model_name_or_path": folder, "use_safetensors": True}
    try:
        if _is_open_clip(folder):
            weights = _from_open_clip(load_file(folder / _OPEN_CLIP_FILE))
            source = {
                "pretrained_model_name_or_path": None,
                "config": CLIPConfig(),
                "state_dict": weights,
            }
        loaded: Any = CLIPModel.from_pretrained(
            **source, dtype=torch.float32, output_loading_info=True
        )
    except Exception as error:  # so do transformers and safetensors
        raise BikeforgeError(f"{folder} holds no CLIP model in safetensors: {error}") from error
    model, report = loaded
    if report["missing_keys"]:  # transformers would fill them with noise
        raise BikeforgeError(f"{folder} is not a whole CLIP model: it lacks some weights")
    return model.eval().requires_grad_(False)


def _from_open_clip(weights: dict[str, Tensor]) -> dict[str, Tensor]:
    renamed = {}
    for key, value in weights.items():
        for pattern, replacement in _RENAMES:
            key = re.sub(pattern, replacement, key)
        if key.endswith("_projection"):
            renamed[f"{key}.weight"] = value.T.contiguous()
        elif "in_proj_" in key:
            for letter, part in zip("qkv", value.chunk(3), strict=True):
                renamed[key.replace("in_proj_", f"{letter}_proj.")] = part
        else:
            renamed[key] = value
    return renamed
