"""Runs the examples of the README and the manual, page by page, at small sizes."""

import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from click.testing import CliRunner

from bikeforge import pipeline
from bikeforge.cli.main import main
from bikeforge.flows import local

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r"^(<!-- not run -->\n)?```(sh|python)\n(.*?)^```", re.MULTILINE | re.DOTALL)
SMALLER = {
    r"(build .*--designs )(\d)0+\b": r"\1\2",
    r"\bdesigns=100\b": "designs=3",
    r"^(bikeforge design .*)": r"\1 --count 2",
    r"--budget \w+": "--budget 3 --designs 100",
    r"^(bikeforge score designs\.parquet)": r"\1 --partial",
}


def examples(page):
    blocks = BLOCK.findall(page.read_text(encoding="utf-8"))
    return [(language, code) for skipped, language, code in blocks if not skipped]


@pytest.fixture(scope="session")
def demo(tmp_path_factory):
    pipeline.build(out := tmp_path_factory.mktemp("demo"), designs=40)
    return out


def build_here(settings, shown, track):
    """Dask has tests of its own, and each start of it takes seconds."""
    return len(pipeline.build(**vars(settings) | {"sources": None}).stages)


def run_python(code, names):
    if file := re.match(r"# (\w+\.py)\n", code):
        Path(file[1]).write_text(code)
    elif "__main__" in code:
        Path("script.py").write_text(code)
        subprocess.run([sys.executable, "script.py"], check=True)
    else:
        exec(code, names)


def run_shell(code):
    for line in code.replace("\\\n", " ").splitlines():
        program, *arguments = shlex.split(line, comments=True)
        if program == "bikeforge":
            result = CliRunner().invoke(main, arguments, catch_exceptions=False)
            assert result.exit_code == 0, f"{line}\n{result.output}"
        else:
            assert program == "python", line
            subprocess.run([sys.executable, *arguments], check=True)


@pytest.mark.parametrize("page", [*filter(examples, PAGES)], ids=lambda page: page.name)
def test_the_examples_run(page, demo, shared, tmp_path, monkeypatch):
    shutil.copytree(demo, tmp_path / "out/demo")
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    (tmp_path / "docs").mkdir()
    shutil.copy(ROOT / "docs/example.bcad", tmp_path / "docs")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("BIKEFORGE_SOURCES", str(shared / "sources"))
    monkeypatch.setattr(sys, "path", sys.path.copy())
    monkeypatch.setattr(local, "build_on_dask", build_here)
    names = {}
    for language, code in examples(page):
        for large, small in SMALLER.items():
            code = re.sub(large, small, code, flags=re.MULTILINE)
        run_python(code, names) if language == "python" else run_shell(code)


@pytest.mark.parametrize("page", [*PAGES, ROOT / "CHANGELOG.md"], ids=lambda page: page.name)
def test_every_link_leads_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        file = page.parent / target if target else page
        assert file.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", file.read_text("utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]
