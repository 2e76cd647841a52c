"""The methods by name. Each is imported only when it runs."""

import difflib
import importlib
import inspect
import sys
from contextlib import suppress
from dataclasses import dataclass
from operator import attrgetter
from pathlib import Path
from types import ModuleType
from typing import Any

from ..schemas.errors import BikeforgeError
from .records import file_fingerprint, fingerprint
from .task import Method


@dataclass(frozen=True)
class Baseline:
    name: str
    source: str | Method
    """The function itself, "module:function" or "file.py:function"."""
    family: str = "your own"
    evaluator_access: str = "not stated"
    uses_training_conditions: bool = False
    """If so, their targets are embedded before the clock starts, and otherwise on first use."""
    slow_imports: tuple[str, ...] = ()
    """Modules that the method imports as it runs. They are loaded before the clock starts."""
    version: int = 1
    """Raised when the method changes, so that a leaderboard runs it again."""

    def load(self) -> Method:
        method = _imported(self.source) if isinstance(self.source, str) else self.source
        try:
            inspect.signature(method).bind("task")
        except TypeError, ValueError:
            raise BikeforgeError(f"{self.name} must be a function of one Task.") from None
        for module in self.slow_imports:
            with suppress(ModuleNotFoundError):  # the method itself says what to install
                importlib.import_module(module)
        return method

    def identity(self) -> dict[str, Any]:
        """What tells this method from another of the same name. Raises if it cannot run."""
        identity = {"method": self.name, "version": self.version}
        if self is CATALOGUE["llm"]:
            from .llm import Endpoint

            endpoint = Endpoint.from_environment()
            return identity | {"url": endpoint.url, "model": endpoint.model}
        if self is not CATALOGUE.get(self.name):
            file = getattr(inspect.getmodule(self.load()), "__file__", None)
            if file and Path(file).is_file():
                return identity | {"code": file_fingerprint(Path(file))}
        return identity


def _ours(name: str, package: str, family: str, access: str, *slow_imports: str) -> Baseline:
    source = f"{__package__}.{package}:{name.replace('-', '_')}"
    # Each of ours that has the evaluator also scales or shows criteria under training conditions.
    return Baseline(name, source, family, access, access != _NONE, slow_imports)


_NONE, _IN_TRAINING = "none", "gradients, in training"
_VALUES, _GRADIENTS = "values, on test conditions", "gradients, on test conditions"
_AUGMENTED, _TORCH_OPTIMISERS = "optimisation-augmented", "torch._dynamo"

CATALOGUE: dict[str, Baseline] = {
    baseline.name: baseline
    for baseline in (
        _ours("dataset", "generative", "training data", _NONE),
        _ours("ctgan", "generative", "tabular", _NONE, "ctgan", _TORCH_OPTIMISERS),
        _ours("tvae", "generative", "tabular", _NONE, "ctgan", _TORCH_OPTIMISERS),
        _ours("oa-gan", "generative", _AUGMENTED, _IN_TRAINING, _TORCH_OPTIMISERS),
        _ours("oa-vae", "generative", _AUGMENTED, _IN_TRAINING, _TORCH_OPTIMISERS),
        _ours("oa-ddpm", "generative", _AUGMENTED, _IN_TRAINING, _TORCH_OPTIMISERS),
        _ours("oa-ddpm-guided", "generative", _AUGMENTED, _GRADIENTS, _TORCH_OPTIMISERS),
        _ours("grad-agg", "optimisers", "optimiser", _GRADIENTS, _TORCH_OPTIMISERS),
        _ours("epo", "optimisers", "optimiser", _GRADIENTS, _TORCH_OPTIMISERS),
        _ours("nsga2", "optimisers", "optimiser", _VALUES, "pymoo.algorithms.moo.nsga2"),
        _ours("llm", "llm", "language model", "values of its examples"),
        _ours("repair", "optimisers", "sample and repair", _GRADIENTS, _TORCH_OPTIMISERS),
    )
}


def find_baseline(method: str | Method | Baseline) -> Baseline:
    """The catalogue's entry for a name, or a new entry for a user's own function."""
    if isinstance(method, Baseline):
        return method
    if not isinstance(method, str):
        return Baseline(getattr(method, "__name__", type(method).__name__), method)
    if ":" in method:
        return Baseline(method, method)
    name = method.strip().lower().replace("_", "-")
    if name in CATALOGUE:
        return CATALOGUE[name]
    guess = "".join(f" Did you mean {n}?" for n in difflib.get_close_matches(name, CATALOGUE, 1))
    raise BikeforgeError(
        f"There is no method {method!r}.{guess} The methods are {', '.join(CATALOGUE)}. Name your "
        "own as module:function or file.py:function."
    )


def _imported(source: str) -> Method:
    place, _, function = source.rpartition(":")
    is_file = place.endswith(".py")
    if not (is_file or all(part.isidentifier() for part in place.split("."))):
        raise BikeforgeError(f"{source!r} is neither module:function nor file.py:function.")
    if not (is_file or place.startswith(f"{__package__}.")):
        _search_too(Path.cwd())  # as `python -m` does, and an installed command does not
    try:
        name = _file_module(Path(place).expanduser().resolve()) if is_file else place
        module = importlib.import_module(name)
    except (ImportError, SyntaxError) as error:
        raise BikeforgeError(f"Cannot import {place}: {error}") from error
    try:
        return attrgetter(function)(module)
    except AttributeError:
        raise BikeforgeError(f"{place} has no function {function!r}.") from None


def _file_module(file: Path) -> str:
    """Runs the file as a module that hides no other, and gives that module's name."""
    if not file.is_file():
        raise BikeforgeError(f"{file} does not exist.")
    name = f"_method_{fingerprint([str(file), file_fingerprint(file)])}"
    if name not in sys.modules:
        _search_too(file.parent)
        sys.modules[name] = module = ModuleType(name)
        module.__file__ = str(file)
        try:
            exec(compile(file.read_bytes(), file, "exec"), vars(module))
        except BaseException:
            del sys.modules[name]
            raise
    return name


def _search_too(folder: Path) -> None:
    if str(folder) not in sys.path:
        sys.path.append(str(folder))
