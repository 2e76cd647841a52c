"""Rescores the Bike-Bench authors' designs, and prints the tables of docs/differences.md.

    python benchmarks/rescore.py SOURCES REFERENCE_SCORES [--models FOLDER] [--standings [FILE...]]

REFERENCE_SCORES holds the authors' `criteria_may.parquet` and their `submissions/`. `--standings`
rewrites the scorecard's baselines: these, and the rows of each `leaderboard.json` that is named.
"""

import argparse
import json
import sys
import time
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import pandas as pd

from bikeforge.schemas.markdown import markdown_table
from bikeforge.schemas.sources import real_designs
from bikeforge.scoring import Benchmark, Conditions, Scores
from bikeforge.scoring.corrected.criteria import CRITERION_NAMES, OBJECTIVE_NAMES, OBJECTIVES
from bikeforge.scoring.corrected.results import STANDINGS_FILE

# Table 1 of the paper: each file's name there, and its validity, optimality and similarity.
CONDITIONAL = {
    "Dataset": ("dataset", 0.0275, 0.4151, 0.0007),
    "O4-mini": ("o4-mini", 0.0063, 0.2615, 0.3460),
    "TVAE": ("TVAE", 0.0, 0.0, 0.0365),
    "CTGAN": ("CTGAN", 0.0087, 0.4090, 0.0324),
    "VAE-PA": ("OA-VAE", 0.8165, 0.4357, 0.0693),
    "DDPM_guided-PA": ("OA-DDPM-G", 0.4030, 0.4120, 0.0253),
}
UNCONDITIONAL = {
    "uncond0_Dataset": ("dataset", 0.0270, 0.2428, 0.0006),
    "uncond0_O4-mini": ("o4-mini", 0.0028, 0.0115, 0.5026),
    "uncond0_TVAE": ("TVAE", 0.0005, 0.0334, 0.0400),
    "uncond0_CTGAN": ("CTGAN", 0.0058, 0.1496, 0.0252),
    "uncond0_VAE-PA": ("OA-VAE", 0.8055, 0.2712, 0.1081),
    "uncond0_GAN-PA": ("OA-GAN", 0.2416, 0.3228, 0.1066),
    "uncond0_DDPM_conditional-PA": ("OA-DDPM", 0.5424, 0.2750, 0.0740),
    "uncond0_DDPM_guided-PA": ("OA-DDPM-G", 0.4057, 0.2957, 0.0261),
    "uncond0_Agg-LS": ("Grad-Agg", 0.9855, 0.3648, 0.3824),
    "uncond0_EPO": ("EPO", 0.9200, 0.2625, 0.2286),
    "uncond0_NSGA2": ("NSGA-II", 1.0, 0.4293, 0.5051),
}
CREDIT = (
    "Rows marked 'paper' are designs published with Bike-Bench by Regenwetter, Abu Obaideh, "
    "Chiotti, Lykourentzou and Ahmed (arXiv:2508.00830v1), rescored under the corrected rules."
)
STANDING_KEYS = ("validity", "optimality", "similarity")
THEIR_REFERENCE_POINT = (1, 29.64, 197.3, 807.8, 843.5, 0.0542, 36.19, 12.72, 41.24, 13.53)


