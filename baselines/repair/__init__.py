"""Our own method: one optimiser, under the corrected rules and the leaderboard's."""

from .entries import ENTRIES, Entry, make_entry
from .method import repair

__all__ = ["ENTRIES", "Entry", "make_entry", "repair"]
