"""The output folder: finished runs, and tables and plots that never replace a user's file."""

from collections.abc import Callable
from pathlib import Path

import numpy as np

from ...schemas.errors import BikeforgeError
from ...schemas.outputs import draft_of
from ...scoring.metrics.inputs import Floats
from ..records import file_fingerprint, fingerprint, read_record, write_record
from .problem import Problem

RUN_VERSION = 1  # raise it when a change to the problems or models alters their designs


class StudyFolder:
    def __init__(self, path: Path) -> None:
        self.path = path
        self._runs = path / "runs"

    def designs(
        self, problem: Problem, model: str, steps: int, seed: int, generate: Callable[[], Floats]
    ) -> Floats:
        """The designs of a finished run with these settings, or else of a new one."""
        settings = {"problem": problem.name, "model": model, "steps": steps, "seed": seed}
        key = fingerprint([settings, problem.digest, RUN_VERSION])
        file = self._runs / f"{problem.name}-{model.lower()}-{seed}-{key}.json"
        if (record := read_record(file)) is None:
            write_record(file, record := settings | {"designs": generate().tolist()})
        return np.array(record["designs"])

    def require_replaceable(self, name: str) -> None:
        file = self.path / name
        if file.exists() and not (file.is_file() and self._receipt(file).exists()):
            raise BikeforgeError(
                f"{file} was not written by a study, or has been edited since. Move it, or "
                "choose another folder."
            )

    def write(self, name: str, writer: Callable[[Path], object]) -> None:
        """The receipt comes first, so an interruption never leaves a file that looks foreign."""
        with draft_of(self.path / name) as draft:
            writer(draft)
            write_record(self._receipt(draft), {"name": name})
            self.require_replaceable(name)

    def _receipt(self, file: Path) -> Path:
        return self._runs / "written" / f"{file_fingerprint(file)}.json"
