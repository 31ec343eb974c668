"""The manual's examples run, its links lead somewhere, and it names all that is public.

The `python` blocks of a page run as one script, and its `sh` blocks as another, in a scratch folder
that has a copy of examples/. Fence what is not to be run as `text`.
"""

import os
import re
import shutil
import subprocess
import sys
import sysconfig
from importlib import import_module
from pathlib import Path

import pytest

from hfusion_passes.universe import UNIVERSE
from hfusion_xdsl.cli import main as cli

ROOT = Path(__file__).parents[1]
DOCS = ROOT / "docs"
PAGES = [ROOT / "README.md", *sorted(DOCS.glob("*.md"))]
FENCE = re.compile(r"^```(\w*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)
# Installing, and running the tests, are what brought us here.
SET_UP = "pip() { :; }; pytest() { :; }; set -euo pipefail; "
INTERPRETERS = {"python": (sys.executable, ""), "sh": ("bash", SET_UP)}
PUBLIC = {
    "hfusion_xdsl": "python.md",
    "hfusion_xdsl.text": "text.md",
    "hfusion_xdsl.target": "targets.md",
    "hfusion_xdsl.rules": "extending.md",
    "hfusion_passes.patterns": "patterns.md",
    "hfusion_xdsl.listing": "notebooks.md",
    "hfusion_xdsl.notebook": "notebooks.md",
    "hfusion_xdsl.language": "language.md triton.md",
    "hfusion_xdsl.language.al": "language.md library.md",
    "hfusion_xdsl.language.bl": "language.md",
    "hfusion_xdsl.language.tl": "language.md library.md",
}


def read(path):
    return path.read_text(encoding="utf-8")


def script_of(page, language):
    """The page's blocks in one language, each at its own line number."""
    text, script = read(page), ""
    for block in FENCE.finditer(text):
        if block[1] == language:
            script += "\n" * (text.count("\n", 0, block.start(2)) - script.count("\n")) + block[2]
    return script


def names_in_code(page):
    """The words of a page that stand in backticks, outside its examples."""
    spans = re.findall(r"`([^`]+)`", FENCE.sub("", read(page)))
    return {word for span in spans for word in re.findall(r"[\w-]+", span)}


@pytest.mark.parametrize(
    ("page", "language"),
    [
        pytest.param(page, language, id=f"{page.name}:{language}")
        for page in PAGES
        for language in INTERPRETERS
        if script_of(page, language)
    ],
)
def test_the_examples_run(page, language, tmp_path):
    interpreter, prelude = INTERPRETERS[language]
    if shutil.which(interpreter) is None:
        pytest.skip(f"needs {interpreter}")
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    script = tmp_path / f"page.{language}"
    script.write_text(prelude + script_of(page, language), encoding="utf-8")
    path = os.pathsep.join([sysconfig.get_path("scripts"), os.environ["PATH"]])
    done = subprocess.run(
        [interpreter, script],
        cwd=tmp_path,
        env=os.environ | {"PATH": path},
        stdin=subprocess.DEVNULL,
        capture_output=True,
        encoding="utf-8",
    )
    assert done.returncode == 0, done.stderr


def anchors_of(page):
    headings = re.findall(r"^#+ (.*)$", FENCE.sub("", read(page)), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_links_lead_somewhere(page):
    prose = re.sub(r"`[^`]*`", "", FENCE.sub("", read(page)))
    broken = []
    for link in re.findall(r"\]\((?!https?:)([^)\s]+)\)", prose):
        name, _, anchor = link.partition("#")
        target = page.parent / name if name else page
        if not target.exists() or (anchor and anchor not in anchors_of(target)):
            broken.append(link)
    assert broken == []


def test_the_readme_lists_every_page():
    readme, *pages = PAGES
    assert [page.name for page in pages if f"(docs/{page.name})" not in read(readme)] == []


@pytest.mark.parametrize(("name", "pages"), PUBLIC.items())
def test_each_public_name_exists_and_is_documented(name, pages):
    module = import_module(name)
    assert [each for each in module.__all__ if not hasattr(module, each)] == []
    documented = [names_in_code(DOCS / page) for page in pages.split()]
    assert set(module.__all__).difference(*documented) == set()


def test_the_table_of_the_api_has_only_public_names():
    section = read(DOCS / "python.md").partition("## The public surface")[2].partition("\n## ")[0]
    listed = re.findall(r"^\| `(\w+)", section, re.MULTILINE)
    assert sorted(listed) == sorted(import_module("hfusion_xdsl").__all__)


def test_each_pass_is_documented():
    assert set(UNIVERSE.all_passes) - names_in_code(DOCS / "passes.md") == set()


@pytest.mark.parametrize("command", ["compile", "run"])
def test_the_documented_options_are_the_real_ones(command, capsys):
    with pytest.raises(SystemExit):
        cli.main([command, "--help"])
    usage = capsys.readouterr().out.partition("\n\n")[0]
    section = read(DOCS / "commands.md").partition(f"## `hfusion {command}`")[2].partition("\n#")[0]
    cells = " ".join(re.findall(r"^\| (`-.*?) \| ", section, re.MULTILINE))
    assert set(re.findall(r"`(-[\w-]+)", cells)) == set(re.findall(r"\[(-[\w-]+)", usage)) - {"-h"}
