"""A folder imports only from the rows below it, and only flows/ knows Prefect and its cluster."""

import ast
from graphlib import TopologicalSorter
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
ROWS = [
    {"cli"},
    {"flows"},
    {"baselines"},
    {"pipeline"},
    {"scoring"},
    {"renderers", "models"},
    {"geometry"},
    {"schemas"},
]


def imported_modules(file):
    package = ["bikeforge", *file.relative_to(ROOT).parent.parts]
    for node in ast.walk(ast.parse(file.read_text())):
        if isinstance(node, ast.Import):
            yield from (alias.name.split(".") for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            base = package[: len(package) - node.level + 1] if node.level else []
            base += node.module.split(".") if node.module else []
            yield from ([*base, alias.name] for alias in node.names)


@pytest.mark.parametrize(
    ("depth", "folder"), [(n, f) for n, row in enumerate(ROWS) for f in sorted(row)]
)
def test_imports_point_downwards(depth, folder):
    allowed = {folder}.union(*ROWS[depth + 1 :])
    for file in (ROOT / folder).rglob("*.py"):
        for module in imported_modules(file):
            assert module[0] != "bikeforge" or module[1] in allowed, (file, module)
            assert module[0] not in ("prefect", "distributed") or folder == "flows", (file, module)


def test_no_modules_import_each_other():
    """Also through others, or inside a function."""
    files = {
        ("bikeforge", *file.relative_to(ROOT).with_suffix("").parts): file
        for folder in set().union(*ROWS)
        for file in (ROOT / folder).rglob("*.py")
    }

    def home(name):
        """The module that a dotted name is, or is defined in."""
        candidates = (tuple(name), (*name, "__init__"), tuple(name[:-1]), (*name[:-1], "__init__"))
        return next(filter(files.__contains__, candidates), None)

    graph = {
        module: set(map(home, imported_modules(file))) - {None} for module, file in files.items()
    }
    assert len(list(TopologicalSorter(graph).static_order())) == len(files)
