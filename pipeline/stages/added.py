"""Users' own stages: importing one, checking it, and noticing when it is edited."""

import ast
import inspect
import linecache
import marshal
import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from typing import Any

from ...schemas.digests import digest
from ...schemas.errors import BikeforgeError
from ...schemas.user_code import imported, pinned
from .declaration import Stage

REMEMBERED = ("name", "reads", "version", "settings", "code", "spec")

type Finder = Callable[[], Stage]  # gives a stage in whatever process calls it


def added_stage(given: str | Stage) -> tuple[Stage, Finder]:
    """A file's text travels with its jobs, so a worker runs the very code that was recorded."""
    spec, source = pinned(given) if isinstance(given, str) else ("", None)
    found = imported(spec, source) if spec else given
    if not isinstance(found, Stage):
        raise BikeforgeError(
            f'{given} is not a stage. Put @stage(reads=["designs"]) above it, from '
            "bikeforge.pipeline."
        )
    if not re.fullmatch(r"[a-z][a-z0-9_]{0,63}", found.name) or found.writes != found.name:
        raise BikeforgeError(
            f"The stage {found.name!r} names its table, so it takes no `writes`, and its name "
            "takes small letters, digits and _, with a letter first."
        )
    if found.once or not isinstance(found.version, int) or (found.batch_rows or 1) < 1:
        raise BikeforgeError(
            f"{found.name} needs a whole `version`, a positive `batch_rows` and no `once`."
        )
    as_json = {"reads": list(found.reads), "settings": list(found.settings)}
    stage = replace(found, code=code_digest(found), spec=spec, **as_json)
    if not spec:
        return stage, lambda: found
    return stage, partial(imported, spec, source) if source else partial(_same, spec, stage.code)


def remembered_stage(declaration: dict[str, Any]) -> Stage:
    """A stage that a dataset was built with, without its code."""
    return Stage(partial(_refuse, declaration["name"]), **declaration)


def code_digest(stage: Stage) -> str:
    """Changes with the functions, and with whatever they use from their own file.

    Comments, layout and the file's other functions make no difference.
    """
    functions = [inspect.unwrap(function) for function in (stage.function, stage.model) if function]
    return digest([part for function in functions for part in _parts(function)])[:16]


def _parts(function: Any) -> Iterator[str]:
    if isinstance(function, partial):
        yield _plain([*function.args, *function.keywords.values()])
        yield from _parts(function.func)
        return
    if not inspect.isfunction(function):
        function = getattr(function, "__init__", None)  # a class can be the loader of a model
        if not inspect.isfunction(function):
            return
    code, outer = function.__code__, inspect.getclosurevars(function)
    linecache.checkcache(code.co_filename)
    statements = ast.parse("".join(linecache.getlines(code.co_filename))).body
    own = [s for s in statements if _first_line(s) <= code.co_firstlineno <= (s.end_lineno or 0)]
    if not own:  # typed at a prompt, where Python keeps no source
        yield digest(marshal.dumps(code))
    used = list(own)
    for statement in used:  # which grows
        names = {node.id for node in ast.walk(statement) if isinstance(node, ast.Name)}
        used += [other for other in statements if other not in used and _bound(other) & names]
    yield from map(ast.unparse, used)
    # Values from an enclosing function, or from another cell of a notebook.
    defined = set[str]().union(*map(_bound, used))
    yield _plain(
        [*outer.nonlocals.values(), *(v for n, v in outer.globals.items() if n not in defined)]
    )


def _first_line(statement: ast.stmt) -> int:
    return min(node.lineno for node in (statement, *getattr(statement, "decorator_list", ())))


def _bound(statement: ast.stmt) -> set[str]:
    """The names that a statement at the top of a file defines, or assigns into."""
    if isinstance(statement, ast.FunctionDef | ast.ClassDef):
        return {statement.name}
    if isinstance(statement, ast.If) and "__name__" in ast.unparse(statement.test):
        return set()
    names = set()
    for node in ast.walk(statement):
        if isinstance(node, ast.alias):
            names.add(node.asname or node.name.partition(".")[0])
        elif isinstance(getattr(node, "ctx", None), ast.Store):
            names |= {part.id for part in ast.walk(node) if isinstance(part, ast.Name)}
    return names


def _plain(values: list[Any]) -> str:
    return repr([value for value in values if isinstance(value, int | float | str | bytes)])


def _same(spec: str, code: str) -> Stage:
    if code_digest(stage := imported(spec)) != code:
        raise BikeforgeError(f"Its worker has another version of {spec}. Restart the worker.")
    return stage


def _refuse(name: str, *_: object) -> None:
    raise BikeforgeError(f"The code of the stage {name} was not named.")
