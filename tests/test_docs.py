"""The manual's examples run and print what it shows, its links work, and it names all that is public.

support/manual.py says how to fence an example, and refreshes the output that is shown.
"""

import re
from importlib import import_module

import pytest

from hfusion_passes.universe import UNIVERSE
from hfusion_xdsl.cli import main as cli
from support import manual, pass_examples
from support.manual import FENCE, PAGES

DOCS = manual.ROOT / "docs"
PUBLIC = {
    "hfusion_xdsl": "python.md",
    "hfusion_xdsl.text": "text.md",
    "hfusion_xdsl.target": "targets.md",
    "hfusion_xdsl.rules": "extending.md",
    "hfusion_passes.patterns": "patterns.md",
    "hfusion_xdsl.listing": "machine.md",
    "hfusion_xdsl.notebook": "notebooks.md",
    "hfusion_xdsl.language": "language.md triton.md",
    "hfusion_xdsl.language.al": "language.md library.md",
    "hfusion_xdsl.language.bl": "language.md",
    "hfusion_xdsl.language.tl": "language.md library.md",
}


def read(path):
    return path.read_text(encoding="utf-8")


def names_in_code(page):
    """The words of a page that stand in backticks, outside its examples."""
    spans = re.findall(r"`([^`]+)`", FENCE.sub("", read(page)))
    return {word for span in spans for word in re.findall(r"[\w-]+", span)}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_examples_run_and_print_what_is_shown(page, served):
    for block, real in manual.real_outputs(read(page), served).items():
        advice = f"{page.name}:{block.line}: run python tests/support/manual.py"
        assert manual.shows(block.text, real), f"{advice}\nIt should show:\n{real}"


@pytest.mark.parametrize(
    ("shown", "refreshed"),
    [
        ("", "start\nload 10\nadd\nstore 20\nend\n"),
        ("start\nend\n", "start\nload 10\nadd\nstore 20\nend\n"),
        ("...\nload 16\nstore 26\n...\n", "...\nload 10\nadd\nstore 20\n...\n"),
        ("start\n  ...\nstore ...\nstop\n", "start\n  ...\nstore ...\nend\n"),
    ],
)
def test_stale_output_is_noticed_and_refreshed(shown, refreshed):
    real = "start\nload 10\nadd\nstore 20\nend\n"
    assert not manual.shows(shown, real)
    assert manual.refreshed(shown, real) == refreshed
    assert manual.shows(refreshed, real)


@pytest.mark.parametrize(
    "block", ["sh\nhfusion run missing.mlir", "sh fails\ntrue", "python\nassert False"]
)
def test_a_broken_example_is_noticed(block, served):
    with pytest.raises(AssertionError, match="line 1 fails"):
        manual.real_outputs(f"```{block}\n```\n", served)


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


def test_each_pass_has_a_current_example():
    page = read(pass_examples.PAGE)
    assert page == pass_examples.page(), "run: python tests/support/pass_examples.py"
    missing = {name for name in UNIVERSE.all_passes if f"<!-- example: {name} -->" not in page}
    assert missing == {"hfusion-to-loops", "loops-to-a5"} <= names_in_code(pass_examples.PAGE)


@pytest.mark.parametrize("command", ["compile", "run"])
def test_the_documented_options_are_the_real_ones(command, capsys):
    with pytest.raises(SystemExit):
        cli.main([command, "--help"])
    usage = capsys.readouterr().out.partition("\n\n")[0]
    section = read(DOCS / "commands.md").partition(f"## `hfusion {command}`")[2].partition("\n#")[0]
    cells = " ".join(re.findall(r"^\| (`-.*?) \| ", section, re.MULTILINE))
    assert set(re.findall(r"`(-[\w-]+)", cells)) == set(re.findall(r"\[(-[\w-]+)", usage)) - {"-h"}
