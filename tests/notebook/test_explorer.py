"""Which lines the explorer links, what it says that they cost, and how a browser shows it."""

import os
import re
import shutil
from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np
import pytest
from xdsl.dialects.builtin import UnknownLoc

import hfusion_xdsl as hx
from hfusion_xdsl import notebook as nb
from hfusion_xdsl.cli import main as cli
from hfusion_xdsl.language import jit, tl
from hfusion_xdsl.notebook.costs import costs_of, total
from support.pages import page

ROOT = Path(__file__).parents[2]
EXAMPLE = ROOT / "examples" / "flip_interleave.mlir"
FLIP = """func.func @main(%x: tensor<256xf32>) -> tensor<256xf32> {
  %r = hfusion.flip %x : tensor<256xf32> flip_axis = 0 -> tensor<256xf32>
  return %r : tensor<256xf32>
}"""


@jit
def normalise(x):
    return x / tl.sum(x, 1)[:, None]


@jit
def softmax(x):
    peak = tl.max(x, 1)  # <script>document.title = "</div>"</script>
    powers = tl.exp(x - peak[:, None])
    return normalise(powers)


@cache
def explored_softmax():
    return nb.explore(softmax.compile(np.ones((4, 200), np.float32)))


def rows(figure, pane):
    """The text of each row of a pane, with the origins that it belongs to."""
    panes = [e for e in page(figure).all("div") if e.attributes.get("class") == f"pane {pane}"]
    found = [(e, e.attributes.get("class", "").split()) for each in panes for e in each.all("div")]
    return [
        (" ".join(e.text.split()), {name for name in classes if re.fullmatch(r"k\d+", name)})
        for e, classes in found
        if "row" in classes
    ]


def source_line(figure, words):
    """The line's text and figures, and the text of the listing's lines that are linked to it."""
    ((text, origins),) = [row for row in rows(figure, "source") if words in row[0]]
    return text, "\n".join(code for code, others in rows(figure, "code") if origins & others)


def test_a_line_is_linked_to_its_own_code_and_no_other():
    _, peak = source_line(explored_softmax(), "tl.max")
    _, code = source_line(explored_softmax(), "tl.exp")
    assert "vmax" in peak and "vexp" not in peak and "vdiv" not in peak
    assert "vexp" in code and "vmax" not in code


def test_a_call_shows_the_cost_of_its_callee():
    callee, code = source_line(explored_softmax(), "tl.sum")
    caller, same = source_line(explored_softmax(), "return normalise")
    assert "vdiv" in code and code in same
    assert callee.partition("None]")[2] == caller.partition("calls: ")[2] != ""


def test_a_fused_line_shares_the_figures_of_the_line_that_it_went_into():
    module = hx.parse(EXAMPLE.read_text())
    figure, counts = nb.explore(module), hx.run(module).statistics
    figures = (
        f"{counts.vector_instructions:,} instructions, 512,000 bytes, "
        f"{counts.cycles.vector:,.0f} vector + {counts.cycles.dma:,.0f} DMA cycles"
    )
    assert source_line(figure, "hfusion.flip")[0].endswith(f"xf32>{figures}")
    assert source_line(figure, "hfusion.interleave")[0].endswith(f"fused into line 4: {figures}")


def test_two_results_of_one_loop_are_both_linked_to_it():
    @jit
    def both(a, b):
        added = a + b
        taken = a - b
        return added, taken

    figure = nb.explore(both.compile(*np.ones((2, 100), np.float32)))
    assert "vadd" in source_line(figure, "a + b")[1] and "vsub" in source_line(figure, "a - b")[1]


def test_data_is_followed_through_the_buffers_of_a_triton_dump():
    folder = ROOT / "tests" / "data" / "kernels" / "flip_tl_i32"
    data = np.load(folder / "data.npz")
    inputs = {key: data[key] for key in data if key.startswith("arg")}
    figure = nb.explore((folder / "kernel.ttadapter.mlir").read_text(), inputs, grid=data["grid"])
    assert "load arg" in source_line(figure, "memref.copy")[1]


@pytest.mark.parametrize(
    ("program", "options"),
    [
        (EXAMPLE.read_text(), {"cores": 3}),
        ((ROOT / "tests" / "execution" / "a5" / "double_buffered.mlir").read_text(), {}),
        (softmax.compile("fp32[4, 200]").traced, {}),
    ],
    ids=["cores", "a5", "kernel"],
)
def test_the_costs_of_the_ops_add_up_to_the_run(program, options):
    report = hx.run(program, **options)
    counts, costs = report.statistics, costs_of(report.module, report.statistics).values()
    busy = [
        sum(getattr(core, unit) for core in counts.cores.values())
        for unit in ("vector", "dma", "scalar")
    ]
    moved = counts.bytes_loaded + counts.bytes_stored
    assert total(costs) == pytest.approx((counts.vector_instructions, moved, *busy))
    assert min(map(min, costs)) >= 0


