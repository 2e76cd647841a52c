"""Sums finished runs up in a row for each method and protocol, and writes the tables."""

import re
from collections import defaultdict
from pathlib import Path
from statistics import fmean, stdev
from typing import Any

import pandas as pd

from ...schemas.tables.writing import write_table
from ..catalogue import CATALOGUE, find_baseline
from ..records import write_record
from .entries import Entry

SCORE_FORMATS = {"validity": ".1%", "optimality": ".4f", "similarity": ".4f", "buildable": ".1%"}
_BEST = {"validity": max, "optimality": max, "similarity": min}
_MEANS = (*SCORE_FORMATS, "valid_and_buildable", "outside_training_data")

type Row = dict[str, Any]


def write_standings(entries: list[Entry], out: Path) -> str:
    """A row needs all of its runs: a mean over other cases would not compare with the rest."""
    groups: dict[tuple[str, str], list[Entry]] = defaultdict(list)
    for entry in entries:
        groups[entry.asked.protocol, entry.method].append(entry)
    rows = [_row(group) for group in groups.values() if all(entry.scores() for entry in group)]
    unfinished = [str(entry) for entry in entries if not entry.scores()]

    protocols = dict.fromkeys(row["protocol"] for row in rows)
    sections = [_section([row for row in rows if row["protocol"] == p]) for p in protocols]
    if unfinished:
        sections.append("Not finished:\n\n" + "\n".join(f"- {_text(run)}" for run in unfinished))
    markdown = "\n\n".join(sections) + "\n"

    shared = {name: entries[0].made_from[name] for name in ("models", "tables", "criteria")}
    write_record(out / "leaderboard.json", {"rows": rows, "unfinished": unfinished} | shared)
    (out / "leaderboard.md").write_text(markdown, encoding="utf-8")
    table, plot = out / "leaderboard.csv", out / "leaderboard.png"
    if rows:
        from .plot import standings_figure  # matplotlib is slow to import

        write_table(pd.DataFrame(rows).drop(columns="runs"), table)
        standings_figure(rows).savefig(plot, dpi=130)
    else:  # those of other settings must not pass for these
        table.unlink(missing_ok=True)
        plot.unlink(missing_ok=True)
    return markdown


def _row(entries: list[Entry]) -> Row:
    first, baseline = entries[0], find_baseline(entries[0].method)
    runs = [(entry.run() or {}) | (entry.scores() or {}) for entry in entries]
    seeds = list(dict.fromkeys(run["seed"] for run in runs))
    row = {
        "protocol": first.asked.protocol,
        "method": first.method,
        "model": first.made_from.get("model"),
        "class": baseline.family,
        "evaluator_access": baseline.evaluator_access,
    }
    for name in _MEANS:
        by_seed = [fmean(run[name] for run in runs if run["seed"] == seed) for seed in seeds]
        row |= {name: fmean(by_seed), f"{name}_sd": stdev(by_seed) if len(seeds) > 1 else None}
    return row | {
        "optimality_estimated": first.estimate,
        "seeds": ", ".join(map(str, seeds)),
        "cases": None if first.asked.case is None else len(runs) // len(seeds),
        "designs": first.asked.count,
        "budget_s": first.asked.budget_s,
        "seconds": fmean(run["seconds"] for run in runs),
        "longest_seconds": max(run["seconds"] for run in runs),
        "cpu_seconds": fmean(run["cpu_seconds"] for run in runs),
        "threads": first.threads,
        "device": first.device,
        "runs": [entry.folder.relative_to(entry.out).as_posix() for entry in entries],
    }


def _section(rows: list[Row]) -> str:
    first = rows[0]
    contenders = [row for row in rows if row["class"] != CATALOGUE["dataset"].family]

    def score(row: Row, name: str) -> str:
        form, spread = SCORE_FORMATS[name], row[f"{name}_sd"]
        text = f"{row[name]:{form}}"
        if name in _BEST and len(contenders) > 1 and row in contenders:
            best = _BEST[name](other[name] for other in contenders)
            text = f"**{text}**" if text == f"{best:{form}}" else text
        return text if spread is None else f"{text} ± {spread:{form}}"

    header = (
        "Method | Class | Validity ↑ | Optimality ↑ | Similarity ↓ | Buildable | Seconds | CPU s"
    )
    lines = [header, " | ".join(["---"] * 2 + ["---:"] * 6)]
    for row in rows:
        name = _text(row["method"] + (f" ({row['model']})" if row["model"] else ""))
        times = (f"{row[key]:,.0f}" for key in ("seconds", "cpu_seconds"))
        lines.append(
            " | ".join([name, row["class"], *(score(row, n) for n in SCORE_FORMATS), *times])
        )
    table = "\n".join(f"| {line} |" for line in lines)
    return f"### {first['protocol'].capitalize()}\n\n{_conditions_of(first)}\n\n{table}"


def _conditions_of(row: Row) -> str:
    cases = {None: "", 1: "Case 0. "}.get(row["cases"])
    if cases is None:
        cases = f"The mean of cases 0 to {row['cases'] - 1}. "
    several = row["validity_sd"] is not None
    seeds = (
        f"Seeds {row['seeds']}, ± their standard deviation" if several else f"Seed {row['seeds']}"
    )
    return (
        f"{cases}Each run: {row['designs']:,} designs, a budget of {row['budget_s']:g} s, "
        f"{row['threads']} thread{'s' * (row['threads'] > 1)}, device {row['device']}. {seeds}. "
        f"Optimality is {'estimated' if row['optimality_estimated'] else 'exact'}."
    )


def _text(words: str) -> str:
    """A user's name for a method stays text in Markdown."""
    return re.sub(r"[\\`*_\[\]<>|&~$!]", r"\\\g<0>", " ".join(words.split()))
