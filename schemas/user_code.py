"""Imports what a user names as `file.py:name` or `package.module:name`."""

import sys
from importlib import import_module
from operator import attrgetter
from pathlib import Path
from types import ModuleType
from typing import Any

from .digests import digest
from .errors import BikeforgeError


def pinned(spec: str) -> tuple[str, bytes | None]:
    """The name with any file's whole path, and that file's text: all that a worker needs."""
    place, _, name = spec.rpartition(":")
    if not place.endswith(".py"):
        return spec, None
    if not (file := Path(place).expanduser().resolve()).is_file():
        raise BikeforgeError(f"{file} does not exist.")
    return f"{file}:{name}", file.read_bytes()


def imported(spec: str, source: bytes | None = None) -> Any:
    """`source` stands in for the file, which a worker may not have."""
    spec, source = pinned(spec) if source is None else (spec, source)
    place, _, name = spec.rpartition(":")
    if source is None and not all(part.isidentifier() for part in place.split(".")):
        raise BikeforgeError(f"{spec!r} is neither module:function nor file.py:function.")
    if not place.startswith("bikeforge."):
        # As Python does for a script or `-m`, and an installed command does not.
        folder = str(Path.cwd() if source is None else Path(place).parent)
        sys.path += [] if folder in sys.path else [folder]
    try:
        module = import_module(place) if source is None else _file_module(place, source)
    except Exception as error:  # it is the user's own code that runs
        raise BikeforgeError(f"Cannot import {place}: {type(error).__name__}: {error}") from error
    try:
        return attrgetter(name)(module)
    except AttributeError:
        raise BikeforgeError(f"{place} has no function {name!r}.") from None


def _file_module(file: str, source: bytes) -> ModuleType:
    """Runs the text once, as a module that hides no other."""
    name = f"_user_{digest([file, digest(source)])[:16]}"
    if name not in sys.modules:
        sys.modules[name] = module = ModuleType(name)
        module.__file__ = file
        try:
            exec(compile(source, file, "exec"), vars(module))
        except BaseException:
            del sys.modules[name]
            raise
    return sys.modules[name]