def print_table(title: str, header: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    print(f"### {title}\n\n{markdown_table(header, rows, text_columns=1)}\n")


def rescored(
    benchmark: Benchmark, folder: Path, paper: dict[str, tuple], case: int | None
) -> Iterator[tuple[tuple, Scores]]:
    for file, published in paper.items():
        designs = pd.read_parquet(folder / f"{file}.parquet")
        if (index := folder / f"{file}_condition_index.csv").exists():
            designs["condition"] = pd.read_csv(index)["condition_index"]
        start = time.process_time()
        ours = benchmark.score(designs, case=case)
        print(
            f"{file}: {time.process_time() - start:.1f} CPU s, error {ours.optimality_error:.4f}",
            file=sys.stderr,
        )
        yield published, ours


def compared(results: Iterable[tuple[tuple, Scores]]) -> Iterator[list[str]]:
    for (name, validity, optimality, similarity), ours in results:
        yield [
            name,
            f"{ours.validity:.1%}",
            f"{ours.meets_constraints:.1%} ({validity:.1%})",
            f"{ours.optimality:.3f} ({optimality:.3f})",
            f"{ours.similarity:.4f} ({similarity:.4f})",
        ]


def write_standings(results: list[tuple[tuple, Scores]], boards: list[Path]) -> None:
    rows = [
        {"protocol": it.protocol, "cases": len(it.cases) or None, "method": name, "labels": "paper"}
        | {key: round(getattr(it, key), 5) for key in STANDING_KEYS}
        for (name, *_), it in results
    ]
    for row in (row for file in boards for row in json.loads(file.read_bytes())["rows"]):
        if row.get("rules", "corrected") == "corrected":
            kept = {key: row[key] for key in ("protocol", "cases", "method")}
            kept["labels"] = f"{row['budget_s']:g} s" if row.get("budget_s") else ""
            rows.append(kept | {key: round(row[key], 5) for key in STANDING_KEYS})
    scores = results[0][1]
    about = {"format_version": 1, "models": scores.models, "targets": scores.targets}
    content = about | {"credit": CREDIT, "rows": rows}
    STANDINGS_FILE.write_text(json.dumps(content, indent=1) + "\n", "utf-8")


def agreement(benchmark: Benchmark, file: Path) -> Iterator[list[str]]:
    theirs = pd.read_parquet(file)
    conditions = Conditions(theirs.iloc[:, 1:7].to_numpy() * 1000, theirs["use_case"])
    theirs = theirs.iloc[:, -24:].set_axis(
        [n for n in CRITERION_NAMES if n != "aesthetics"], axis=1
    )
    designs = real_designs(benchmark.sources, "test")
    ours = benchmark.evaluator(designs, conditions).to_pandas()
    metal = designs["MATERIAL"].to_pandas().isin(["STEEL", "ALUMINIUM", "TITANIUM"])
    for name in (*CRITERION_NAMES[:5], *CRITERION_NAMES[6:12], "frame_invalid"):
        correlations = (ours[name].corr(c, "spearman") for c in (theirs[name], theirs[name][metal]))
        verdicts = ((ours[name] <= 0) == (theirs[name] <= 0)).mean()
        yield [
            f"`{name}`",
            f"{ours[name].median():.2f} ({theirs[name].median():.2f})",
            *(f"{value:.2f}" for value in correlations),
            "" if name in OBJECTIVE_NAMES else f"{verdicts:.1%}",
        ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sources", type=Path)
    parser.add_argument("reference_scores", type=Path)
    parser.add_argument("--models", type=Path)
    parser.add_argument("--standings", type=Path, nargs="*")
    arguments = parser.parse_args()
    benchmark = Benchmark(arguments.sources, arguments.models)
    folder = arguments.reference_scores / "submissions"

    header = ["Method", "Validity", "Meets constraints", "Optimality", "Similarity"]
    conditional = list(rescored(benchmark, folder, CONDITIONAL, None))
    unconditional = list(rescored(benchmark, folder, UNCONDITIONAL, 0))
    if arguments.standings is not None:
        write_standings(conditional + unconditional, arguments.standings)
    print_table("Conditional", header, compared(conditional))
    print_table("Unconditional", header, compared(unconditional))
    print_table(
        "Criteria",
        ["Criterion", "Median", "Rank correlation", "On metal frames", "Same verdict"],
        agreement(benchmark, arguments.reference_scores / "criteria_may.parquet"),
    )
    print_table(
        "Reference point",
        ["Objective", "Ours", "Theirs"],
        (
            [f"`{c.name}`", f"{benchmark.reference_point[c.name]:.4g}", f"{theirs:.4g}"]
            for c, theirs in zip(OBJECTIVES, THEIR_REFERENCE_POINT, strict=True)
        ),
    )


if __name__ == "__main__":
    main()
