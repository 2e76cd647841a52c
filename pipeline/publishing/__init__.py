"""Turns a finished build into a published dataset: card, Croissant, report and manifest."""
