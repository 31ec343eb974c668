"""The cell magic, the display of modules, and ops that are declared in a cell."""

import subprocess
import sys
from pathlib import Path

import nbformat
import numpy as np
import pytest
from IPython.core.error import UsageError
from IPython.core.interactiveshell import InteractiveShell
from traitlets.config import Config
from xdsl.dialects import func
from xdsl.ir import Dialect

import hfusion_xdsl as hx
from hfusion_xdsl.levels import level_of
from hfusion_xdsl.listing import listing
from hfusion_xdsl.text import reader
from support.pages import page

FLIPS = """func.func @main(%x: tensor<4096xf32>) -> tensor<4096xf32> {
  %once = hfusion.flip %x : tensor<4096xf32> flip_axis = 0 -> tensor<4096xf32>
  %twice = hfusion.flip %once : tensor<4096xf32> flip_axis = 0 -> tensor<4096xf32>
  return %twice : tensor<4096xf32>
}"""
ROLLS = """func.func @main(%x: tensor<8xi32>) -> tensor<8xi32> {
  %once = my.roll %x by 1 : tensor<8xi32>
  %twice = my.roll %once by 2 : tensor<8xi32>
  return %twice : tensor<8xi32>
}"""


@pytest.fixture
def shell(tmp_path, monkeypatch):
    monkeypatch.setattr(reader, "_registered", {})
    monkeypatch.setitem(sys.modules, "__main__", sys.modules["__main__"])
    config = Config(HistoryManager={"enabled": False})
    shell = InteractiveShell.instance(config=config, ipython_dir=str(tmp_path))
    shell.display_formatter.active_types = shell.display_formatter.format_types
    shell.run_line_magic("load_ext", "hfusion_xdsl")
    yield shell
    InteractiveShell.clear_instance()


def lesson_cell(word):
    path = Path(__file__).parents[2] / "notebooks" / "4-adding-an-op.ipynb"
    return next(cell.source for cell in nbformat.read(path, 4).cells if word in cell.source)


def test_the_magic_binds_and_shows_a_module(shell):
    module = shell.run_cell_magic("hfusion", "m", FLIPS)
    assert shell.user_ns["m"] is module
    data, _ = shell.display_formatter.format(module)
    assert page(data["text/html"]).text == data["text/plain"] + "\n" == hx.to_mlir(module)
    assert not hasattr(module, "_repr_html_")


def test_a5_code_shows_its_listing_first(shell):
    module = shell.run_cell_magic("hfusion", "--to a5", FLIPS)
    data, _ = shell.display_formatter.format(module)
    first, second = (block.text for block in page(data["text/html"]).all("pre"))
    assert first == data["text/plain"] + "\n" == f"{listing(module)}\n"
    assert "hivm.hir.load" in second


def test_modules_and_views_display_themselves_in_marimo():
    code = f"""
import marimo as mo, hfusion_xdsl as hx
module = hx.parse({FLIPS!r})
from hfusion_xdsl.notebook import show_passes
for shown in module, hx.compile(module), hx.run(module), show_passes(module):
    print(mo.as_html(shown).text, end="\\0")
"""
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, encoding="utf-8")
    assert done.returncode == 0, done.stderr
    module, lowered, report, view = map(page, done.stdout.split("\0")[:-1])
    assert module.text == hx.to_mlir(hx.parse(FLIPS)) and "load x -> buffer" in lowered.text
    assert "bit for bit" in report.text and "Pass by pass" in view.text


def test_the_magic_applies_pipelines(shell):
    assert "flip" not in hx.to_mlir(shell.run_cell_magic("hfusion", "-p canonicalize", FLIPS))
    assert level_of(shell.run_cell_magic("hfusion", "--to loops", FLIPS)) == "loops"
    shell.user_ns["cores"] = "not this"
    line = "m -q -p hfusion-to-loops -p 'loops-to-a5{cores=2}'"
    assert shell.run_cell_magic("hfusion", line, FLIPS) is None
    assert level_of(shell.user_ns["m"]) == "a5"


def test_an_error_is_a_diagnostic_at_the_line_of_the_cell(shell, capsys):
    outcome = shell.run_cell("%%hfusion m\n" + FLIPS.replace("flip %once", "flip %nothing"))
    shown = capsys.readouterr().out
    assert not outcome.success and "m" not in shell.user_ns
    assert shown.startswith("<cell>:4:25: error:") and "Traceback" not in shown


@pytest.mark.parametrize("line", ["--to b", "1x", "a b", "-p", "-p 'open"])
def test_bad_options_get_the_usage(shell, line):
    with pytest.raises(UsageError, match="usage: %%hfusion"):
        shell.run_cell_magic("hfusion", line, FLIPS)


def test_a_long_module_is_cut_and_says_so(shell):
    body = "\n".join(f"%c{n} = arith.constant {n} : i32" for n in range(400))
    module = shell.run_cell_magic("hfusion", "", f"func.func @f() {{\n{body}\nreturn }}")
    assert (
        "Cut to the first 300 of 405 lines"
        in shell.display_formatter.format(module)[0]["text/html"]
    )


def test_a_cell_declares_an_op_and_can_be_run_again(shell):
    cell, x = lesson_cell("class RollOp"), np.arange(8, dtype=np.int32)
    assert len(cell.splitlines()) <= 30
    shell.run_cell("import hfusion_xdsl as hx")
    for source, shift in [(cell, 3), (cell.replace("i[-1] - op", "i[-1] + op"), -3)]:
        shell.run_cell(source).raise_error()
        report = hx.run(ROLLS, [x])
        assert report.matches and (report.outputs["result0"] == np.roll(x, shift)).all()


def test_a_pattern_in_a_variable_joins_the_magics_pipeline(shell):
    for source in ("import hfusion_xdsl as hx", *map(lesson_cell, ["class Roll", "class Merge"])):
        shell.run_cell(source).raise_error()
    text = hx.to_mlir(shell.run_cell_magic("hfusion", "-p MergeRolls -p dce", ROLLS))
    assert text.count("my.roll") == 1 and "by 3" in text


def test_a_dialect_needs_a_free_name_that_its_ops_share():
    with pytest.raises(hx.CompileError, match="'linalg' is installed"):
        hx.register_dialect(Dialect("linalg"))
    with pytest.raises(hx.CompileError, match=r"'func\.call' must start with 'mine\.'"):
        hx.register_dialect(Dialect("mine", [func.CallOp]))


def test_the_views_need_no_ipython():
    code = "import sys, hfusion_xdsl.notebook.page; sys.exit('IPython' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
