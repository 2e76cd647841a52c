"""Scores the parameters-to-CLIP surrogate on our renders of real designs, which it never saw.

python benchmarks/embedding_surrogate.py SOURCES [--split test] [--model FOLDER]
"""

import argparse
from contextlib import suppress
from pathlib import Path

import torch

from bikeforge.models.clip import load_clip
from bikeforge.models.embedding import EmbeddingSurrogate, retrieval_scores
from bikeforge.models.store import SHIPPED_MODELS
from bikeforge.renderers import design_to_xml, svg_to_png, xml_to_svg
from bikeforge.schemas.encoding import to_one_hot
from bikeforge.schemas.errors import BikeforgeError
from bikeforge.schemas.sources import real_designs, source_folder

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("sources", help="'public' or a folder")
parser.add_argument("--split", default="test", choices=["train", "test"])
parser.add_argument("--model", type=Path, default=SHIPPED_MODELS / "embedding")
arguments = parser.parse_args()

designs, pictures = real_designs(source_folder(arguments.sources), arguments.split), {}
for row, design in enumerate(designs.to_pylist()):
    with suppress(BikeforgeError):
        pictures[row] = svg_to_png(xml_to_svg(design_to_xml(design)))
print(f"{len(pictures)} of {len(designs)} designs can be drawn")

model = EmbeddingSurrogate.load(arguments.model)
true = torch.from_numpy(load_clip(model.clip_model).embed_images(list(pictures.values())))
predicted = model(torch.tensor(to_one_hot(designs)[list(pictures)]).float())
for name, value in retrieval_scores(predicted, true, model.mean_embedding).items():
    print(f"{name}: {value:.5g}")
