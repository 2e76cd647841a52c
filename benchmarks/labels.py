"""Fits the style model, and measures the labels: their cost, and how well captions match.

python benchmarks/labels.py fit SOURCES STYLES.csv FOLDER
python benchmarks/labels.py captions [DESIGNS]
"""

import sys
import time
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.csv

from bikeforge.models.store import SHIPPED_MODELS
from bikeforge.models.style import StyleModel
from bikeforge.pipeline.labels import labels

GROUP = 100


def fit(sources: str, styles: str, folder: str) -> None:
    from bikeforge.models.style.fitting import fit_style
    from bikeforge.schemas.sources import published_table

    designs = published_table(Path(sources), "real_designs", "train")
    fit_style(designs, pyarrow.csv.read_csv(styles), Path(folder))
    print((Path(folder) / "README.md").read_text())


def captions(count: str = "500") -> None:
    from bikeforge.models.clip import load_clip
    from bikeforge.models.generator import Generator
    from bikeforge.renderers import design_to_xml, svg_to_png, xml_to_svg
    from bikeforge.scoring import design_criteria

    designs, _ = Generator.load(SHIPPED_MODELS / "generator").designs(0, 0, 5_000)
    criteria = design_criteria(designs)
    designs = designs.add_column(0, "id", pa.array(range(len(designs))))
    start_s = time.process_time()
    table = labels(designs, criteria, StyleModel.load())
    print(f"{(time.process_time() - start_s) / len(table) * 1e3:.3f} ms of CPU a design")

    rows = designs.slice(0, int(count)).to_pylist()
    clip = load_clip()
    pictures = clip.embed_images([svg_to_png(xml_to_svg(design_to_xml(row))) for row in rows])
    texts = clip.embed_texts(table["caption"][: len(rows)].to_pylist())
    pictures /= np.linalg.norm(pictures, axis=1, keepdims=True)
    groups = (-1, GROUP, clip.dimensions)
    cosines = texts.reshape(groups) @ pictures.reshape(groups).mT
    better = (cosines > cosines.diagonal(axis1=1, axis2=2)[..., None]).sum(2)
    print(f"Of {GROUP} pictures, a caption's own is first for {(better == 0).mean():.1%},")
    print(f"and among the first five for {(better < 5).mean():.1%}")


if __name__ == "__main__":
    {"fit": fit, "captions": captions}[sys.argv[1]](*sys.argv[2:])