def test_a_module_with_no_locations_is_its_own_source():
    module = hx.parse(FLIP)
    for op in module.walk():
        op.location = UnknownLoc()
    assert "masked_store" in source_line(nb.explore(module), "hfusion.flip")[1]


def test_code_from_no_line_is_still_counted():
    module = hx.parse(FLIP)
    module.body.block.first_op.body.block.first_op.location = UnknownLoc()
    assert "2,048 bytes" in source_line(nb.explore(module), "from no line above")[0]


def test_a_file_that_the_ir_names_is_not_opened(tmp_path):
    (other := tmp_path / "other.py").write_text("private = 1\n")
    located = FLIP.replace("-> tensor<256xf32>\n", f'-> tensor<256xf32> loc("{other}":1:1)\n')
    figure = nb.explore(located)
    assert "private" not in figure.html() and "load" in source_line(figure, "hfusion.flip")[1]


def test_a_report_is_explored_as_it_ran():
    report = hx.run(FLIP, target=replace(hx.A5, register_bytes=128))
    assert "32xf32" in source_line(nb.explore(report), "hfusion.flip")[1]
    with pytest.raises(hx.CompileError, match="has already run"):
        nb.explore(report, cores=2)
    with pytest.raises(hx.CompileError, match="run at level a5"):
        nb.explore(hx.run(FLIP, level="loops"))


def test_only_the_function_that_ran_is_shown():
    figure = nb.explore(f"{FLIP.replace('main', 'other')}\n{FLIP}", function="other")
    assert "other_vector" in page(figure).text and "main" not in page(figure).text


def test_a_long_program_is_cut_and_says_so():
    figure = nb.explore(FLIP.replace("{\n", "{\n" + "// More.\n" * 600))
    assert "Cut to the first 500 of 604 lines" in page(figure).text


_BROWSERS = ("chromium", "chromium-browser", "google-chrome")
_OFFLINE = "disable-quic disable-background-networking disable-component-update disable-sync"


@pytest.fixture(scope="module")
def browser():
    if not (path := next(filter(None, map(shutil.which, _BROWSERS)), None)):
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)("Chromium is not on PATH")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        flags = [f"--{flag}" for flag in _OFFLINE.split()]
        yield playwright.chromium.launch(executable_path=path, args=flags)


def opened(browser, path, width=1280, **options):
    tab = browser.new_page(viewport={"width": width, "height": 800}, **options)
    tab.goto(path.as_uri())
    return tab


def lit(within):
    """The text of the rows that have a background."""
    return within.locator(".row").evaluate_all(
        "rows => rows.filter(r => getComputedStyle(r).backgroundColor != 'rgba(0, 0, 0, 0)')"
        ".map(r => r.innerText).join('\\n')"
    )


def row(within, pane, words):
    return within.locator(f".{pane} .row", has_text=words).first


def test_the_vector_instructions_are_on_the_first_screen_with_scripts_off(browser, tmp_path):
    from playwright.sync_api import expect

    out = tmp_path / "out.html"
    assert cli.main(["run", str(EXAMPLE), "--report", str(out)]) == 0
    tab = opened(browser, out, java_script_enabled=False, color_scheme="dark")
    shown = [row(tab, "source", "hfusion.flip"), row(tab, "loops", "for j")]
    shown += [row(tab, "code", name) for name in ("vgather", "vintlv", "masked_store")]
    for each in shown:
        expect(each).to_be_in_viewport(ratio=1)
    source, loops, code = (each.bounding_box() for each in shown[:3])
    assert source["x"] + source["width"] <= loops["x"] <= code["x"] - loops["width"]
    assert lit(tab) == ""
    row(tab, "source", "hfusion.interleave").hover()
    assert "vintlv" in lit(tab) and "for j" in lit(tab.locator(".loops"))
    tab.set_viewport_size({"width": 400, "height": 800})
    assert tab.locator(".explorer").evaluate("e => e.scrollWidth") <= 400


def test_pointing_and_focus_light_up_counterparts_in_that_explorer_alone(browser, tmp_path):
    from playwright.sync_api import expect

    html = f"<!DOCTYPE html><meta charset=utf-8><title>Two</title>{explored_softmax().html() * 2}"
    (path := tmp_path / "two.html").write_text(html, encoding="utf-8")
    tab = opened(browser, path)
    first, second = tab.locator(".explorer").all()
    assert tab.title() == "Two" and "<script>" in row(first, "source", "tl.max").inner_text()

    row(first, "source", "tl.max").hover()
    assert "vmax" in lit(first) and "vexp" not in lit(first) and lit(second) == ""
    row(first, "loops", "exp(").hover()
    assert "tl.exp" in lit(first) and "tl.max" not in lit(first)

    tab.mouse.move(0, 0)
    expect(row(first, "code", "vexp")).not_to_be_in_viewport()
    row(first, "source", "tl.max").focus()
    tab.keyboard.press("Tab")
    assert "vexp" in lit(first) and "vmax" not in lit(first) and lit(second) == ""
    expect(row(first, "code", "vexp")).to_be_in_viewport()
    assert second.locator(".code .rows").evaluate("e => e.scrollTop") == 0
