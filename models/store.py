"""A model on disk: a folder of safetensors weights, JSON settings and a card. No pickles."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.numpy
from numpy.typing import ArrayLike, NDArray

from ..schemas.digests import file_digest
from ..schemas.errors import BikeforgeError
from ..schemas.outputs import write_file

FORMAT_VERSION = 1
SHIPPED_MODELS = Path(__file__).parent / "weights"
SHIPPED_REALISM = SHIPPED_MODELS / "realism.json"  # of the generator, beside a Gaussian mixture
WEIGHTS_FILE, CONFIG_FILE, CARD_FILE = "weights.safetensors", "config.json", "README.md"


def save_model(
    folder: Path, weights: Mapping[str, ArrayLike], config: Mapping[str, Any], card: str
) -> None:
    """Write one model. `weights` may be the state dict of a module on the CPU."""
    try:
        if any((folder / name).exists() for name in (CARD_FILE, CONFIG_FILE)):
            read_config(folder)
    except BikeforgeError as error:
        raise BikeforgeError(f"Saving would replace files that are no model's: {error}") from error
    arrays = {name: np.asarray(value, order="C") for name, value in weights.items()}
    write_file(folder / WEIGHTS_FILE, safetensors.numpy.save(arrays))
    versioned = {"format_version": FORMAT_VERSION, **config}
    write_file(folder / CONFIG_FILE, json.dumps(versioned, indent=1) + "\n")
    write_file(folder / CARD_FILE, card)


def read_config(folder: Path) -> dict[str, Any]:
    try:
        config = json.loads((folder / CONFIG_FILE).read_bytes())
        version = config["format_version"]
    except (OSError, ValueError, KeyError, TypeError) as error:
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
    return file_digest(folder / CONFIG_FILE, folder / WEIGHTS_FILE)[:16]
