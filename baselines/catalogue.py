"""The methods by name. Each is imported only when it runs."""

import difflib
import importlib
import inspect
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from ..schemas.digests import file_digest
from ..schemas.errors import BikeforgeError
from ..schemas.user_code import imported
from .task import Method

RULES = ("corrected", "leaderboard")


@dataclass(frozen=True)
class Baseline:
    name: str
    source: str | Method
    """The function itself, "module:function" or "file.py:function"."""
    family: str = "your own"
    evaluator_access: str = "not stated"
    rules: tuple[str, ...] = RULES
    """Those that it can run under."""
    slow_imports: tuple[str, ...] = ()
    """Modules that the method imports as it runs. They are loaded before the clock starts."""
    version: int = 1
    """Raised when the method changes, so that a leaderboard runs it again."""

    def load(self) -> Method:
        method = imported(self.source) if isinstance(self.source, str) else self.source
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
        file = self.own_file()
        return identity | ({"code": file_digest(file)[:16]} if file else {})

    def own_file(self) -> Path | None:
        """Where a user's method is written."""
        if self is CATALOGUE.get(self.name):
            return None
        file = getattr(inspect.getmodule(self.load()), "__file__", None)
        return Path(file) if file and Path(file).is_file() else None

    def check_rules(self, rules: str) -> None:
        if rules not in RULES:
            raise BikeforgeError(f"The rules are {' or '.join(RULES)}, not {rules!r}.")
        if rules not in self.rules:
            others = ", ".join(name for name, it in CATALOGUE.items() if rules in it.rules)
            raise BikeforgeError(
                f"{self.name} runs only under the {self.rules[0]} rules. Under the {rules} rules, "
                f"use {others} or your own method."
            )


def _ours(name: str, package: str, family: str, access: str, *slow_imports: str) -> Baseline:
    source = f"{__package__}.{package}:{name.replace('-', '_')}"
    rules = RULES if access == _NONE else RULES[:1]
    return Baseline(name, source, family, access, rules, slow_imports)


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
        replace(_ours("repair", "repair", "sample and repair", _GRADIENTS), rules=RULES, version=2),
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
