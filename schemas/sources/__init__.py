"""Bike-Bench's source tables: finding or downloading them, reading them, and cleaning them."""

from .columns import SCHEMAS
from .files import PUBLIC, source_folder, template_file
from .prepare import PreparedSources, prepare_sources
from .published import published_table, real_designs, riders, text_prompts

__all__ = [
    "PUBLIC",
    "SCHEMAS",
    "PreparedSources",
    "prepare_sources",
    "published_table",
    "real_designs",
    "riders",
    "source_folder",
    "template_file",
    "text_prompts",
]
