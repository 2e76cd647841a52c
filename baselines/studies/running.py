"""Runs the chosen studies into a folder."""

from collections.abc import Callable, Sequence
from functools import partial
from numbers import Integral
from pathlib import Path

import numpy as np

from ...pipeline.running.jobs import Job, Workspace
from ...pipeline.running.loop import InProcess, run_plan
from ...pipeline.running.plan import Plan
from ...pipeline.store.lock import Lock, build_lock
from ...pipeline.store.records import Store
from ...schemas.digests import digest
from ...schemas.errors import BikeforgeError
from ...schemas.outputs import OutputFolder
from ...schemas.tables.writing import write_table
from ...scoring.metrics.inputs import Floats
from .catalogue import STUDIES, Study
from .frames import frames_problem
from .plane import conditional_problem, modes_problem, rings_problem
from .plots import picture
from .problem import Problem
from .results import UNSEEN, Samples, StudyResult, measure
from .training import generate

SUFFIXES = (".md", ".csv", ".png")
RUN_VERSION = 1  # raise it when a change to the problems or models alters their designs


def run_studies(
    out: Path | str,
    only: Sequence[str] = tuple(STUDIES),
    *,
    seeds: int = 3,
    steps: int = 5000,
    sources: str | Path | None = None,
    models: Path | None = None,
    say: Callable[[str], object] = lambda _: None,
) -> dict[str, StudyResult]:
    """Train each model with seeds 0 to `seeds` - 1, and write each study's tables and picture.

    Runs that `out` already holds are not repeated. Only the frame study reads `sources` and
    `models`. All input is checked before the first model trains.
    """
    studies = _chosen(only)
    for name, count in {"seeds": seeds, "steps": steps}.items():
        if not isinstance(count, Integral) or count < 1:
            raise BikeforgeError(f"{name} must be a whole number of at least 1, not {count!r}.")
    folder = OutputFolder(Path(out).expanduser())
    folder.check(name + suffix for name in studies for suffix in SUFFIXES)
    makers = {
        "modes": modes_problem,
        "rings": rings_problem,
        "conditional": conditional_problem,
        "frames": partial(frames_problem, sources, models),
    }
    problems = {name: makers[name]() for name in {study.problem for study in studies.values()}}
    results = {}
    with build_lock(Store(folder.path / "runs")) as lock:
        for name, study in studies.items():
            problem = problems[study.problem]
            designs = partial(_designs, lock, say, problem, int(steps))
            samples = {
                model: [problem.describe(designs(model, seed)) for seed in range(seeds)]
                for model in study.models
            }
            say(f"Measuring the {name} study")
            unseen = [problem.describe(problem.unseen(seed)) for seed in range(seeds)]
            scores = measure(study, problem, samples | {UNSEEN: unseen})
            results[name] = StudyResult(study, steps, scores)
            _write(folder, name, results[name], problem, samples)
    return results


def _designs(
    lock: Lock, say: Callable[[str], object], problem: Problem, steps: int, model: str, seed: int
) -> Floats:
    """Those of a finished run with these settings, or else of a new one."""
    key = digest([steps, problem.digest, RUN_VERSION])[:16]
    name = f"{problem.name}-{model.lower()}-{seed}-{key}"

    def train(workspace: Workspace) -> None:
        say(f"Training {model} on the {problem.name} problem, seed {seed}")
        np.save(workspace.output / f"{name}.npy", generate(problem, model, steps, seed))

    plan = Plan(lock.store, [Job(name, None, train, [])])
    run_plan(plan, lock, InProcess())
    plan.raise_failures("The study has stopped")
    return np.load(lock.store.path(f"{name}.npy")).astype(float)


def _chosen(only: Sequence[str]) -> dict[str, Study]:
    given = only.split(",") if isinstance(only, str) else only
    names = {name.strip().lower() for name in given} - {""}
    if not names or not names <= STUDIES.keys():
        raise BikeforgeError(f"Choose studies from {', '.join(STUDIES)}, not {','.join(given)!r}.")
    return {name: study for name, study in STUDIES.items() if name in names}


def _write(
    folder: OutputFolder, name: str, result: StudyResult, problem: Problem, samples: Samples
) -> None:
    folder.write(f"{name}.md", f"{result.markdown()}\n![The generated designs]({name}.png)\n")
    with folder.draft_of(f"{name}.csv") as draft:
        write_table(result.to_pandas(), draft)
    with folder.draft_of(f"{name}.png") as draft:
        picture(name, result.study.title, problem, samples).savefig(draft)
