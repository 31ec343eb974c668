"""Runs the manual's examples. `python tests/support/manual.py [PAGE...]` refreshes what they show.

A page runs in a scratch folder that has a copy of examples/. The words of a fence say what is done:

    sh              Is run by bash, after the page's earlier `sh` blocks.
    python          Is run after the page's earlier `python` blocks, as one script.
    sh fails        Must end with an error.
    sh needs=torch  Is passed over where that module is not installed.
    ... file=NAME   Is saved as that file. If the project has the file, the block must show it.
    ... output      Must show what the block before it prints, errors included.

Any other block is only text. In what a block shows, a line of `...` stands for any lines, and `...`
within a line for any characters.
"""

import os
import re
import shutil
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from difflib import SequenceMatcher
from importlib.util import find_spec
from itertools import groupby, pairwise
from pathlib import Path

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
FENCE = re.compile(r"^```([^`\n]*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)
# Installing, and running the tests, are what brought us here.
_SET_UP = "pip() { :; }; pytest() { :; }; set -euo pipefail\n"
_END = "\x1e"  # Printed after each block.


@dataclass(frozen=True)
class Block:
    words: tuple[str, ...]
    text: str
    line: int
    span: tuple[int, int]

    def option(self, name):
        return dict(word.split("=") for word in self.words if "=" in word).get(name)

    def runs_as(self, language):
        needs = self.option("needs")
        can_run = not needs or find_spec(needs) or os.environ.get("CI") == "true"
        is_code = not self.option("file") and "output" not in self.words
        return self.words[:1] == (language,) and is_code and can_run


def blocks_of(text):
    return [
        Block(tuple(found[1].split()), found[2], text.count("\n", 0, found.start(2)), found.span(2))
        for found in FENCE.finditer(text)
    ]


def _python_script(blocks):
    """Each block is at its own line number, so that a traceback points into the page."""
    script = ""
    for block in blocks:
        script += "\n" * (block.line - script.count("\n")) + block.text + f"print(end={_END!r})\n"
    return script


def _shell_script(blocks):
    script = _SET_UP
    for block in blocks:
        if name := block.option("file"):
            script += f"cat > {name} <<'END OF FILE'\n{block.text}END OF FILE\n"
        elif "fails" in block.words:
            script += f"if {{ {block.text}}}; then echo 'This should have failed.'; exit 1; fi\n"
        else:
            script += block.text
        script += f"printf {_END}\n"
    return script


def real_outputs(text, environment):
    """Runs a page. Gives what each block that shows something should show."""
    blocks = blocks_of(text)
    files = {block: ROOT / name for block in blocks if (name := block.option("file"))}
    real = {block: path.read_text("utf-8") for block, path in files.items() if path.exists()}
    in_shell = [block for block in blocks if block.runs_as("sh") or block in files.keys() - real]
    in_python = [block for block in blocks if block.runs_as("python")]
    printed = {}
    with tempfile.TemporaryDirectory() as folder:
        shutil.copytree(ROOT / "examples", f"{folder}/examples")
        for command, name, script, run in (
            ("bash", "example.sh", _shell_script(in_shell), in_shell),
            ("run-script", "example.py", _python_script(in_python), in_python),
        ):
            if not run:
                continue
            Path(folder, name).write_text(script, encoding="utf-8")
            done = subprocess.run(
                [command, name],
                cwd=folder,
                env=environment,
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                encoding="utf-8",
            )
            parts = done.stdout.replace(f"{os.path.realpath(folder)}/", "").split(_END)
            assert done.returncode == 0, f"line {run[len(parts) - 1].line} fails:\n{parts[-1]}"
            printed |= zip(run, parts)
    for code, block in pairwise(blocks):
        if "output" in block.words:
            assert code in printed or code.option("needs"), f"line {block.line} follows no code"
            if code in printed:
                real[block] = printed[code]
    return real


def _lines(text):
    return [line.rstrip() for line in text.rstrip().splitlines()]


def _is_gap(line):
    return line.strip() == "..."


def shows(shown, real):
    pattern = "".join(
        r"(?:.*\n)*?" if _is_gap(line) else ".*".join(map(re.escape, line.split("..."))) + "\n"
        for line in _lines(shown)
    )
    return re.fullmatch(pattern, "".join(f"{line}\n" for line in _lines(real))) is not None


def refreshed(shown, real):
    """`real`, cut where `shown` is: each piece runs between the lines most like its old ends."""
    if shows(shown, real):
        return shown
    lines, result, end = _lines(real), [], 0

    def most_like(line, first, expected):
        def likeness(at):
            ratio = SequenceMatcher(None, line, lines[at]).ratio()
            return shows(line, lines[at]), ratio, -abs(at - expected)

        return max(range(first, len(lines)), key=likeness, default=len(lines))

    pieces = [list(piece) for _, piece in groupby(_lines(shown), _is_gap)] or [[""]]
    for piece in pieces:
        if _is_gap(piece[0]):
            result += piece
            continue
        start = 0 if piece is pieces[0] else most_like(piece[0], end, end)
        last = most_like(piece[-1], start, start + len(piece) - 1)
        end = len(lines) if piece is pieces[-1] else last + 1
        result += [next((old for old in piece if shows(old, new)), new) for new in lines[start:end]]
    return "".join(f"{line}\n" for line in result)


def refresh(page, environment):
    text = old = page.read_text(encoding="utf-8")
    outputs = real_outputs(text, environment)
    for block in sorted(outputs, key=lambda block: -block.line):
        start, end = block.span
        text = text[:start] + refreshed(block.text, outputs[block]) + text[end:]
    if text != old:
        page.write_text(text, encoding="utf-8")
        print(f"{page.name} has changed: check that its prose still holds")


if __name__ == "__main__":
    from fork_server import serving

    with serving() as served:
        for each in map(Path, sys.argv[1:] or PAGES):
            refresh(each, served)
