"""What the views of passes, subviews, registers, pipes and UB show."""

from dataclasses import dataclass, replace
from functools import cache

import numpy as np
import pytest
from xdsl.passes import ModulePass

import hfusion_xdsl as hx
from hfusion_xdsl import notebook as nb
from hfusion_xdsl.cli import main as cli
from hfusion_xdsl.execution.a5 import Trace
from hfusion_xdsl.html.highlight import pieces
from hfusion_xdsl.html.markup import GREEN, RED
from hfusion_xdsl.language import bl, jit, tl
from hfusion_xdsl.listing import listing
from support.pages import page


def flip(shape="150", name="main", attributes=""):
    of = f"tensor<{shape}xf32>"
    return f"""func.func @{name}(%x: {of}) -> {of} {attributes} {{
      %r = hfusion.flip %x : {of} flip_axis = -1 -> {of}
      return %r : {of}
    }}"""


@cache
def tiled():
    return hx.run(flip("200x640"), trace=True)


def painted(figure, colour):
    """The places of the cells in a colour."""
    rows = page(figure).all("tr")[1:]
    return {
        (r, c)
        for r, row in enumerate(rows)
        for c, cell in enumerate(row.all("td"))
        if "background-color:rgba({},{},{}".format(*colour) in cell.attributes.get("style", "")
    }


def marks(figure, sign):
    rows = page(figure).rows()[1:]
    return [(r, c) for r, row in enumerate(rows) for c, cell in enumerate(row[1:]) if cell == sign]


def boxes(figure, word):
    """The geometry, in per cent, of each box whose tooltip has a word."""
    found = [e for e in page(figure).all("div") if word in e.attributes.get("title", "")]
    styles = [dict(part.split(":") for part in e.attributes["style"].split(";")) for e in found]
    return [{k: float(v[:-1]) for k, v in style.items() if v.endswith("%")} for style in styles]


@pytest.mark.parametrize(
    "line",
    [
        '%r = "my.op"(%x) {a = "<b>", n = 1.5} : (tensor<4x?xf32>) -> i1 // note',
        '%c = arith.constant dense<"0x00…',
        "^bb0(%a: memref<4xf32, affine_map<(d0) -> (d0)>>):",
    ],
)
def test_highlighting_keeps_every_character(line):
    assert "".join(text for _, text in pieces(line)) == line


def test_highlighting_tells_ops_values_and_types():
    found = list(pieces("%r = hfusion.flip %x : tensor<4xf32> flip_axis = 0"))
    by_class = {name: "".join(t for c, t in found if c == name) for name in ("op", "value", "type")}
    assert by_class == {"op": "hfusion.flip", "value": "%r%x", "type": "tensor<4xf32>"}


def test_passes_show_what_each_changed():
    module = hx.parse(flip())
    before = hx.to_mlir(module)
    shown = page(nb.show_passes(module))
    lines = [line.text for line in shown.all("div") if not line.all("div")]
    assert any(line.startswith("-") and "hfusion.flip" in line for line in lines)
    assert any(line.startswith("+") and "ave.hir." in line for line in lines)
    assert "no change: check-buffer-views" in shown.text
    assert hx.to_mlir(module) == before


def test_passes_leave_a5_code_alone():
    shown = page(nb.show_passes(tiled().module, "hfusion-to-loops,loops-to-a5"))
    assert "no change: hfusion-to-loops, loops-to-a5" in shown.text


def test_a_failing_pass_ends_the_view():
    @dataclass(frozen=True)
    class Refuse(ModulePass):
        name = "refuse"

        def apply(self, ctx, op):
            raise hx.CompileError("not <today>", op.body.block.first_op)

    text = page(nb.show_passes(flip(), ["cse", Refuse(), "dce"])).text
    assert "refuse failed" in text and "1:1: error: not <today>" in text and "dce" not in text


def test_a_pipeline_that_leaves_something_unlowered_ends_the_view():
    text = page(nb.show_passes(flip(), "loops-to-a5")).text
    assert " failed" in text and "error:" in text


def test_a_legal_subview():
    figure = nb.show_subview("memref<4x16xf32>", [1, 8], [2, 3])
    assert painted(figure, GREEN) == {(r, c) for r in (1, 2) for c in (8, 9, 10)}
    assert "starts at byte 96" in page(figure).text
    cells = page(figure).all("td")
    starts = [n for n, cell in enumerate(cells) if "border-left" in cell.attributes["style"]]
    assert starts == list(range(0, 64, 8))


