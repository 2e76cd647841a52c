"""A stage that embeds each picture with DINOv2, on a GPU where there is one.

bikeforge build out/demo --add-stage examples/second_embedding.py:dino
"""

import io

import numpy as np
import pyarrow as pa
import torch
from PIL import Image, ImageOps
from transformers import Dinov2Model

from bikeforge.pipeline import stage

MEAN, DEVIATION = np.array([0.485, 0.456, 0.406]), np.array([0.229, 0.224, 0.225])


def load_dino(device: str) -> torch.nn.Module:
    return Dinov2Model.from_pretrained("facebook/dinov2-small").to(device).eval()


def pixels(png: bytes) -> torch.Tensor:
    square = ImageOps.pad(Image.open(io.BytesIO(png)).convert("RGB"), (224, 224), color="white")
    return torch.tensor((np.asarray(square) / 255 - MEAN) / DEVIATION).float().permute(2, 0, 1)


@stage(reads=["images"], model=load_dino, gpu=True, batch_rows=50)
@torch.inference_mode()
def dino(images: pa.Table, model: torch.nn.Module, device: str) -> pa.Table:
    pictures = images["image"].to_pylist()  # None, for a design that could not be drawn
    batch = [pixels(picture["bytes"]) for picture in pictures if picture]
    vectors = iter(model(torch.stack(batch).to(device)).pooler_output.tolist() if batch else [])
    column = [next(vectors) if picture else None for picture in pictures]
    return pa.table({"id": images["id"], "dino": pa.array(column, pa.list_(pa.float32(), 384))})
