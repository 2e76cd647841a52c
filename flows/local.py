"""Runs the flow in this process, with no Prefect set-up."""

from dataclasses import asdict

from ..pipeline.settings import Settings
from .build import build_synthetic
from .display import Display, chosen_display
from .server import passing_api


def run_build(settings: Settings, shown: Display) -> None:
    """Raises BikeforgeError if a job fails."""
    chosen_display.set(shown)
    with passing_api():
        build_synthetic(**asdict(settings))
