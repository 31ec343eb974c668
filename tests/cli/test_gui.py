"""`hfusion gui`, driven without a terminal."""

import asyncio
import os
import shlex
import sys
from pathlib import Path

import pytest

import hfusion_xdsl as hx
from hfusion_xdsl.cli import gui
from hfusion_xdsl.cli.main import main, opt_main

# A dump from Triton-Ascend, which xDSL's own parser cannot read.
DUMP = Path(__file__).parents[2] / "examples" / "triton" / "kernel.ttadapter"
SERIAL = """func.func @main(%x: memref<8xf32>) {
  affine.for %i = 1 to 8 {
    %a = affine.load %x[%i - 1] : memref<8xf32>
    %b = arith.mulf %a, %a : f32
    affine.store %b, %x[%i] : memref<8xf32>
  }
  return
}"""


@pytest.fixture
def drive(monkeypatch):
    """Run the command with a script in place of a person at a terminal."""
    if os.environ.get("CI") != "true":
        pytest.importorskip("textual", reason="needs the gui extra: pip install '.[gui]'")
    from hfusion_xdsl.cli.gui_app import App

    def drive(script, *arguments):
        async def session(app):
            async with app.run_test(size=(80, 40)) as pilot:
                await pilot.pause()
                await script(app, pilot)

        monkeypatch.setattr(App, "run", lambda app: asyncio.run(session(app)))
        monkeypatch.setattr(sys.stdin, "isatty", lambda: True)
        monkeypatch.setenv("HFUSION_TRACEBACK", "1")
        assert main(["gui", *arguments]) == 0

    return drive


def offered(node):
    return {str(child.label): child for child in node.children}


def test_a_vendors_file_goes_through_both_pipelines(drive, tmp_path):
    async def script(app, pilot):
        assert app.output_text_area.text == hx.to_mlir(hx.compile(DUMP.read_text(), "loops"))
        passes = offered(app.passes_tree.root)
        assert list(passes).index("loops-to-a5") < list(passes).index("canonicalize")
        passes["cse"].expand()
        await pilot.pause()
        assert "loops-to-a5" in offered(passes["cse"])

        app.passes_tree.select_node(passes["loops-to-a5"])
        await pilot.pause()
        assert "cores=1" in app.screen.argument_text_area.text
        await pilot.click("#enter_button")
        await pilot.pause()
        assert "ave.hir.vintlv" in app.output_text_area.text

        _, *query = shlex.split(app.get_query_string())
        assert opt_main([*query, "-o", str(tmp_path / "out")]) == 0
        assert (tmp_path / "out").read_text() == app.output_text_area.text

    drive(script, str(DUMP), "-p", "hfusion-to-loops")


def test_the_output_follows_the_input(drive):
    async def script(app, pilot):
        async def output_for(source):
            app.input_text_area.load_text(source)
            await pilot.pause()
            return app.output_text_area.text

        example = app.input_text_area.text
        assert "ave.hir" in app.output_text_area.text
        wrong = await output_for(example.replace("flip_axis = 1", "flip_axis = 2"))
        assert wrong.startswith("<input>:2:3: error: 'hfusion.flip' op flip_axis 2")
        assert not app.passes_tree.root.children
        assert await output_for("") == "No input"
        slow = await output_for(SERIAL)
        assert slow.startswith("// <input>:") and "remark: " in slow and hx.parse(slow)

    drive(script, "-p", "hfusion-to-loops,loops-to-a5")


def test_condense_keeps_the_passes_that_change_something(drive):
    async def script(app, pilot):
        app.all_passes = tuple(p for p in app.all_passes if p[0] in ("hfusion-to-loops", "dce"))
        await pilot.click("#condense_button")
        await pilot.pause()
        assert list(offered(app.passes_tree.root)) == ["hfusion-to-loops"]

    drive(script)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["no-such.mlir"], "cannot read 'no-such.mlir'"),
        (["-p", "no-such-pass"], "invalid pipeline"),
        (["-"], "needs a file"),
        ([], "needs a terminal"),
    ],
)
def test_a_mistake_is_reported_before_anything_opens(drive, capsys, arguments, message):
    assert main(["gui", *arguments]) == 1
    assert message in capsys.readouterr().err


def test_without_the_extra_it_says_what_to_install(monkeypatch, capsys):
    monkeypatch.setattr(gui, "find_spec", lambda name: None)
    assert main(["gui"]) == 1
    assert "pip install 'hfusion-xdsl[gui]'" in capsys.readouterr().err
