"""A model on disk: a folder of safetensors weights, JSON settings and a card. No pickles."""

import hashlib
import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.numpy
from numpy.typing import ArrayLike, NDArray

from ..schemas.errors import BikeforgeError

FORMAT_VERSION = 1
SHIPPED_MODELS = Path(__file__).parent / "weights"
WEIGHTS_FILE, CONFIG_FILE, CARD_FILE = "weights.safetensors", "config.json", "README.md"


def save_model(
    folder: Path, weights: Mapping[str, ArrayLike], config: Mapping[str, Any], card: str
) -> None:
    """Write one model. `weights` may be the state dict of a module on the CPU."""
    folder.mkdir(parents=True, exist_ok=True)
    arrays = {name: np.asarray(value, order="C") for name, value in weights.items()}
    (folder / WEIGHTS_FILE).write_bytes(safetensors.numpy.save(arrays))
    versioned = {"format_version": FORMAT_VERSION, **config}
    (folder / CONFIG_FILE).write_text(json.dumps(versioned, indent=1) + "\n", encoding="utf-8")
    (folder / CARD_FILE).write_text(card, encoding="utf-8")


def read_config(folder: Path) -> dict[str, Any]:
    try:
        config = json.loads((folder / CONFIG_FILE).read_bytes())
        version = config["format_version"]
    except (OSError, ValueError, KeyError) as error:
        raise BikeforgeError(f"{folder} holds no readable model: {error}") from error
    if version > FORMAT_VERSION:
        raise BikeforgeError(
            f"{folder} has model format {version}, and this bikeforge reads up to "
            f"{FORMAT_VERSION}. Upgrade bikeforge."
        )
    return config


def read_weights(folder: Path) -> dict[str, NDArray[Any]]:
    try:
        return safetensors.numpy.load_file(folder / WEIGHTS_FILE)
    except (OSError, safetensors.SafetensorError) as error:
        raise BikeforgeError(f"{folder} holds no readable weights: {error}") from error


def model_digest(folder: Path) -> str:
    """Names a model by its content, so that results and fingerprints can cite it."""
    read_config(folder)
    content = b"".join((folder / name).read_bytes() for name in (CONFIG_FILE, WEIGHTS_FILE))
    return hashlib.sha256(content).hexdigest()[:16]
