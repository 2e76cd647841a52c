"""The generator's quality and speed, beside the real designs it imitates.

    python benchmarks/generator.py SOURCES [--generator FOLDER] [--baseline FILE] [--sheet PNG]

SOURCES is "public" or a folder of Bike-Bench's tables. FILE holds another model's designs.
"""

import json
import time
from collections import Counter
from pathlib import Path

import click
import numpy as np
import pyarrow as pa
from PIL import Image
from rich.console import Console
from rich.table import Table
from sklearn.metrics import pairwise_distances_argmin_min

from bikeforge import renderers
from bikeforge.models.generator import Generator, quality
from bikeforge.models.generator.coordinates import CHOICES, as_batch
from bikeforge.models.generator.screening import ACCEPTED, rejection_reasons
from bikeforge.models.store import SHIPPED_MODELS, SHIPPED_REALISM
from bikeforge.schemas.design_files import read_designs
from bikeforge.schemas.encoding import to_one_hot
from bikeforge.schemas.outputs import write_file
from bikeforge.schemas.sources import real_designs, source_folder
from bikeforge.scoring.corrected.similarity import SimilaritySpace
from bikeforge.scoring.realism import realism

DESIGNS = 10_000
TIMED_RANGE = 1_000
SHEET_DESIGNS = 100


def measure(designs: pa.Table, train: pa.Table, space: SimilaritySpace) -> dict[str, str]:
    real, made, one_hot = as_batch(train), as_batch(designs), to_one_hot(designs)
    gaps = {key: 100 * abs(gap) for key, gap in quality.share_gaps(real, made).items()}
    category_gap = max(gap for (name, _), gap in gaps.items() if name in CHOICES)
    spike_gap = max(gap for (name, _), gap in gaps.items() if name not in CHOICES)
    errors = list(quality.correlation_errors(real, made).values())
    _, nearest = pairwise_distances_argmin_min(
        space.points(one_hot), space.points(to_one_hot(train))
    )
    return {
        "Squared MMD to test (<= 0.005)": f"{space.mmd(one_hot)[0]:.4f}",
        f"Error of {len(errors)} strong correlations (<= 0.15)": f"{np.mean(errors):.3f}",
        "Equal wheels (within 5 points)": f"{quality.equal_wheels_share(made):.1%}",
        "Largest category gap, points (<= 5)": f"{category_gap:.1f}",
        "Largest spike gap, points (<= 5)": f"{spike_gap:.1f}",
        "Buildable (100%)": f"{np.mean(rejection_reasons(made) == ACCEPTED):.1%}",
        "Copies and repeats (0)": f"{quality.count_repeats(real, made)}",
        "Distance to train, median (>= test's)": f"{np.median(nearest):.2f}",
        "Distance to train, 5th percentile": f"{np.quantile(nearest, 0.05):.2f}",
    }


def save_sheet(generated: pa.Table, real: pa.Table, path: Path) -> None:
    def sheet(designs: pa.Table) -> np.ndarray:
        documents = map(renderers.design_to_xml, designs.slice(0, SHEET_DESIGNS).to_pylist())
        pngs = [renderers.svg_to_png(renderers.xml_to_svg(xml)) for xml in documents]
        return np.asarray(renderers.contact_sheet(pngs))

    buildable = real.filter(rejection_reasons(as_batch(real)) == ACCEPTED)
    Image.fromarray(np.hstack([sheet(generated), sheet(buildable)])).save(path)


def listed(counts: Counter[str], total: int) -> str:
    return ", ".join(f"{reason} {count / total:.1%}" for reason, count in counts.most_common(8))


@click.command()
@click.argument("sources")
@click.option("--generator", "folder", type=Path, default=SHIPPED_MODELS / "generator")
@click.option("--baseline", type=Path, help="Another model's designs, to score alongside.")
@click.option("--sheet", type=Path, help="Draw 100 generated designs, left of 100 real ones.")
@click.option(
    "--ship", is_flag=True, help="Keep the comparison with a mixture, for datasets' cards."
)
def main(sources: str, folder: Path, baseline: Path | None, sheet: Path | None, ship: bool) -> None:
    train, test = (real_designs(source_folder(sources), split) for split in ("train", "test"))
    generator = Generator.load(folder)
    started = time.process_time()
    parts = [generator.designs(0, i, i + TIMED_RANGE) for i in range(0, DESIGNS, TIMED_RANGE)]
    cpu_ms = (time.process_time() - started) * 1000 / DESIGNS
    generated = pa.concat_tables(table for table, _ in parts)
    rejections = sum((counts for _, counts in parts), Counter())

    sets = {"Generated": generated, "Train": train, "Test": test}
    if baseline:
        sets[baseline.stem] = read_designs(baseline)
    space = SimilaritySpace(test)
    columns = [measure(designs, train, space) for designs in sets.values()]
    table = Table("Measure (target)", *sets)
    for label in columns[0]:
        table.add_row(label, *(column[label] for column in columns))
    Console(width=100).print(table)

    candidates = DESIGNS + rejections.total()
    real_reasons = rejection_reasons(as_batch(train))
    real_rejections = Counter(real_reasons[real_reasons != ACCEPTED].tolist())
    print(f"Sampling: {cpu_ms:.3f} CPU ms a design, in ranges of {TIMED_RANGE:,} (<= 0.25)")
    print(f"Accepted {DESIGNS / candidates:.1%}; rejected: {listed(rejections, candidates)}")
    print(f"Training designs fail first: {listed(real_rejections, len(train))}")
    compared = realism(generated, train, test)
    if ship:
        write_file(SHIPPED_REALISM, json.dumps(compared, indent=1) + "\n")
    for name, scores in compared.items():
        print(f"2,000 of the {name}: MMD {scores['mmd']:.4f}, told apart {scores['accuracy']:.0%}")
    if sheet:
        save_sheet(generated, train, sheet)


if __name__ == "__main__":
    main()
