"""What a user asks of a leaderboard, checked before any work and turned into runs."""

from collections.abc import Callable
from dataclasses import asdict, dataclass
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from ...models.device_names import check_device_name
from ...models.store import CONFIG_FILE, SHIPPED_MODELS, model_digest
from ...schemas.digests import digest, file_digest
from ...schemas.errors import BikeforgeError
from ...schemas.outputs import OutputFolder
from ...schemas.sources import source_folder
from ...schemas.sources.files import SHA256, source_file
from ...scoring.corrected.criteria import CRITERIA_VERSION, RULES
from ...scoring.corrected.protocol import CASE_COUNT, DESIGNS_PER_CASE, PROTOCOLS, condition_count
from ..assignment import DEFAULT_BUDGET, Assignment, assignments, seconds, whole_number
from ..catalogue import CATALOGUE, Baseline, find_baseline
from .entries import Entry, EntryJob
from .standings import FILES
from .submissions import is_submission, submitted_runs

MOST_PROCESSES = 1024
_DESIGNS_AND_RIDERS = ("bike_bench", "aero_X")


@dataclass(frozen=True)
class BoardSettings:
    """The options of `bikeforge leaderboard`. Lists are text, with commas between the items."""

    out: str
    methods: str | None = None
    protocol: str | None = None
    budget: float | str = DEFAULT_BUDGET
    case_budget: float | str | None = None
    cases: int = CASE_COUNT
    seeds: int | str = 0
    designs: int | None = None
    estimate: bool | None = None
    redo: str | None = None
    workers: int | None = None
    threads: int = 1
    sources: str | None = None
    models: str | None = None
    device: str = "cpu"


class Board:
    """The runs that some settings ask for, and their jobs."""

    def __init__(self, settings: BoardSettings, say: Callable[[str], object]) -> None:
        _check_machine(settings)
        asked = _assignments(settings)
        names = _default_methods(say) if settings.methods is None else _methods(settings.methods)
        self.redone = [] if settings.redo is None else _methods(settings.redo)
        if stray := set(self.redone) - set(names):
            raise BikeforgeError(f"--redo names {stray.pop()}, which is not among --methods.")
        files = [name for name in names if is_submission(name)]
        self.out = OutputFolder(_folder(settings.out), files)
        self.out.check(FILES)
        methods = {name: _described(find_baseline(name)) for name in names if name not in files}
        fewer = settings.designs is not None
        given = {it: submitted_runs(it, settings.protocol, settings.cases, fewer) for it in files}
        sources = source_folder(settings.sources)
        shared = _inputs(sources, Path(settings.models or SHIPPED_MODELS))
        self.entries: list[Entry] = []
        self.jobs: list[EntryJob] = []

        def add(name: str, own: dict[str, Any], designs: Any = None) -> None:
            own = own | shared | {"device": settings.device}
            self.entries.append(Entry(name, own, str(sources), settings.models, settings.estimate))
            self.jobs += self.entries[-1].jobs(designs)

        # The long runs first, then case by case: fewer --cases are then finished sooner.
        for assignment in asked:
            for name, method in methods.items():
                add(name, method | asdict(assignment) | {"threads": settings.threads})
        for name, runs in given.items():
            for case, designs in runs.items():
                own = {"case": case, "seed": None, "content": digest(designs.to_numpy().tobytes())}
                add(name, _described(Baseline(name, name), {"method": name}) | own, designs)


def _described(baseline: Baseline, identity: dict[str, Any] | None = None) -> dict[str, Any]:
    labels = {"class": baseline.family, "evaluator_access": baseline.evaluator_access}
    return (identity or baseline.identity()) | labels


def _default_methods(say: Callable[[str], object]) -> list[str]:
    names = [name for name in CATALOGUE if name != "llm"]
    if not find_spec("pymoo"):
        say("Leaving out nsga2, which needs pymoo: pip install '.[baselines]'")
        names.remove("nsga2")
    return names


def _assignments(settings: BoardSettings) -> list[Assignment]:
    if settings.protocol:
        condition_count(settings.protocol)
    protocols = [settings.protocol] if settings.protocol else PROTOCOLS
    cases = range(whole_number("--cases", settings.cases, 1, CASE_COUNT))
    budget_s, designs = seconds(settings.budget), settings.designs
    case_s = budget_s / CASE_COUNT if settings.case_budget is None else settings.case_budget
    words = _items(str(settings.seeds))
    if not words or not all(word.isdecimal() for word in words):
        raise BikeforgeError(f"--seeds takes whole numbers, as in 0,1,2, not {settings.seeds!r}.")
    per_case = designs and min(designs, DESIGNS_PER_CASE)
    asked = []
    for case in (None, *cases):
        for seed in dict.fromkeys(map(int, words)):
            if case is None:
                asked += assignments(budget=budget_s, seed=seed, designs=designs)
            else:
                asked += assignments(cases=[case], budget=case_s, seed=seed, designs=per_case)
    return [assignment for assignment in asked if assignment.protocol in protocols]


def _items(text: str) -> list[str]:
    return [item.strip() for item in text.split(",") if item.strip()]


def _methods(text: str) -> list[str]:
    names = (it if is_submission(it) else find_baseline(it).name for it in _items(text) or [text])
    return list(dict.fromkeys(names))


def _folder(out: str) -> Path:
    folder = Path(out).expanduser().absolute()
    nearest = next(path for path in (folder, *folder.parents) if path.exists())
    if "://" in out or not out.strip() or not nearest.is_dir():
        raise BikeforgeError("A leaderboard's OUT must be a local folder.")
    return folder


def _check_machine(settings: BoardSettings) -> None:
    whole_number("--threads", settings.threads, 1, MOST_PROCESSES)
    if settings.workers is not None:
        whole_number("--workers", settings.workers, 1, MOST_PROCESSES)
    check_device_name(settings.device)


def _inputs(sources: Path, models: Path) -> dict[str, Any]:
    folders = sorted(file.parent for file in models.glob(f"*/{CONFIG_FILE}"))
    names = (name for name in SHA256 if name.startswith(_DESIGNS_AND_RIDERS))
    return {
        "models": {folder.name: model_digest(folder) for folder in folders},
        "tables": file_digest(*(source_file(sources, name) for name in names))[:16],
        "rules": RULES,
        "criteria": CRITERIA_VERSION,
    }
