"""Runs side by side, and sweeps over one number of the target."""

from dataclasses import replace

import numpy as np
import pytest

import hfusion_xdsl as hx
from hfusion_xdsl.checking import runner
from hfusion_xdsl.checking.comparison import Mismatch
from hfusion_xdsl.language import jit, tl
from hfusion_xdsl.notebook import compare, sweep
from hfusion_xdsl.target import Timing
from support.pages import page

FLIP = """func.func @main(%x: tensor<4x512xf32>) -> tensor<4x512xf32> {
  %r = hfusion.flip %x : tensor<4x512xf32> flip_axis = 1 -> tensor<4x512xf32>
  return %r : tensor<4x512xf32>
}"""
X = np.arange(2048, dtype=np.float32).reshape(4, 512)
WRONG = Mismatch("result0", (0, 0), 1.0, 2.0, 1)


@pytest.fixture(scope="module")
def stock():
    return hx.run(FLIP)


def by_label(shown):
    return {label: cells for label, *cells in page(shown).rows()}


def test_compare_shows_both_runs_and_only_what_differs_in_their_targets(stock):
    machine = replace(
        hx.A5.without("ave.hir.vexp"), register_bytes=128, timings={"gather": Timing(5, load=1)}
    )
    narrow = hx.run(FLIP, target=machine)
    shown = compare(stock, **{"<narrow>": narrow})
    rows = by_label(shown)
    assert list(rows)[:6] == [
        "",
        "Target",
        "register_bytes",
        "ave.hir.vexp",
        "timing of gather",
        "Run",
    ]
    assert rows[""] == ["1", "<narrow>"] and rows["register_bytes"] == ["256", "128"]
    assert rows["ave.hir.vexp"] == ["present", "none"]
    assert rows["timing of gather"] == ["latency 27", "latency 5, load 1"]
    assert rows["ave.hir.vgather"] == ["32", "64"] and rows["bytes loaded"] == ["8,192"] * 2
    before, after = (report.statistics.cycles.total for report in (stock, narrow))
    assert rows["modelled cycles"] == [f"{before:,.0f}", f"{after:,.0f} ({after / before:.2f}x)"]
    text = [line.split() for line in str(shown).splitlines()]
    assert text == [" ".join([label, *cells]).split() for label, cells in rows.items()]


def test_compare_counts_an_instruction_that_one_run_lacks_and_shows_a_mismatch(stock):
    other = replace(jit(lambda x: x + x).compile(X).run(), mismatch=WRONG)
    shown = compare(stock, other, hx.run(stock.module))
    rows = by_label(shown)
    assert "Target" not in rows and rows["ave.hir.vadd"] == ["0", "32", "0"]
    assert rows["results"] == ["match", "DIFFER", "not checked"]
    assert f"2: {WRONG}" in str(shown) and f"2: {WRONG}" in page(shown).text


def test_compare_refuses_what_has_no_cycles(stock):
    for others, message in [
        ([], "two reports or more"),
        ([FLIP], "not a str"),
        ([hx.run(FLIP, level="loops")], "level loops has no counts"),
    ]:
        with pytest.raises(hx.CompileError, match=message):
            compare(stock, *others)


def test_a_sweep_runs_and_checks_each_value():
    swept = sweep(FLIP, [X], register_bytes=[512, 128, 256])
    assert swept and swept.parameter == "register_bytes"
    assert [row.value for row in swept.rows] == [512, 128, 256]
    for row, cells in zip(swept.rows, page(swept).rows()[1:], strict=True):
        assert (row.report.outputs["result0"] == X[:, ::-1]).all() and row.report.compared
        assert row.report.statistics.instructions["ave.hir.vgather"] == X.nbytes // row.value
        assert cells[:2] == [str(row.value), "match"] and f"{row.cycles:,.0f}" in cells[2]
        assert " ".join(cells).split() in [line.split() for line in str(swept).splitlines()]


def test_the_plot_is_to_scale():
    swept = sweep(FLIP, dma_bytes_per_cycle=np.array([2.0, 8, 32]))
    (picture,) = page(swept).all("svg")
    points = picture.all("polyline")[0].attributes["points"].split()
    xs, ys = np.array([point.split(",") for point in points], float).T
    assert np.diff(xs) == pytest.approx([np.diff(xs)[0]] * 2) and "logarithmic" in picture.text
    zero = next(float(text.attributes["y"]) - 4 for text in picture.all("text") if text.text == "0")
    cycles = np.array([row.cycles for row in swept.rows])
    assert (zero - ys) / (zero - ys[0]) == pytest.approx(cycles / cycles[0], abs=0.002)
    assert all("fill:currentColor" in text.attributes["style"] for text in picture.all("text"))


def test_a_kernel_keeps_its_arguments_and_its_target_and_run_gets_its_options():
    slow = replace(hx.A5, dma_bytes_per_cycle=2.0)
    kernel = jit(lambda x: tl.flip(x) + 1).compile(X, target=slow)
    (row,) = sweep(kernel, call_cycles=[0], cores=2).rows
    assert (row.report.outputs["result0"] == X[:, ::-1] + 1).all()
    assert row.report.target == replace(slow, call_cycles=0)
    assert len(row.report.statistics.cores) == 2
    (row,) = sweep(kernel, call_cycles=[0], target=hx.A5).rows
    assert row.report.target == replace(hx.A5, call_cycles=0)


def test_a_value_that_fails_has_its_error_in_its_row():
    swept = sweep(hx.parse(FLIP), ub_bytes=[1024, 1000, 65536])
    small, invalid, good = swept.rows
    assert not swept and good.report and small.report is None and small.cycles is None
    assert "no room for buffers" in str(small.error) and "multiple of 32" in str(invalid.error)
    for shown in (str(swept).splitlines(), [" ".join(row) for row in page(swept).rows()]):
        assert (
            "no room for buffers" in shown[1]
            and "multiple of 32" in shown[2]
            and "match" in shown[3]
        )
    assert not page(sweep(FLIP, register_bytes=[100])).all("svg")


def test_wrong_results_are_flagged_and_not_plotted(monkeypatch, stock):
    outcomes = iter([stock, replace(stock, mismatch=WRONG)])
    monkeypatch.setattr(runner, "run", lambda *_, **options: next(outcomes))
    swept = sweep(FLIP, ub_ports=[1, 2])
    assert not swept and "DIFFER" in str(swept) and f"ub_ports=2: {WRONG}" in page(swept).text
    assert not any(" at 2:" in point.text for point in page(swept).all("circle"))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, "varies one number"),
        ({"ub_ports": [1], "call_cycles": [1]}, "varies one number"),
        ({"register_byte": [128]}, "did you mean 'register_bytes'"),
        ({"register_bytes": 128}, "a list of numbers"),
        ({"register_bytes": []}, "a list of numbers"),
        ({"register_bytes": "128"}, "a list of numbers"),
        ({"register_bytes": [128], "level": "loops"}, "'level' is neither"),
    ],
)
def test_a_sweep_says_what_it_needs(options, message):
    with pytest.raises(hx.CompileError, match=message):
        sweep(FLIP, **options)
