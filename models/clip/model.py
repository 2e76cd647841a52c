"""One CLIP model on one device."""

import io
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache, cached_property
from itertools import batched
from pathlib import Path
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from PIL import Image, ImageOps
from torch import Tensor
from torch.nn import functional

from ...schemas.errors import BikeforgeError
from ..devices import fastest_accurate_dtype
from .layers import has_fast_int8
from .tower import ImageTower
from .weights import DEFAULT_REVISION, pixel_statistics, read_clip

type Picture = bytes | str | Path | Image.Image
MAX_SIDE_PX = 16_000
_BATCH_SIZES = {"cpu": 25, "cuda": 250}
_DECODE_THREADS = 6  # keeps a GPU fed; Pillow and torch release the GIL


class Clip:
    """`exact` computes in float32 throughout."""

    def __init__(self, folder: Path, device: torch.device, exact: bool) -> None:
        self.folder, self.device = folder, device
        self.dtype = torch.float32 if exact else fastest_accurate_dtype(device)
        # Only the default model is known to keep its accuracy in int8.
        self.int8 = not exact and folder.name == DEFAULT_REVISION and has_fast_int8(device)
        self.model: Any = read_clip(folder)
        self.model.to(device)
        self.side_px: int = self.model.config.vision_config.image_size
        self.dimensions: int = self.model.config.projection_dim
        self.batch_size = _BATCH_SIZES[device.type]

    @property
    def precision(self) -> str:
        return str(self.dtype).removeprefix("torch.") + (" with int8" if self.int8 else "")

    def embed_images(self, pictures: Sequence[Picture]) -> NDArray[np.float32]:
        """Projected embeddings, not normalised, of PNG bytes, files or Pillow images."""
        with ThreadPoolExecutor(_DECODE_THREADS) as pool:
            # The pool decodes ahead while a GPU works on earlier batches.
            each = map if self.device.type == "cpu" else pool.map
            decoded = each(lambda picture: square_pixels(picture, self.side_px), pictures)
            return self._joined(map(self._embed_pixels, self._batches(decoded)))

    def embed_texts(self, prompts: Sequence[str]) -> NDArray[np.float32]:
        """Projected embeddings, not normalised. CLIP reads a prompt's first 77 tokens."""
        return self._joined(map(self._embed_prompts, self._batches(prompts)))

    @cached_property
    def _tower(self) -> ImageTower:
        return ImageTower(self.model, *pixel_statistics(self.folder), self.dtype, self.int8)

    @cached_property
    def _tokenizer(self) -> Any:
        from transformers import CLIPTokenizer

        if not any((self.folder / name).exists() for name in ("tokenizer.json", "vocab.json")):
            raise BikeforgeError(f"{self.folder} has no tokenizer, so it cannot embed text")
        return CLIPTokenizer.from_pretrained(self.folder)

    @torch.inference_mode()
    def _joined(self, batches: Iterable[Tensor]) -> NDArray[np.float32]:
        return (
            torch.cat([torch.empty(0, self.dimensions, device=self.device), *batches]).cpu().numpy()
        )

    def _batches[T](self, items: Iterable[T]) -> Iterator[tuple[T, ...]]:
        return batched(items, self.batch_size, strict=False)

    def _embed_pixels(self, pictures: Sequence[Tensor]) -> Tensor:
        pixels = torch.stack(list(pictures))
        pixels = pixels if self.device.type == "cpu" else pixels.pin_memory()
        while True:
            try:
                parts = pixels.to(self.device, non_blocking=True).split(self.batch_size)
                return torch.cat([self._tower(part) for part in parts])
            except torch.OutOfMemoryError:
                if self.batch_size == 1:
                    raise
                self.batch_size //= 2

    def _embed_prompts(self, prompts: Sequence[str]) -> Tensor:
        limit = self.model.config.text_config.max_position_embeddings
        tokens = self._tokenizer(
            list(prompts), padding=True, truncation=True, max_length=limit, return_tensors="pt"
        )
        return self.model.get_text_features(**tokens.to(self.device)).pooler_output


cached_clip = cache(Clip)


def square_pixels(picture: Picture, side_px: int) -> Tensor:
    """The whole picture, centred on a white square and resized: (side, side, 3) uint8."""
    return on_square(torch.from_numpy(np.array(_on_white(picture).convert("RGB"))), side_px)


def on_square(pixels: Tensor, side_px: int) -> Tensor:
    """The same for (height, width, 3) pixels. An unused fourth channel makes it faster."""
    pixels = pixels[None].permute(0, 3, 1, 2)
    longest_px = max(pixels.shape[2:])
    # Pillow's bicubic filter, in a third of the time. Across comes first, as in Pillow, so that
    # the white above and below the picture is added when it is already narrow.
    for axis in (3, 2):
        spare_px = longest_px - pixels.shape[axis]
        rim = (0, 0) * (3 - axis) + (spare_px // 2, spare_px - spare_px // 2)
        pixels = functional.pad(pixels, rim, value=255) if spare_px else pixels
        size = (pixels.shape[2] if axis == 3 else side_px, side_px)
        pixels = functional.interpolate(pixels, size, mode="bicubic", antialias=True)
    return pixels[0, :3].permute(1, 2, 0)


def _on_white(picture: Picture) -> Image.Image:
    label = picture if isinstance(picture, str | Path) else "the picture"
    try:
        if not isinstance(picture, Image.Image):
            picture = Image.open(io.BytesIO(picture) if isinstance(picture, bytes) else picture)
        if max(picture.size) > MAX_SIDE_PX:
            raise BikeforgeError(f"{label} is over {MAX_SIDE_PX:,} pixels on a side")
        image = ImageOps.exif_transpose(picture)
    except (OSError, Image.DecompressionBombError) as error:
        raise BikeforgeError(f"{label} cannot be read as an image: {error}") from error
    if image.mode == "I;16":  # Pillow would clip it to white
        image = image.point(lambda value: value / 257)
    if image.has_transparency_data:
        return Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
    return image
