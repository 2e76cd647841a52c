"""Designs in the format of Bike-Bench's October 2025 revision: 64 parameters, or 83 columns."""

from .columns import COLUMNS, LEADERBOARD, MIXED_COLUMNS, decode_revised
from .conversion import from_revised, to_revised
from .tables import read_revised, revised_matrix, revised_table, write_submission

__all__ = [
    "COLUMNS",
    "LEADERBOARD",
    "MIXED_COLUMNS",
    "decode_revised",
    "from_revised",
    "read_revised",
    "revised_matrix",
    "revised_table",
    "to_revised",
    "write_submission",
]
