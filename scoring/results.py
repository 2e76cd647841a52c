"""What `score` returns under either set of rules, and its forms for people and programs."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field, fields
from typing import Any, ClassVar, NamedTuple

import pandas as pd

from .scored_designs import ScoredDesigns

RESULT_VERSION = 2


class Figure(NamedTuple):
    title: str
    style: str  # for `format`
    better: str = ""  # "higher" or "lower"

    def shown(self, value: float | None) -> str:
        return "-" if value is None else format(value, self.style)


class Standings(NamedTuple):
    """Others' results. Each row has a `method`, and figures under the names that scores have."""

    rows: list[dict[str, Any]]
    ranked_by: str
    credit: str
    caveat: str = ""  # why a submission cannot be ranked among them


@dataclass(frozen=True, kw_only=True)
class BaseScores(ABC):
    FIGURES: ClassVar[dict[str, Figure]]
    ALSO_TABULATED: ClassVar[tuple[str, ...]] = ()

    rules: str
    designs: int
    complete: bool  # whether it has all the designs that the rules ask for
    validity: float
    violation_rates: dict[str, float]
    rows: ScoredDesigns = field(repr=False, compare=False)

    @abstractmethod
    def notes(self) -> dict[str, str]:
        """What to say beside some of the `FIGURES`."""

    @abstractmethod
    def standings(self) -> Standings: ...

    def remarks(self) -> list[str]:
        """Sentences for the summary."""
        return []

    def shares(self) -> dict[str, dict[str, float]]:
        """Lists of faults, by title."""
        return {"Violated": self.rows.violation_rates}

    def to_dict(self) -> dict[str, Any]:
        """Everything but the tables, ready for JSON."""
        values = {it.name: getattr(self, it.name) for it in fields(self) if it.repr}
        return values | {"format_version": RESULT_VERSION}

    def to_pandas(self, name: str = "Designs") -> pd.DataFrame:
        """One row, of the main figures."""
        keys = ("rules", "designs", *self.FIGURES, *self.ALSO_TABULATED)
        row = pd.DataFrame([{"method": name} | {key: getattr(self, key) for key in keys}])
        return row.astype(dict.fromkeys(self.FIGURES, float))

    def to_html(self, title: str = "Designs") -> str:
        """A self-contained scorecard with standings, plots and the best designs drawn."""
        from .scorecard import scorecard  # matplotlib is slow to import

        return scorecard(self, self.rows, title, self.ranking(title))

    @property
    def summary(self) -> str:
        size = f"{self.designs:,} design{'s' * (self.designs != 1)}, {self.rules} rules."
        gaps = [] if self.complete else ["The protocol takes 10,000, so this is a partial score."]
        return " ".join([size, *gaps, *self.remarks()])

    @property
    def headline(self) -> list[tuple[str, str, str]]:
        """The name, the value and a note for each figure."""
        notes, lines = self.notes(), []
        for key, figure in self.FIGURES.items():
            note = filter(None, [figure.better and f"{figure.better} is better", notes.get(key)])
            lines.append((figure.title, figure.shown(getattr(self, key)), "; ".join(note)))
        return lines

    def ranking(self, name: str) -> dict[str, Any] | None:
        """These scores among the `standings`, best first, as the scorecard's table."""
        others, key, credit, caveat = self.standings()
        if not others:
            return None
        own: dict[str, Any] = self.to_dict() | {"method": name}
        figures = {it: self.FIGURES[it] for it in self.FIGURES if all(it in row for row in others)}
        # As shown, since the others' figures are rounded. A tie goes to them.
        ranked = sorted([*others, own], key=lambda row: -float(figures[key].shown(row[key])))
        place = f"Number {ranked.index(own) + 1} of {len(ranked)}"
        return {
            "verdict": caveat or f"{place} by {figures[key].title.lower()}.",
            "credit": credit,
            "figures": figures,
            "rows": [own, *(it for it in ranked if it is not own)] if caveat else ranked,
            "own": own,
        }

    def __str__(self) -> str:
        lines = [self.summary, ""]
        lines += [f"{name:<22}{value:>8}  {note}" for name, value, note in self.headline]
        for title, by_name in self.shares().items():
            if ranked := sorted(filter(by_name.get, by_name), key=lambda name: -by_name[name]):
                lines += ["", title, *(f"{by_name[name]:>8.2%}  {name}" for name in ranked)]
        return "\n".join(lines)
