"""Carries people's edits of a dataset card, such as a citation or a licence, into its next text."""

import re
from difflib import SequenceMatcher

_REWORDED = re.compile(r"<!-- bikeforge writes|- \*\*Embeddings")
_THEIR_KEYS = re.compile(r"(pretty_name|license|tags):")


def with_edits(new: str, old: str | None, stored: str) -> str:
    """`new`, changed as `old` was changed into `stored`. Where both changed a line, both stay."""
    ours = new.splitlines()
    theirs = stored.splitlines()
    base = _likely_base(ours, theirs) if old is None else old.splitlines()
    kept_at = {
        start + offset: place + offset
        for start, place, size in SequenceMatcher(None, base, ours, False).get_matching_blocks()
        for offset in range(size)
    }
    # Each of our lines, then the end, with whatever people put before it.
    before: list[list[str]] = [[] for _ in range(len(ours) + 1)]
    removed, renewed = set(), set(ours) - set(base)
    changes = SequenceMatcher(None, base, theirs, False).get_opcodes() if theirs else []
    for kind, start, stop, first, last in changes:
        if kind != "equal":
            removed |= {kept_at[line] for line in range(start, stop) if line in kept_at}
            place = next((kept_at[n] for n in range(start, len(base)) if n in kept_at), len(ours))
            before[place] += [line for line in theirs[first:last] if line not in renewed]
    lines = []
    for place, added in enumerate(before):
        lines += added + ([] if place in removed else ours[place : place + 1])
    return "\n".join(lines) + "\n"


def _likely_base(ours: list[str], theirs: list[str]) -> list[str]:
    """Format 1 kept no copy of the card. Lines that are like ours, numbers aside, were ours."""

    def shape(line: str) -> str:
        start = _THEIR_KEYS.match(line) or _REWORDED.match(line)
        return start[0] if start else re.sub(r"\d[\d,.]*|\"", "", line)

    matcher = SequenceMatcher(None, list(map(shape, theirs)), list(map(shape, ours)), False)
    return [
        ours[place + offset] if _THEIR_KEYS.match(line) else line
        for start, place, size in matcher.get_matching_blocks()
        for offset, line in enumerate(theirs[start : start + size])
    ]
