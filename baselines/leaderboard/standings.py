"""Writes a leaderboard's tables and plot."""

from collections import defaultdict

import pandas as pd

from ...schemas.markdown import markdown_table, markdown_text
from ...schemas.outputs import OutputFolder
from ...schemas.tables.writing import write_table
from ..catalogue import CATALOGUE
from .entries import Entry, as_json
from .rows import SCORE_FORMATS, Row, summed_up

FILES = tuple(f"leaderboard.{kind}" for kind in ("md", "json", "csv", "tex", "png"))
_BEST = {"validity": max, "optimality": max, "similarity": min}
_HEADER = [
    *("Method", "Class", "Validity ↑", "Optimality ↑", "Similarity ↓", "Meets constraints"),
    *("Buildable", "Distinct", "Designs", "Seconds", "CPU s"),
]


def write_standings(entries: list[Entry], unfinished: list[Entry], out: OutputFolder) -> str:
    """A row needs all of its runs: a mean over other cases would not compare with the rest."""
    groups: dict[tuple[str, str], list[Entry]] = defaultdict(list)
    for entry in sorted(entries, key=lambda entry: entry.protocol):
        groups[entry.protocol, entry.method].append(entry)
    for entry in unfinished:
        groups.pop((entry.protocol, entry.method), None)
    rows = [summed_up(group, out.path) for group in groups.values()]

    protocols = dict.fromkeys(row["protocol"] for row in rows)
    sections = [_section([row for row in rows if row["protocol"] == p]) for p in protocols]
    if lacking := list(dict.fromkeys(map(str, unfinished))):
        sections.append("Not finished:\n" + "".join(f"\n- {markdown_text(it)}" for it in lacking))
    markdown = "\n\n".join(sections) + "\n"

    page, data, table, typeset, plot = FILES
    shared = {name: entries[0].settings[name] for name in ("rules", "models", "tables", "criteria")}
    out.write(page, markdown)
    out.write(data, as_json({"rows": rows, "unfinished": lacking} | shared))
    if not rows:  # those of other settings must not pass for these
        out.check(FILES)
        for name in (table, typeset, plot):
            (out.path / name).unlink(missing_ok=True)
        return markdown
    from .plot import standings_figure  # matplotlib is slow to import

    cells = [[row["rules"], row["protocol"], *_cells(row)] for row in rows]
    with out.draft_of(table) as draft:
        write_table(pd.DataFrame(rows).drop(columns="runs"), draft)
    with out.draft_of(typeset) as draft:
        write_table(pd.DataFrame(cells, columns=pd.Index(["Rules", "Protocol", *_HEADER])), draft)
    with out.draft_of(plot) as draft:
        standings_figure(rows).savefig(draft, dpi=130)
    return markdown


def _cells(row: Row) -> list[str]:
    def score(name: str, form: str) -> str:
        shown = (row[name], row[f"{name}_sd"])
        return " ± ".join(f"{number:{form}}" for number in shown if number is not None)

    counts = (row[name] for name in ("designs", "seconds", "cpu_seconds"))
    return [
        row["method"] + (f" ({row['model']})" if row["model"] else ""),
        row["class"],
        *(score(name, form) for name, form in SCORE_FORMATS.items()),
        *("" if count is None else f"{count:,.0f}" for count in counts),
    ]


def _section(rows: list[Row]) -> str:
    lines = [list(map(markdown_text, _cells(row))) for row in rows]
    contenders = [n for n, row in enumerate(rows) if row["class"] != CATALOGUE["dataset"].family]
    for column, (name, best_of) in enumerate(_BEST.items(), 2):
        shown = {n: f"{rows[n][name]:{SCORE_FORMATS[name]}}" for n in contenders}
        for number, text in shown.items():
            if len(shown) > 1 and text == shown[best_of(shown, key=lambda n: rows[n][name])]:
                lines[number][column] = lines[number][column].replace(text, f"**{text}**", 1)
    table = markdown_table(_HEADER, lines, text_columns=2)
    return f"### {rows[0]['protocol'].capitalize()}\n\n{_caption(rows)}\n\n{table}"


def _caption(rows: list[Row]) -> str:
    parts = [f"The {rows[0]['rules']} rules."]
    if cases := rows[0]["cases"]:
        parts.append("Case 0." if cases == 1 else f"The mean of cases 0 to {cases - 1}.")
    if run := next((row for row in rows if row["budget_s"]), None):
        seeds = (
            "Seed {}." if run["validity_sd"] is None else "Seeds {}, ± their standard deviation."
        )
        parts.append(
            f"Each run: a budget of {run['budget_s']:g} s, {run['threads']} thread"
            f"{'s' * (run['threads'] > 1)}, device {run['device']}. {seeds.format(run['seeds'])}"
        )
    error = max(row["optimality_error"] for row in rows)
    estimated = f"estimated, with standard errors up to {error:.5f}"
    is_exact = not any(row["optimality_estimated"] for row in rows)
    return " ".join([*parts, f"Optimality is {'exact' if is_exact else estimated}."])
