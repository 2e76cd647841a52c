"""How close our pictures are to BikeCAD's own.

    python benchmarks/fidelity.py PAIRS

PAIRS holds NAME.bcad, NAME.png and an index.csv that gives each picture's scale and landmarks.
"""

import csv
from io import BytesIO
from pathlib import Path

import click
import numpy as np
from PIL import Image

from bikeforge.geometry.frame import solve_frame
from bikeforge.renderers import read_document, svg_to_png, xml_to_design, xml_to_svg
from bikeforge.renderers.raster.rasterisers import DEFAULT_RASTERISER, RASTERISERS

LANDMARKS = {
    "rear_axle": "rear_axle",
    "front_axle": "front_axle",
    "head_tube_top": "head_top",
    "seat_tube_top": "seat_top",
}
NEAR_TWIN_COSINE = 0.99


def landmark_error_mm(xml: bytes, row: dict[str, str]) -> float:
    """The worst of the landmarks, each measured from the bottom bracket."""
    frame = solve_frame(xml_to_design(xml))
    errors = []
    for column, name in LANDMARKS.items():
        x = (float(row[f"{column}_x"]) - float(row["bb_x"])) * float(row["mm_per_px"])
        y = (float(row["bb_y"]) - float(row[f"{column}_y"])) * float(row["mm_per_px"])
        point = getattr(frame, name)
        errors.append(np.hypot(point.x - x, point.y - y))
    return max(errors)


def silhouette_iou(first: Image.Image, second: Image.Image) -> float:
    a, b = (np.asarray(image.convert("RGB")).min(2) < 240 for image in (first, second))
    return (a & b).sum() / (a | b).sum()


def unquantised(svg: str) -> Image.Image:
    pixels = RASTERISERS[DEFAULT_RASTERISER](svg)
    return Image.frombytes("RGB", pixels.shape[::-1], pixels.tobytes(), "raw", "BGRX")


def embedded(*sets: list[Image.Image]) -> list[np.ndarray]:
    from bikeforge.models.clip import load_clip

    clip = load_clip(exact=True)
    vectors = [clip.embed_images(images) for images in sets]
    return [rows / np.linalg.norm(rows, axis=1, keepdims=True) for rows in vectors]


@click.command()
@click.argument("pairs", type=click.Path(exists=True, file_okay=False, path_type=Path))
def main(pairs: Path) -> None:
    rows = list(csv.DictReader((pairs / "index.csv").read_text().splitlines()))
    xmls = {row["name"]: read_document(pairs / f"{row['name']}.bcad") for row in rows}
    errors = {row["name"]: landmark_error_mm(xmls[row["name"]], row) for row in rows}
    close = [error for error in errors.values() if error <= 1]
    print(f"Landmarks within 1 mm: {len(close)} of {len(rows)} pairs (worst {max(close):.2f} mm)")
    for row in rows:
        if errors[row["name"]] > 1:
            print(f"  {row['name']}: {errors[row['name']]:.1f} mm; {row['notes']}")

    names = [row["name"] for row in rows if row["kind"] == "template" and row["rider"] == "0"]
    theirs = [Image.open(pairs / f"{name}.png").convert("RGB") for name in names]
    svgs = [xml_to_svg(xmls[name], image.size) for name, image in zip(names, theirs, strict=True)]
    ours = [Image.open(BytesIO(svg_to_png(svg))) for svg in svgs]
    our_vectors, their_vectors, full_colour = embedded(ours, theirs, [*map(unquantised, svgs)])
    cosines, between_theirs = our_vectors @ their_vectors.T, their_vectors @ their_vectors.T
    ious = [silhouette_iou(*pair) for pair in zip(ours, theirs, strict=True)]

    print(f"\n{'pair':16}{'IoU':>7}{'cosine':>8}{'next best':>11}  nearest picture")
    for index, name in enumerate(names):
        nearest = cosines[index].argmax()
        twin = between_theirs[index, nearest] >= NEAR_TWIN_COSINE
        verdict = "its own" if nearest == index else names[nearest] + " (a near twin)" * int(twin)
        other = np.delete(cosines[index], index).max()
        print(f"{name:16}{ious[index]:7.3f}{cosines[index, index]:8.3f}{other:11.3f}  {verdict}")
    print(f"{'mean':16}{np.mean(ious):7.3f}{cosines.diagonal().mean():8.3f}")
    print(f"{'target':16}{0.92:7.3f}{0.97:8.3f}")
    worst = (our_vectors * full_colour).sum(1).min()
    print(f"\nLowest cosine between a palette PNG and its full-colour picture: {worst:.4f}")


if __name__ == "__main__":
    main()
