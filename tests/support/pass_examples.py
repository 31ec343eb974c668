"""Puts an example of each pass into docs/passes.md: `python tests/support/pass_examples.py`.

Each RUN line under tests/filecheck/examples/ is the example of the last pass that it runs.
"""

import re
import shlex
from difflib import SequenceMatcher
from pathlib import Path
from textwrap import dedent

import hfusion_xdsl as hx
from hfusion_xdsl import driver
from hfusion_xdsl.listing import listing

ROOT = Path(__file__).parents[2]
PAGE = ROOT / "docs" / "passes.md"
_MARKED = re.compile(r"(<!-- example: ([\w-]+) -->\n).*?(<!-- end -->)", re.DOTALL)


def cases():
    """By the name of a pass: its test's file, and the passes that the test runs."""
    found = {}
    for path in sorted((ROOT / "tests" / "filecheck" / "examples").glob("*.mlir")):
        for line in path.read_text(encoding="utf-8").splitlines():
            if line.startswith("// RUN:"):
                words = shlex.split(line)
                pipeline = words[words.index("-p") + 1].replace("%S", path.parent.as_posix())
                passes = list(driver.passes_of(pipeline))
                found[passes[-1].name] = path, passes
    return found


def _lines(module, as_listing):
    if as_listing:
        return str(listing(module)).splitlines()
    lines = hx.to_mlir(module).splitlines()
    return (
        lines if module.attributes or not module.ops else dedent("\n".join(lines[1:-1])).split("\n")
    )


def _difference(before, after):
    """All of both texts, but for the middle of a long stretch that stays."""
    matcher = SequenceMatcher(None, before, after, autojunk=False)
    for kind, start, end, new_start, new_end in matcher.get_opcodes():
        old = before[start:end]
        if kind == "equal":
            kept = old if len(old) <= 5 else [old[0], "  ...", old[-1]]
            yield from (f" {line}".rstrip() for line in kept)
        else:
            yield from (f"-{line}" for line in old)
            yield from (f"+{line}" for line in after[new_start:new_end])


def _example(path, passes):
    # Loops and A5 code are far shorter as a listing, which folds their views and constants.
    as_listing = passes[-1].name.startswith("a5-")
    before = hx.apply(hx.parse(path.read_text(encoding="utf-8"), path.name), passes[:-1])
    shown = _lines(before, as_listing)
    try:
        after = hx.apply(before, passes[-1])
    except hx.CompileError as error:
        return ["```text", *shown, "", str(error).splitlines()[0], "```"]
    return ["```diff", *_difference(shown, _lines(after, as_listing)), "```"]


def page():
    found = cases()

    def filled(marked):
        return marked[1] + "\n".join([*_example(*found[marked[2]]), marked[3]])

    return _MARKED.sub(filled, PAGE.read_text(encoding="utf-8"))


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