def test_a_misaligned_subview_shows_the_nearest_starts():
    figure = nb.show_subview("memref<4x16xf32>", [1, 4], [1, 2])
    assert painted(figure, RED) == {(1, 4), (1, 5)}
    assert marks(figure, "●") == [(1, 4)] and marks(figure, "○") == [(1, 0), (1, 8)]


@pytest.mark.parametrize(
    ("rule", "offsets", "sizes", "strides"),
    [
        (1, [-1, 0], [2, 8], None),
        (1, [0, 0], [0, -8], None),
        (1, [0, 0], [2, 8], [0, -1]),
        (2, [0, 0], [10**9, 10**9], None),
        (3, [3, 0], [2, 8], None),
        (4, [0, 0], [2, 4], [1, 2]),
        (5, [0], [2, 8], None),
        (6, [0, 1], [1, 8], None),
        (7, [0, 0], [2, 8], None),
    ],
)
def test_a_subview_names_the_rule_that_it_breaks(rule, offsets, sizes, strides):
    figure = nb.show_subview("memref<4x12xf32>", offsets, sizes, strides)
    assert f"breaks rule {rule}" in page(figure).text and len(figure.html()) < 100_000


def test_a_large_subview_is_cut_and_says_so():
    figure = nb.show_subview("memref<8x100x1024xf16>", [1, 50, 512], [2, 30, 200])
    assert "Cut down" in page(figure).text and len(marks(figure, "●")) == 1


@pytest.mark.parametrize("source", ["f32", "memref<?xf32>", "memref<", "tensor<4xf32>"])
def test_a_subview_needs_a_static_memref(source):
    with pytest.raises(hx.CompileError, match="expected a static type"):
        nb.show_subview(source, [0], [1])


def test_subviews_take_runtime_offsets_from_a_run():
    @jit
    def window(x, column):
        return bl.to_buffer(x).subview([0, column], [1, 2], [1, 1]).to_tensor()

    x = np.zeros((2, 16), np.float32)
    assert painted(nb.show_subviews(window.compile(x, 8)), GREEN) == {(0, 8), (0, 9)}
    assert painted(nb.show_subviews(window.compile(x, 3)), RED) == {(0, 3), (0, 4)}
    for_target = nb.show_subviews(window.compile(x, 8), target=replace(hx.A5, ub_bytes=65536))
    assert painted(for_target, GREEN) == {(0, 8), (0, 9)}


def test_subviews_of_text_that_does_not_verify():
    text = """func.func @main() {
      %b = buffer.alloc : memref<16xf32>
      %v = buffer.subview %b[1] [2] [1] : memref<16xf32> to memref<2xf32, strided<[1], offset: 1>>
      return
    }"""
    assert painted(nb.show_subviews(text), RED) == {(0, 1), (0, 2)}


def test_registers_show_what_is_stored_and_the_mask_of_the_tail():
    x = np.arange(150, dtype=np.float32)
    figure = nb.show_registers(flip(), [x], iterations=range(3), lanes=range(64))
    stores = [row[1:] for row in page(figure).rows() if row[0].startswith("masked_store")]
    lanes = [lane for row in stores for lane in row]
    assert lanes == [str(149 - n) for n in range(150)] + ["·"] * 42


def test_registers_default_to_the_first_and_last_iterations():
    text = page(nb.show_registers(flip())).text
    assert "iteration 0 of 3" in text and "iteration 2 of 3" in text and "iteration 1" not in text
    assert "Cut down" in text


def test_registers_say_when_the_trace_is_cut_or_has_no_such_call():
    report = hx.run(flip(), trace=Trace(max_snapshots=6))
    assert "The trace is cut" in page(nb.show_registers(report)).text
    with pytest.raises(hx.CompileError, match="there is no call 1: the trace has 1 call"):
        nb.show_registers(report, call=1)


def test_the_timeline_has_a_bar_for_each_transfer():
    report = tiled()
    loads = [each for each in report.trace.timeline if each.op.name == "hivm.hir.load"]
    bars, end = boxes(nb.show_timeline(report), "hivm.hir.load"), report.statistics.cycles.total
    assert len(bars) == report.statistics.dma_loads > 1
    assert [bar["left"] for bar in bars] == pytest.approx(
        [100 * each.start / end for each in loads], abs=0.01
    )


