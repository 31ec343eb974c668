"""Runs the `// RUN:` lines of every file under filecheck/, in this process.

A line is a pipe of `hfusion-opt`, `xdsl-opt` and `filecheck`. As in lit, `%s` is the file and `%S`
its folder, `not` before a command expects it to fail, and `2>&1` after it pipes its
errors too.
"""

import io
import shlex
import sys
from contextlib import redirect_stderr, redirect_stdout
from itertools import groupby
from pathlib import Path

import pytest
from filecheck.matcher import Matcher
from filecheck.options import parse_argv_options
from xdsl.xdsl_opt_main import xDSLOptMain

from hfusion_xdsl.cli.main import opt_main

ROOT = Path(__file__).with_name("filecheck")
COMMANDS = {
    "hfusion-opt": opt_main,
    "xdsl-opt": lambda arguments: xDSLOptMain(args=arguments).run(),
    "filecheck": lambda arguments: Matcher.from_opts(
        parse_argv_options(["filecheck", *arguments])
    ).run(),
}


def run_lines():
    for path in sorted(ROOT.rglob("*.mlir")):
        text = path.read_text(encoding="utf-8")
        lines = [line[7:] for line in text.splitlines() if line.startswith("// RUN:")]
        for number, line in enumerate(lines or [""]):
            yield pytest.param(path, line, id=f"{path.relative_to(ROOT)}:{number}")


@pytest.mark.parametrize(("path", "line"), list(run_lines()))
def test_filecheck(path, line, monkeypatch):
    words = [
        word.replace("%s", str(path)).replace("%S", str(path.parent)) for word in shlex.split(line)
    ]
    assert words, "the file has no RUN line"
    piped = ""
    for command in (list(group) for bar, group in groupby(words, "|".__eq__) if not bar):
        fails, merged = command[0] == "not", command[-1] == "2>&1"
        name, *arguments = command[fails : len(command) - merged]
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(piped.encode()), "utf-8"))
        output = io.StringIO()
        errors = output if merged else io.StringIO()
        with redirect_stdout(output), redirect_stderr(errors):
            status = COMMANDS[name](arguments)
        if bool(status) != fails:
            report = f"{name} exits with {status}\n{errors.getvalue()}{output.getvalue()}"
            pytest.fail(f"{report}\nIts input:\n{piped}", pytrace=False)
        piped = output.getvalue()
