"""The bikes that a brief gave, and the files that show them."""

from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self

import numpy as np
import pandas as pd
import pyarrow as pa

from ...renderers import complete_document, design_to_xml
from ...renderers.bikecad.document import read_template
from ...schemas.encoding import from_one_hot
from ...schemas.errors import BikeforgeError
from ...schemas.outputs import Input, OutputFolder
from ...schemas.parameters import BY_NAME
from ...schemas.sources import template_file
from ...scoring import Evaluator
from ...scoring.corrected.criteria import CHECK_NAMES, CRITERION_NAMES, OBJECTIVES
from .brief import Brief
from .page import page
from .search import Found

TABLE, PAGE = "designs.csv", "index.html"
SLIGHT_SHARE = 0.01  # a smaller change of an objective is not listed


@dataclass(frozen=True)
class Bikes:
    table: pd.DataFrame
    """A row per bike: `id`, `aim`, the 70 parameters, the 25 criteria, `valid`, `clip_cosine`."""
    pictures: list[bytes] = field(repr=False)
    changes: list[list[str]]
    """For each bike, how it differs from the user's own, if there is one."""
    gains: list[list[str]]
    """Likewise, how its objectives differ, and which failed checks it mends."""
    notes: list[str]
    brief: Brief = field(repr=False)

    @classmethod
    def of(cls, brief: Brief, found: Found, evaluator: Evaluator) -> Self:
        def described(designs: np.ndarray) -> pd.DataFrame:
            criteria = evaluator(designs, brief.conditions).to_pandas()
            return from_one_hot(designs).to_pandas().join(criteria)

        table = described(found.designs)[[*BY_NAME, *CRITERION_NAMES, "valid"]]
        table.insert(0, "aim", found.aims)
        table.insert(0, "id", _names(len(table)))
        changes, gains, notes = [], [], []
        if brief.origin is not None:
            before, rows = described(brief.origin).iloc[0], [row for _, row in table.iterrows()]
            changes = [_changes(before, after) for after in rows]
            gains = [_gains(before, after) for after in rows]
        if evaluator.outside(found.designs, brief.conditions)["drag"].any():
            notes.append("The drag data has no rider like this one, so drag is a rough guess.")
        if table["MATERIAL"].isin(["CARBON", "BAMBOO", "OTHER"]).any():
            notes.append("Carbon, bamboo and other frames are sized and weighed as if of steel.")
        return cls(
            table.assign(clip_cosine=found.cosines), found.pictures, changes, gains, notes, brief
        )

    def __str__(self) -> str:
        shown = self.table[["id", "aim", "MATERIAL", *(objective.name for objective in OBJECTIVES)]]
        shown = shown.rename(columns=lambda name: name.removesuffix("_compliance").lower())
        lines = [f"Read as: {', '.join(words)}."] if (words := self.brief.wishes.understood) else []
        lines.append(shown.to_string(index=False, float_format="{:.2f}".format))
        for name, gains, changes in zip(self.table["id"], self.gains, self.changes, strict=False):
            lines.append(f"{name}, with {len(changes)} changes: {'; '.join(gains)}")
        return "\n".join(lines + self.notes)


class Destination:
    """A folder for bikes. Making one checks all that could later stop them from being written."""

    def __init__(
        self,
        path: Path,
        count: int,
        image: Input,
        start: Input,
        template: Input,
        sources: Path | str | None,
    ) -> None:
        self._folder = OutputFolder(path, [image, start, template])
        files = [f"{name}.{suffix}" for name in _names(count) for suffix in ("png", "bcad")]
        self._folder.check([TABLE, PAGE, *files])
        if start and not template:
            with suppress(BikeforgeError):  # a table, or a file of an old BikeCAD
                read_template(Path(start))
                template = start
        self._template = Path(template or template_file(sources))
        read_template(self._template)

    def write(self, bikes: Bikes) -> None:
        files: dict[str, str | bytes] = {TABLE: bikes.table.to_csv(index=False)}
        for row, picture in zip(pa.table(bikes.table).to_pylist(), bikes.pictures, strict=True):
            document = complete_document(design_to_xml(row), self._template)
            files |= {f"{row['id']}.png": picture, f"{row['id']}.bcad": document}
        files[PAGE] = page(bikes.brief, bikes.table, bikes.changes, bikes.gains, bikes.notes)
        for name, content in files.items():
            self._folder.write(name, content)


def _names(count: int) -> list[str]:
    return [f"bike-{number}" for number in range(1, count + 1)]


def _changes(before: pd.Series, after: pd.Series) -> list[str]:
    def shown(value: object) -> str:
        return f"{value:.4g}" if isinstance(value, float) else str(value)

    return [
        f"{name}: {shown(before[name])} to {shown(after[name])} {parameter.unit}".strip()
        for name, parameter in BY_NAME.items()
        if shown(before[name]) != shown(after[name])
    ]


def _gains(before: pd.Series, after: pd.Series) -> list[str]:
    gains = [
        f"{it.name} {before[it.name]:.2f} to {after[it.name]:.2f} {it.unit}".strip()
        for it in OBJECTIVES
        if abs(after[it.name] - before[it.name]) > SLIGHT_SHARE * max(before[it.name], 1)
    ]
    return gains + [f"mends {name}" for name in CHECK_NAMES if before[name] > 0]
