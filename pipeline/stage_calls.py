"""Calls a stage's function for one job: tables in, and a checked shard out."""

import inspect
import threading
import traceback
from annotationlib import Format
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from ..schemas.dataset import ID, shard_path
from ..schemas.errors import BikeforgeError
from .recipe import Recipe
from .running.jobs import Workspace
from .stages.added import Finder
from .stages.declaration import Stage
from .store.parquet import read_batches, write_parquet

_loaded: dict[str, tuple[Any, Any]] = {}  # by stage: what its model was made from, and the model
_loading = threading.Lock()


def call_stage(
    find: Finder, code: str, recipe: Recipe, shard: int | None, workspace: Workspace
) -> None:
    """`code` is empty for our own stages."""
    try:
        _run(find(), code, recipe, shard, workspace)
    except (Exception, SystemExit) as error:
        if not code or isinstance(error, BikeforgeError | OSError):
            raise
        # A worker's traceback does not reach the user, so say where their own code failed.
        frames = traceback.extract_tb(error.__traceback__)
        calls = [number for number, frame in enumerate(frames) if frame.name == _call.__name__]
        theirs = frames[calls[0] + 1 if calls and calls[0] + 1 < len(frames) else -1]
        raise BikeforgeError(
            f"{type(error).__name__}: {error} ({theirs.filename}, line {theirs.lineno})"
        ) from error


def _run(stage: Stage, code: str, recipe: Recipe, shard: int | None, workspace: Workspace) -> None:
    writers = {file: job for job, record in workspace.needs.items() for file in record.files}
    tables = [name for name in stage.reads if not name.startswith("models/")]
    # Only declared settings count towards a fingerprint, so a user's stage sees no others.
    named = {name: getattr(recipe, name) for name in (stage.settings if code else vars(recipe))}
    named |= {
        "models": workspace.scratch / "models",
        "device": _device(stage, workspace.device),
        "details": workspace.details,
        "alive": partial(workspace.report, 0),
    }
    models = {file: job for file, job in writers.items() if file.startswith("models/")}
    for name, job in models.items():
        (workspace.scratch / name).parent.mkdir(parents=True, exist_ok=True)
        with workspace.input_file(job, name) as file:
            file.copy(workspace.scratch / name)

    def opened(stack: ExitStack, shard: int) -> list[Any]:
        names = (shard_path(table, shard) for table in tables)
        return [stack.enter_context(workspace.input_file(writers[name], name)) for name in names]

    def whole(shard: int) -> list[pa.Table]:
        workspace.report(0)
        with ExitStack() as stack:
            return [pq.read_table(file) for file in opened(stack, shard)]

    if shard is None:
        shards = [partial(whole, number) for number in range(recipe.shards)]
        _call(
            stage.function,
            [],
            named | {"output": workspace.output / stage.writes, "shards": shards},
        )
        return
    weights = [workspace.needs[job].output_digest for job in models.values()]
    loaded = [_model(stage, [stage.version, code, weights], named)] if stage.model else []

    def batches(ids: range, files: list[Any]) -> Iterator[pa.Table]:
        rows, schema = stage.batch_rows or len(ids), None
        readers = [read_batches(file, rows) for file in files]
        for start in range(0, len(ids), rows):
            own_ids, given = ids[start : start + rows], [next(reader) for reader in readers]
            result = _call(stage.function, [*given, *loaded], named | {"ids": own_ids})
            result = _checked(result, own_ids, schema)
            schema = result.schema
            if code:
                workspace.details["columns"] = _columns(schema)
            yield result
            workspace.report(start + len(own_ids))

    with ExitStack() as stack:
        output = workspace.output / shard_path(stage.writes, shard)
        write_parquet(output, batches(recipe.ids(shard), opened(stack, shard)))


def _call(function: Callable[..., Any], given: Sequence[Any], named: Mapping[str, Any]) -> Any:
    return function(
        *given, **{n: named[n] for n in _parameters(function)[len(given) :] if n in named}
    )


def _parameters(function: Callable[..., Any]) -> list[str]:
    return list(inspect.signature(function, annotation_format=Format.STRING).parameters)


def _model(stage: Stage, made_from: list[Any], named: Mapping[str, Any]) -> Any:
    assert stage.model
    asked = [named.get(name) for name in _parameters(stage.model) if name != "models"]
    key = [stage.model, made_from, repr(asked)]
    with _loading:
        if stage.name not in _loaded or _loaded[stage.name][0] != key:
            _loaded[stage.name] = key, _call(stage.model, [], named)
        return _loaded[stage.name][1]


def _device(stage: Stage, asked: str) -> str:
    if not stage.gpu or asked == "cpu":
        return "cpu"
    from ..models.devices import choose_device

    return str(choose_device(asked))


def _checked(result: Any, ids: range, schema: pa.Schema | None) -> pa.Table:
    """The table with `id` first, if it has the given rows and the schema of the earlier batches."""
    try:
        table = result if isinstance(result, pa.Table) else pa.table(result)
    except TypeError, ValueError:
        raise BikeforgeError(f"It returned {type(result).__name__}, not an Arrow table.") from None
    names = table.column_names
    if "id" not in names or len(names) < 2 or len(set(names)) < len(names):
        raise BikeforgeError(
            f"It returned the columns {names}. It needs `id`, and others once each."
        )
    if not pa.types.is_integer(table["id"].type) or not np.array_equal(table["id"], ids):
        first = table["id"][:3].to_pylist()
        raise BikeforgeError(
            f"It returned the wrong ids: {len(table):,} rows that begin {first}, for ids {ids[0]} "
            f"to {ids[-1]}. Return each id once, in order; a value can be null."
        )
    table = table.drop_columns("id").add_column(0, ID, table["id"].cast(ID.type))
    if b"pandas" in (table.schema.metadata or {}):  # it describes one batch's index
        table = table.replace_schema_metadata()
    if schema and table.schema != schema:
        raise BikeforgeError(
            f"Its columns changed from ({_columns(schema)}) to ({_columns(table.schema)}). Give "
            "every batch the same schema."
        )
    return table


def _columns(schema: pa.Schema) -> str:
    return ", ".join(f"{field.name}: {field.type}" for field in schema)
