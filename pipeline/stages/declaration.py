"""What a stage is: a function, and the facts that a build needs about it."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from functools import partial
from typing import Any

from ..recipe import Recipe

type Details = dict[str, Any]  # what a job adds to its record, as JSON


@dataclass(frozen=True)
class Stage:
    """Calling it calls its function.

    A build passes the function one Arrow table for each table in `reads`, then whatever `model`
    loaded. The function returns a table with the same ids. Its further parameters, and all those
    of `model`, are filled by name:

    - each name in `settings`, from the recipe;
    - `ids`, the range of the rows at hand;
    - `device`: "cpu" unless the stage asks for a GPU and the worker has one;
    - `models`, a folder with the models in `reads`;
    - `details`, a dict that goes into the job's record;
    - `alive`, to call now and then during a long batch, which would otherwise count as a hang.

    A stage that runs `once` gets no tables, and returns none. It writes into the folder `output`,
    and `shards` gives it a reader for each shard of the tables in `reads`.
    """

    function: Callable[..., Any]
    _: KW_ONLY
    reads: Sequence[str] = ()  # tables, and models as "models/NAME"
    version: int = 1  # raise it when the output changes, rounding aside
    name: str = ""  # by default the function's
    writes: str = ""  # a table or "models/NAME"; by default the stage's name
    settings: Sequence[str] = ()  # add new ones at the end, unset by default
    model: Callable[..., Any] | None = None  # called once in each worker
    gpu: bool = False
    batch_rows: int | None = None  # of each call and row group; by default a whole shard
    once: bool = False
    comes_along: bool = False  # it is so cheap that --stages need not name it
    in_caller: bool = False  # it reads the user's own files, which a worker may not see
    thread_safe: bool = False
    when: Callable[[Recipe], object] = lambda recipe: True
    bytes_per_design: Callable[[Recipe], float] = lambda recipe: 400
    outdated: Mapping[int, str] = field(default_factory=dict)  # what earlier versions got wrong
    code: str = ""  # of a user's stage: a checksum of its source,
    spec: str = ""  # and how it was named

    def __post_init__(self) -> None:
        object.__setattr__(self, "name", self.name or self.function.__name__)
        object.__setattr__(self, "writes", self.writes or self.name)
        if isinstance(self.reads, str):
            object.__setattr__(self, "reads", [self.reads])

    def __call__(self, *arguments: Any, **named: Any) -> Any:
        return self.function(*arguments, **named)

    @property
    def group(self) -> str:
        """`train`, for `train.drag`."""
        return self.name.partition(".")[0]


def stage(**facts: Any) -> Callable[[Callable[..., Any]], Stage]:
    """Declare a function as a `Stage`, which lists the facts that can be given.

    @stage(reads=["designs"], version=1)
    def stack_cm(designs: pa.Table) -> pa.Table:
        return pa.table({"id": designs["id"], "stack_cm": pc.divide(designs["Stack"], 10)})
    """
    return partial(Stage, **facts)