def test_the_map_puts_each_load_at_its_address():
    timeline = tiled().trace.timeline
    peak = max(span.stop for each in timeline for span in each.reads + each.writes)
    loads = [each.writes[0] for each in timeline if each.op.name == "hivm.hir.load"]
    drawn = [(box["top"], box["height"]) for box in boxes(nb.show_ub(tiled()), "hivm.hir.load")]
    expected = [(100 * span.start / peak, 100 * len(span) / peak) for span in loads]
    np.testing.assert_allclose(drawn, expected, atol=0.01)


@pytest.mark.parametrize("show", [nb.show_timeline, nb.show_ub])
def test_a_long_run_is_cut_and_says_so(show):
    code = hx.apply(flip("100x128"), "hfusion-to-loops,loops-to-a5{ub_bytes=4096}")
    assert "Cut to the first" in page(show(code)).text


@pytest.mark.parametrize("show", [nb.show_timeline, nb.show_ub, nb.show_registers])
def test_views_of_a_run_need_a_trace_but_no_work(show):
    with pytest.raises(hx.CompileError, match="trace=True"):
        show(hx.run(flip(), level="tensor"))
    assert not page(show(flip("0"))).all("table")


def test_registers_have_the_names_of_the_listing():
    lines = [line.partition("  #")[0].strip() for line in str(listing(tiled().module)).splitlines()]
    labels = [row[0] for row in page(nb.show_registers(tiled())).rows() if row[0].startswith("v")]
    assert labels and set(labels) <= set(lines)


@pytest.mark.parametrize(
    ("show", "sign"),
    [
        (nb.show_ub, "of 65,536 bytes"),
        (nb.show_registers, "iteration 0 of 5"),
        (nb.show_passes, "vector<32xf32>"),
        (nb.explore, "32xf32"),
    ],
)
def test_a_view_is_of_the_target_that_it_is_given(show, sign):
    small = replace(hx.A5, register_bytes=128, ub_bytes=65536)
    assert sign in page(show(flip(), target=small)).text and sign not in page(show(flip())).text


def test_a_report_has_its_target():
    small = replace(hx.A5, ub_bytes=65536)
    report = hx.run(flip(), target=small, trace=True)
    assert report.target == small and tiled().target == hx.A5
    assert "of 65,536 bytes" in page(nb.show_ub(report)).text
    with pytest.raises(hx.CompileError, match="has already run"):
        nb.show_ub(report, target=hx.A5)


def test_a_kernel_needs_arguments_before_it_has_views():
    @jit
    def negate(x):
        return tl.zeros(x.shape, x.dtype) - x  # <b>

    with pytest.raises(hx.CompileError, match=r"kernel\.compile"):
        nb.show_passes(negate)
    assert "- x  # <b>" in page(negate).text
    compiled = page(negate.compile("fp32[4]")).text
    assert "func.func @negate" in compiled and "loc(" not in compiled


def test_a_report_displays_what_it_prints():
    shown = page(tiled())
    assert all(" ".join(row) in " ".join(str(tiled()).split()) for row in shown.rows())
    assert "matches level tensor bit for bit" in shown.text and len(shown.rows()) == 5


def test_the_page_of_a_run_has_every_view_and_escapes_the_users_text(tmp_path):
    markup = "<script>&'"
    source, out = tmp_path / "<i>.mlir", tmp_path / "out.html"
    source.write_text(
        flip(name=f'"{markup}\\""', attributes='attributes {note = "</pre><img src=x>"}')
    )
    assert cli.main(["run", str(source), "--report", str(out)]) == 0
    shown = page(out.read_text(encoding="utf-8"))
    for title in (
        "Explorer",
        "Pipes",
        "UB over time",
        "Registers",
        "Where each",
        "Pass by pass",
        "The code",
    ):
        assert title in shown.text
    assert all(text in shown.text for text in (markup, "</pre><img src=x>", "<i>.mlir"))
    assert not shown.all("script", "img", "i", "link", "a")
    names = {name for element in shown.all() for name in element.attributes}
    assert names <= {
        "class",
        "style",
        "title",
        "colspan",
        "open",
        "tabindex",
        "lang",
        "charset",
        "name",
        "content",
    }


def test_a_failed_run_leaves_the_page_as_it_was(tmp_path, capsys):
    source, out = tmp_path / "in.mlir", tmp_path / "out.html"
    source.write_text(flip())
    out.write_text("before")
    assert cli.main(["run", str(source), "--report", str(out), "--max-steps", "1"]) == 1
    assert out.read_text() == "before" and "error:" in capsys.readouterr().err
