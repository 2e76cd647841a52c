"""NSGA-II (Deb et al., 2002) over the 70 mixed parameters."""

from importlib.util import find_spec

import numpy as np

from ...schemas.design_files import Matrix
from ...schemas.encoding import to_one_hot
from ...schemas.errors import BikeforgeError
from ...scoring import Conditions
from ..quality import AggregateQuality, criteria_of
from ..task import Task
from .matching import hand_out
from .pacing import paced

POPULATION = 100
SEARCH_SHARE = 0.9  # of the time; the rest is for handing out


def nsga2(task: Task, most_generations: int = 5_000) -> Matrix:
    """Evolves one population with pymoo, for the task's condition or its most typical one."""
    if not find_spec("pymoo"):
        raise BikeforgeError("nsga2 needs pymoo. Run: pip install '.[baselines]'")
    from .genes import Genes, mixed_nsga2

    genes, condition = Genes(to_one_hot(task.training_designs)), _most_typical(task.conditions)
    scales = AggregateQuality.for_task(task).weights

    def criteria(one_hot: Matrix) -> Matrix:
        return (criteria_of(task.evaluator(one_hot, condition)) / scales).numpy(force=True)

    search = mixed_nsga2(genes, criteria, POPULATION, task.seed)
    search.next()  # the random first generation, so that there is always a population
    for _ in paced(task, most_generations, SEARCH_SHARE):
        search.next()
    return hand_out(task, genes.one_hot(search.result().pop.get("X")))


def _most_typical(conditions: Conditions) -> Conditions:
    """The condition whose rider is nearest to the mean rider."""
    offsets_mm = conditions.riders_mm - conditions.riders_mm.mean(0)
    return conditions[np.linalg.norm(offsets_mm, axis=1).argmin()]
