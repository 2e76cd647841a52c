"""Markdown tables, in which users' text stays text."""

import re
from collections.abc import Iterable, Sequence


def markdown_table(
    header: Sequence[str], rows: Iterable[Sequence[object]], text_columns: int | None = None
) -> str:
    """Cells are Markdown. The columns after the first `text_columns` are aligned right."""
    left = len(header) if text_columns is None else text_columns
    rule = ["---"] * left + ["---:"] * (len(header) - left)
    return "\n".join(f"| {' | '.join(map(str, row))} |" for row in (header, rule, *rows))


def markdown_text(text: object) -> str:
    """Any text as one line of Markdown that shows just that text."""
    return re.sub(r"[\\`*_\[\]<>|&~]", r"\\\g<0>", " ".join(str(text).split()))
