"""Mixed variables for pymoo, with a design as one row of numbers.

pymoo's own mixed-variable mating keeps a dict for each design and works through them one by one.
These are the same operators for each kind of variable, applied to a whole generation at once.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from pymoo.algorithms.moo.nsga2 import NSGA2
from pymoo.core.problem import Problem
from pymoo.core.termination import NoTermination
from pymoo.operators.crossover.sbx import SBX
from pymoo.operators.mutation.pm import PM

from ...schemas.design_files import Matrix
from ...schemas.encoding import COUNT_COLUMNS, FLAG_COLUMNS, ONE_HOT_GROUPS
from ...schemas.parameters import NUMERIC_NAMES
from ...scoring.corrected.criteria import OBJECTIVE_NAMES
from .ranges import usual_ranges

_NUMERIC = len(NUMERIC_NAMES)
_LEVELS = np.array([group.stop - group.start for group in ONE_HOT_GROUPS.values()])
_CHOICES = [*FLAG_COLUMNS, *range(_NUMERIC, _NUMERIC + len(_LEVELS))]


class Genes:
    """The 62 numeric parameters, then the index of each category's level."""

    def __init__(self, training: Matrix) -> None:
        low, high = usual_ranges(training)
        self.low = np.concatenate([low[:_NUMERIC], np.zeros(len(_LEVELS))])
        self.high = np.concatenate([high[:_NUMERIC], _LEVELS - 1])

    def random(self, count: int, random: np.random.Generator) -> Matrix:
        rows = random.uniform(self.low, self.high, (count, len(self.low)))
        whole = _CHOICES + COUNT_COLUMNS
        low, high = self.low[whole].astype(int), self.high[whole].astype(int)
        rows[:, whole] = random.integers(low, high, (count, len(whole)), endpoint=True)
        return rows

    def one_hot(self, rows: Matrix) -> Matrix:
        levels = rows[:, _NUMERIC:].astype(int).T
        groups = (np.eye(size)[level] for size, level in zip(_LEVELS, levels, strict=True))
        return np.hstack([rows[:, :_NUMERIC], *groups])


def mixed_nsga2(genes: Genes, criteria: Callable[[Matrix], Matrix], size: int, seed: int) -> Any:
    """A search that takes a generation with each `next()`. `criteria` takes one-hot designs."""
    first_seed, search_seed = np.random.SeedSequence(seed).generate_state(2).tolist()
    search = NSGA2(
        pop_size=size,
        sampling=genes.random(size, np.random.default_rng(first_seed)),  # pyright: ignore
        crossover=_MixedCrossover(),
        mutation=_MixedMutation(),
    )
    return search.setup(_Bikes(genes, criteria), termination=NoTermination(), seed=search_seed)


class _Bikes(Problem):
    def __init__(self, genes: Genes, criteria: Callable[[Matrix], Matrix]) -> None:
        objectives = len(OBJECTIVE_NAMES)
        super().__init__(len(genes.low), objectives, n_ieq_constr=1, xl=genes.low, xu=genes.high)
        self.genes, self.criteria = genes, criteria

    def _evaluate(self, x: Matrix, out: dict[str, Any], *args: Any, **kwargs: Any) -> None:
        out["F"], constraints = np.hsplit(self.criteria(self.genes.one_hot(x)), [self.n_obj])
        out["G"] = constraints.clip(min=0).sum(1)  # pymoo would sum them design by design


class _MixedCrossover(SBX):
    """Simulated binary crossover of sizes and counts, and uniform crossover of choices."""

    def _do(self, problem: Any, X: Matrix, *args: Any, random_state: Any = None, **_: Any) -> Any:
        children = super()._do(problem, X, random_state=random_state)
        parents = X[..., _CHOICES]
        swapped = random_state.random(parents.shape[1:]) < 0.5
        children[..., _CHOICES] = np.where(swapped, parents[::-1], parents)
        children[..., COUNT_COLUMNS] = children[..., COUNT_COLUMNS].round()
        return children


class _MixedMutation(PM):
    """Polynomial mutation of sizes and counts. A choice is drawn afresh, at the same rate."""

    def _do(  # pyright: ignore[reportIncompatibleMethodOverride]
        self, problem: Any, X: Matrix, *args: Any, random_state: Any = None, **_: Any
    ) -> Any:
        mutants = super()._do(problem, X, random_state=random_state)
        redrawn = random_state.random(X.shape) < 1 / problem.n_var
        choices = np.where(redrawn, problem.genes.random(len(X), random_state), X)
        mutants[:, _CHOICES] = choices[:, _CHOICES]
        mutants[:, COUNT_COLUMNS] = mutants[:, COUNT_COLUMNS].round()
        return mutants
