"""CLIP embeddings of pictures and prompts. Only loading a model imports torch."""

import threading
from typing import TYPE_CHECKING

from .weights import DEFAULT_CLIP, clip_folder

if TYPE_CHECKING:
    from .model import Clip

_loading = threading.Lock()


def load_clip(name: str = DEFAULT_CLIP, device: str = "auto", exact: bool = False) -> Clip:
    """The CLIP model of a Hugging Face name or a folder, loaded once per process and device."""
    from ..devices import choose_device
    from .model import cached_clip

    with _loading:
        return cached_clip(clip_folder(str(name)), choose_device(device), exact)
