"""What the model is told. The parameters and criteria come from their schemas."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import torch
from torch.nn import functional

from ...geometry.rider import USE_CASES
from ...models.embedding import EmbeddingSurrogate
from ...schemas.encoding import to_one_hot
from ...schemas.parameters import COLOUR_NAMES, NAMES, PARAMETERS, Parameter
from ...scoring import Conditions
from ...scoring.conditions import RIDER_COLUMNS
from ...scoring.corrected.criteria import CONSTRAINTS, CRITERION_NAMES, OBJECTIVES, Criterion
from ..task import Task
from .endpoint import Messages

EXAMPLES, EXAMPLE_POOL = 10, 1_000
NUMBER_COLUMN = "design"
_RIDES = {"road": "road riding", "mtb": "mountain biking", "commute": "commuting"}
_VISIBLE = (*COLOUR_NAMES, "Handlebar style", "Fork type", "RIM_STYLE front", "RIM_STYLE rear")


class Prompts:
    """Writes a task's requests. Each shows its own ten training designs, with their criteria."""

    def __init__(self, task: Task) -> None:
        self._seed = task.seed
        order = np.random.default_rng(task.seed).permutation(len(task.training_designs))
        pool = task.training_designs.take(order[:EXAMPLE_POOL])
        conditions = task.training_conditions(len(pool))
        criteria = task.evaluator(pool, conditions).values.tolist()
        self._examples = list(
            zip(
                _briefs(task, conditions, len(pool)),
                (_csv(design[name] for name in NAMES) for design in pool.to_pylist()),
                map(_csv, criteria),
                strict=True,
            )
        )
        self._briefs = _briefs(task, task.conditions, task.count)
        self._manual = _manual()

    def messages(self, rows: range) -> Messages:
        """Asks for the task's designs in `rows`, numbered from 1."""
        random = np.random.default_rng([self._seed, rows.start])
        shown = random.permutation(len(self._examples))[:EXAMPLES]
        briefs, designs, criteria = zip(*(self._examples[i] for i in shown), strict=True)
        request = f"""\
These bikes were drawn by people, who did not know the briefs. Most break a constraint, usually
with walls too thin to be safe, so learn from their criteria and do not copy them.

Example briefs:
{_numbered(briefs, ". ")}

Example designs:
{_csv([NUMBER_COLUMN, *NAMES])}
{_numbered(designs, ",")}

Their criteria under those briefs:
{_csv([NUMBER_COLUMN, *CRITERION_NAMES])}
{_numbered(criteria, ",")}

Now make one new design for each of these {len(rows)} briefs:
{_numbered(self._briefs[rows.start : rows.stop], ". ")}

Answer with one CSV table: the header of the example designs, then {len(rows)} full rows, each
starting with its brief's number. Write bare values, without units. No two designs may be the same,
even where their briefs are."""
        return [{"role": "system", "content": self._manual}, {"role": "user", "content": request}]


def _manual() -> str:
    def listed(criteria: Sequence[Criterion]) -> str:
        return "\n".join(f"- {c.name}{_in_brackets(c.unit)}: {c.description}" for c in criteria)

    parameters = "\n".join(
        f"- {p.name}{_in_brackets(_form(p))}: {p.description}" for p in PARAMETERS
    )
    return f"""\
You design bicycles to a brief, which gives a rider's body, a kind of riding and a look. A design
counts only if it meets every constraint, can be built, and has plausible sizes: its tubes meet and
clear the wheels, and its walls are neither foil nor solid. Good designs also score low on the
objectives, differ from each other, and resemble real bikes.

A design is these {len(PARAMETERS)} parameters:
{parameters}

Objectives, lower is better:
{listed(OBJECTIVES)}

Constraints, each broken when above zero:
{listed(CONSTRAINTS)}"""


def _form(parameter: Parameter) -> str:
    if parameter.levels:
        return f"one of {', '.join(map(str, parameter.levels))}"
    return {"boolean": "true or false", "integer": "whole number"}.get(
        parameter.kind, parameter.unit
    )


def _briefs(task: Task, conditions: Conditions, count: int) -> list[str]:
    limbs = [name.removesuffix("_mm").replace("_", " ") for name in RIDER_COLUMNS]
    riders = [
        ", ".join(f"{limb} {mm:.0f} mm" for limb, mm in zip(limbs, rider, strict=True))
        for rider in conditions.riders_mm
    ]
    rides = [_RIDES[USE_CASES[index]] for index in conditions.use_cases]
    parts = (part * (count // len(part)) for part in (riders, rides, _looks(task, conditions)))
    return [f"Rider: {a}. For {b}. Look: {c}." for a, b, c in zip(*parts, strict=True)]


def _looks(task: Task, conditions: Conditions) -> list[str]:
    """A model cannot read an embedding, so it hears of the training design that looks nearest."""
    if conditions.prompts:
        return conditions.prompts
    targets = conditions.targets(task.evaluator.clip_model)
    if targets is None:
        return ["an ordinary bike"]
    surrogate = EmbeddingSurrogate.load(task.evaluator.folder / "embedding")
    looks = functional.normalize(surrogate(torch.from_numpy(to_one_hot(task.training_designs))))
    nearest = [(part @ looks.T).argmax(1) for part in torch.from_numpy(targets).split(1_000)]
    features = task.training_designs.select(_VISIBLE).take(torch.cat(nearest).numpy())
    return [
        "like a bike with " + ", ".join(f"{name} = {_csv([v])}" for name, v in design.items())
        for design in features.to_pylist()
    ]


def _numbered(lines: Iterable[str], mark: str) -> str:
    return "\n".join(f"{number}{mark}{line}" for number, line in enumerate(lines, 1))


def _csv(values: Iterable[Any]) -> str:
    def cell(value: Any) -> str:
        if isinstance(value, bool):
            return str(value).lower()
        return f"{value:.4g}" if isinstance(value, float) else str(value)

    return ",".join(map(cell, values))


def _in_brackets(text: str) -> str:
    return f" ({text})" if text else ""
