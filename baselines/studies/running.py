"""Runs the chosen studies into a folder."""

from collections.abc import Callable, Sequence
from functools import partial
from numbers import Integral
from pathlib import Path

from ...schemas.errors import BikeforgeError
from ...schemas.tables.writing import write_table
from ...scoring.metrics.inputs import Floats
from .catalogue import STUDIES, Study
from .folder import StudyFolder
from .frames import frames_problem
from .plane import conditional_problem, modes_problem, rings_problem
from .plots import picture
from .problem import Problem
from .results import UNSEEN, Samples, StudyResult, measure
from .training import generate

SUFFIXES = (".md", ".csv", ".png")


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
    folder = StudyFolder(Path(out).expanduser())
    for name in studies:
        for suffix in SUFFIXES:
            folder.require_replaceable(name + suffix)
    makers = {
        "modes": modes_problem,
        "rings": rings_problem,
        "conditional": conditional_problem,
        "frames": partial(frames_problem, sources, models),
    }
    problems = {name: makers[name]() for name in {study.problem for study in studies.values()}}
    folder.path.mkdir(parents=True, exist_ok=True)

    def designs(problem: Problem, model: str, seed: int) -> Floats:
        def train() -> Floats:
            say(f"Training {model} on the {problem.name} problem, seed {seed}")
            return generate(problem, model, int(steps), seed)

        return folder.designs(problem, model, int(steps), seed, train)

    results = {}
    for name, study in studies.items():
        problem = problems[study.problem]
        samples = {
            model: [problem.describe(designs(problem, model, seed)) for seed in range(seeds)]
            for model in study.models
        }
        say(f"Measuring the {name} study")
        unseen = [problem.describe(problem.unseen(seed)) for seed in range(seeds)]
        scores = measure(study, problem, samples | {UNSEEN: unseen})
        results[name] = StudyResult(study, steps, scores)
        _write(folder, name, results[name], problem, samples)
    return results


def _chosen(only: Sequence[str]) -> dict[str, Study]:
    given = only.split(",") if isinstance(only, str) else only
    names = {name.strip().lower() for name in given} - {""}
    if not names or not names <= STUDIES.keys():
        raise BikeforgeError(f"Choose studies from {', '.join(STUDIES)}, not {','.join(given)!r}.")
    return {name: study for name, study in STUDIES.items() if name in names}


def _write(
    folder: StudyFolder, name: str, result: StudyResult, problem: Problem, samples: Samples
) -> None:
    page = f"{result.markdown()}\n![The generated designs]({name}.png)\n"
    folder.write(f"{name}.md", lambda file: file.write_text(page, encoding="utf-8"))
    folder.write(f"{name}.csv", partial(write_table, result.to_pandas()))
    folder.write(f"{name}.png", picture(name, result.study.title, problem, samples).savefig)
