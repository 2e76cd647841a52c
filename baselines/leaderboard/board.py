"""What a user asks of a leaderboard, checked before any work and turned into runs."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ...models.device_names import check_device_name
from ...models.store import CONFIG_FILE, SHIPPED_MODELS, model_digest
from ...schemas.errors import BikeforgeError
from ...schemas.sources import source_folder
from ...schemas.sources.files import SHA256, source_file
from ...scoring.corrected.criteria import CRITERIA_VERSION
from ...scoring.corrected.protocol import CASE_COUNT, DESIGNS_PER_CASE, PROTOCOLS, condition_count
from ..assignment import DEFAULT_BUDGET, Assignment, assignments, seconds, whole_number
from ..catalogue import CATALOGUE, find_baseline
from ..records import file_fingerprint, fingerprint
from .entries import Entry, benchmark_of
from .standings import write_standings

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
    estimate: bool = False
    redo: str | None = None
    workers: int | None = None
    threads: int = 1
    sources: str | None = None
    models: str | None = None
    device: str = "cpu"


class Board:
    """The runs that some settings ask for. The records in their folders say which are done."""

    def __init__(self, settings: BoardSettings) -> None:
        self.settings, self.out = settings, _folder(settings.out)
        _check_machine(settings)
        asked = _assignments(settings)
        everything = [name for name in CATALOGUE if name != "llm"]
        methods = everything if settings.methods is None else _methods(settings.methods)
        self.redone = [] if settings.redo is None else _methods(settings.redo)
        if stray := set(self.redone) - set(methods):
            raise BikeforgeError(f"--redo names {stray.pop()}, which is not among --methods.")
        identities = {method: find_baseline(method).identity() for method in methods}
        sources = source_folder(settings.sources)
        inputs = _input_digests(sources, Path(settings.models or SHIPPED_MODELS))
        # The long runs first, then case by case: fewer --cases are then finished sooner.
        self.entries = [
            Entry(
                self.out,
                method,
                assignment,
                settings.threads,
                settings.device,
                str(sources),
                settings.models,
                identities[method] | inputs,
                settings.estimate,
            )
            for assignment in asked
            for method in methods
        ]

    def outstanding(self) -> list[Entry]:
        return [e for e in self.entries if e.method in self.redone or not e.scores()]

    def prepare(self) -> list[Entry]:
        """Gives the runs to do, and embeds their targets once, before any worker's clock runs."""
        outstanding = self.outstanding()
        if outstanding:
            benchmark = benchmark_of(outstanding[0])
            benchmark.conditions("unconditional")
        for entry in outstanding:
            if entry.method in self.redone:
                entry.forget()
        return outstanding

    def publish(self) -> str:
        """Writes the tables and the plot of what is finished, and gives the Markdown."""
        return write_standings(self.entries, self.out)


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
    return list(dict.fromkeys(find_baseline(name).name for name in _items(text) or [text]))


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


def _input_digests(sources: Path, models: Path) -> dict[str, Any]:
    folders = sorted(file.parent for file in models.glob(f"*/{CONFIG_FILE}"))
    names = (name for name in SHA256 if name.startswith(_DESIGNS_AND_RIDERS))
    return {
        "models": {folder.name: model_digest(folder) for folder in folders},
        "tables": fingerprint([file_fingerprint(source_file(sources, name)) for name in names]),
        "criteria": CRITERIA_VERSION,
    }
