"""`hfusion python`. It changes its process, so each case has one of its own."""

import os
import re
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import pytest

from hfusion_xdsl.cli.main import main

ROOT = Path(__file__).parents[2]
COMMAND = [sys.executable, "-c", "from hfusion_xdsl.cli.main import main; exit(main())", "python"]
PROGRAM = """
import sys, numpy, triton, triton.language as tl

@triton.jit
def fill(out, n):
    if n > 0:
        tl.store(out + n, 1)

print(__name__, sys.argv, "torch" in sys.modules)
for n in (2, 3, int(sys.argv[-1])):
    fill[(1,)](numpy.zeros(4, "i4"), n)
sys.exit(7)
"""

needs_torch = pytest.mark.skipif(
    find_spec("torch") is None and os.environ.get("CI") != "true", reason="needs torch"
)


def python(*arguments, cwd, stderr=subprocess.PIPE):
    unset = ("PYTEST", "HFUSION", "PYTHONUNBUFFERED")
    environment = {k: v for k, v in os.environ.items() if not k.startswith(unset)}
    command = [*COMMAND, *map(str, arguments)]
    return subprocess.run(
        command, cwd=cwd, env=environment, stdout=subprocess.PIPE, stderr=stderr, text=True
    )


def test_a_script_keeps_its_arguments_and_its_status(tmp_path):
    (tmp_path / "s.py").write_text(PROGRAM)
    done = python("--report", "out.html", "--show", "n@0", "s.py", "--level", "0", cwd=tmp_path)
    assert re.search(r"fill: n in program \(0, 0, 0\), line \d, rank 0 int32:\n2\n", done.stderr)
    assert (done.returncode, done.stdout) == (7, "__main__ ['s.py', '--level', '0'] False\n")
    line = r"hfusion: fill \(s.py:4\): 3 launches, \d+ modelled cycles, \w+-bound, no warnings"
    assert re.fullmatch(line, done.stderr.splitlines()[-1])
    assert "tl.store(out + n, 1)" in re.sub("<.*?>", "", (tmp_path / "out.html").read_text())


@pytest.mark.parametrize(("last", "follows"), [("0", "hfusion: fill"), ("4", "Traceback")])
def test_in_one_pipe_the_scripts_output_comes_first(tmp_path, last, follows):
    done = python("--level=tensor", "-c", PROGRAM, last, cwd=tmp_path, stderr=subprocess.STDOUT)
    first, second, *_ = done.stdout.splitlines()
    assert first.startswith("__main__") and second.startswith(follows)


def test_a_long_launch_shows_progress_on_a_terminal(tmp_path):
    on_a_terminal = """
import sys, threading
from hfusion_xdsl.checking import progress, runner

def slow_launch(*arguments, launch=runner.launch):
    shown.clear()
    assert shown.wait(60)
    return launch(*arguments)

def write(text, write=sys.stderr.write):
    if "running" in text:
        shown.set()
    return write(text)

shown, runner.launch, progress.DELAY_SECONDS = threading.Event(), slow_launch, 0.004
sys.stderr.isatty, sys.stderr.write = lambda: True, write
"""
    done = python("-c", on_a_terminal + PROGRAM, "0", cwd=tmp_path)
    assert done.returncode == 7, done.stderr
    assert "running tensor: " in done.stderr and "running a5: " in done.stderr


def test_a_fault_shows_the_users_lines_alone(tmp_path):
    done = python("--level=tensor", "-c", PROGRAM, "4", cwd=tmp_path)
    assert done.returncode == 1 and "hfusion_xdsl" not in done.stderr
    assert 'File "<command>", line 11' in done.stderr
    assert "<command>:7:9: error: write out of bounds: element 4 of out" in done.stderr
    assert "2 launches, no cycles" in done.stderr


@pytest.mark.parametrize(
    ("flags", "status", "times"),
    [(["-Werror::hfusion_xdsl.language.KernelWarning"], 1, 1), (["-W", "ignore"], 7, 0)],
)
def test_filters_of_warnings(tmp_path, flags, status, times):
    configs = "[triton.Config({'far': 9}), triton.Config({'far': 0})]"
    program = PROGRAM.replace("@triton", f"@triton.autotune({configs}, [])\n@triton")
    program = program.replace("(out, n)", "(out, n, far)").replace("out + n", "out + n + far")
    done = python(*flags, "--level=tensor", "-c", program, "0", cwd=tmp_path)
    assert (done.returncode, done.stderr.count("KernelWarning: autotune")) == (status, times)
    assert ("<command>:8:9" if times else ", 1 warning\n") in done.stderr


@needs_torch
def test_torch_under_pytest_in_a_worker(tmp_path):
    (tmp_path / "small.toml").write_text("vector_cores = 4")
    suite = ROOT / "tests/data/npu_suite/npu_checks.py"
    options = ["--target", "small.toml", "--level", "tensor", "--report", "pages", "--show", "i"]
    flags = ["-n1", "-c", os.devnull, "--rootdir=.", "-p", "no:cacheprovider"]
    done = python(*options, "-m", "pytest", *flags, suite, cwd=tmp_path)
    assert done.returncode == 0, done.stdout + done.stderr
    assert "hfusion: copy (npu_checks.py:11): 5 launches" in done.stderr
    assert "hfusion: copy: i in program (0, 0, 0), line 13" in done.stderr
    assert {page.name for page in (tmp_path / "pages").iterdir()} == {"copy.html", "number.html"}


@pytest.mark.parametrize("arguments", [[], ["-m"], ["--level", "a6", "s.py"], ["-X", "s.py"]])
def test_usage_errors(arguments, capsys):
    with pytest.raises(SystemExit, match="2"):
        main(["python", *arguments])
    assert "error: " in capsys.readouterr().err


def test_a_missing_script(capsys):
    assert main(["python", "missing.py"]) == 2
    assert "cannot read 'missing.py'" in capsys.readouterr().err
