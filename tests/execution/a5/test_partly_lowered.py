"""The IR between the passes of `loops-to-a5` runs, so that one pass can be checked alone."""

from pathlib import Path

import numpy as np
import pytest
from xdsl.dialects import arith
from xdsl.pattern_rewriter import RewritePattern, op_type_rewrite_pattern

import hfusion_xdsl as hx
from hfusion_xdsl.cli.main import main
from support.a5 import assert_fault, edit, sample

KERNELS = Path(__file__).parents[2] / "data" / "kernels"

MASKED = """
func.func @f(%x: tensor<9x7xf32>, %keep: tensor<9x7xi1>) -> (tensor<9x7xi1>, tensor<9x7xf32>) {
  %zero = arith.constant dense<0.0> : tensor<9x7xf32>
  %positive = arith.cmpf ogt, %x, %zero : tensor<9x7xf32>
  %both = arith.andi %positive, %keep : tensor<9x7xi1>
  %twice = arith.addf %x, %x : tensor<9x7xf32>
  return %both, %twice : tensor<9x7xi1>, tensor<9x7xf32>
}"""
FLIP = """
func.func @f(%x: tensor<?xi32>) -> tensor<?xi32> {
  %r = hfusion.flip %x : tensor<?xi32> flip_axis = 0 -> tensor<?xi32>
  return %r : tensor<?xi32>
}"""
SUM = """
func.func @f(%x: tensor<2x300xf32>, %init: tensor<2xf32>) -> tensor<2xf32> {
  %r = linalg.reduce { arith.addf } ins(%x : tensor<2x300xf32>) outs(%init : tensor<2xf32>) dimensions = [1]
  return %r : tensor<2xf32>
}"""
STEPS = ["a5-prepare-loops", "a5-assign-spaces", "a5-tile", "a5-place", "a5-vectorize"]
X, KEEP = sample(np.float32, 63).reshape(9, 7), sample(np.float32, 63, 1).reshape(9, 7) > 0


def after(program, step):
    steps = STEPS[: STEPS.index(step) + 1]
    return hx.to_mlir(hx.apply(hx.compile(program, "loops"), steps))


def each_step(program, tile="a5-tile", **options):
    """Check each pass alone, on text. Yields the module after it."""
    module = hx.compile(program, "loops")
    for step in [*STEPS, "a5-synchronise"]:
        report = hx.check_rewrite(
            hx.to_mlir(module), tile if step == "a5-tile" else step, 1, **options
        )
        assert report.compared and report.matches, f"{step}: {report}"
        module = report.module
        yield report


def test_booleans():
    for report in each_step(MASKED, inputs=[X, KEEP]):
        np.testing.assert_array_equal(report.outputs["result0"], (X > 0) & KEEP)
        np.testing.assert_array_equal(report.outputs["result1"], X + X)


def test_dynamic_sizes_on_several_cores():
    reports = list(each_step(FLIP, "a5-tile{cores=3}", size=700))
    for report in reports:
        np.testing.assert_array_equal(report.outputs["result0"], report.inputs["arg0"][::-1])
    assert [len(report.statistics.cores) for report in reports[1:]] == [1, 3, 3, 3, 3]


def test_a_sum_may_be_reordered_by_the_vectorizer_alone():
    reports = list(each_step(SUM))
    assert [report.exact for report in reports] == [True, True, True, True, False, True]


@pytest.mark.parametrize("name", ["pad_ragged_i32", "bl_halves_ub_f16"])
def test_triton_dumps(name):
    arrays = dict(np.load(KERNELS / name / "data.npz"))
    text = (KERNELS / name / "kernel.ttadapter.mlir").read_text()
    for report in each_step(text, inputs=arrays, grid=arrays["grid"]):
        keys = [key for key in report.outputs if f"expected_{key}" in arrays]
        assert keys
        for key in keys:
            assert report.outputs[key].tobytes() == arrays[f"expected_{key}"].tobytes()


@pytest.mark.parametrize("step", STEPS[1:])
def test_the_command_says_what_is_not_checked(step, tmp_path, capsys):
    path = tmp_path / "partly.mlir"
    path.write_text(after(MASKED, step))
    assert main(["run", str(path)]) == 0
    assert "is next, so it ran in program order" in capsys.readouterr().out


def test_nothing_overlaps():
    cycles = hx.run(after(MASKED, "a5-vectorize")).statistics.cycles
    assert cycles.dma and cycles.vector
    assert cycles.total == pytest.approx(cycles.dma + cycles.vector)


def test_a_wrong_step_is_found():
    class Subtract(RewritePattern):
        @op_type_rewrite_pattern
        def match_and_rewrite(self, op: arith.AddfOp, rewriter):
            rewriter.replace(op, arith.SubfOp(op.lhs, op.rhs))

    assert hx.check_rewrite(after(MASKED, "a5-tile"), Subtract()).mismatch.output == "result1"


def without_first(text, word):
    lines = text.splitlines()
    lines.remove(next(line for line in lines if word in line))
    return "\n".join(lines)


@pytest.mark.parametrize("step", STEPS[2:])
def test_a_missing_load_is_found(step):
    text = without_first(after(MASKED, step), "hivm.hir.load")
    assert_fault(text, [X, KEEP], "undefined value reaches result0", "hivm.hir.store")


def test_a_buffer_with_no_address_has_its_bounds():
    text = edit(after(MASKED, "a5-tile"), "memref<64xf32", "memref<56xf32")
    assert_fault(text, [X, KEEP], "write out of bounds", "hivm.hir.load")


@pytest.mark.parametrize(
    ("step", "message", "at"),
    [("a5-tile", "has no address", "memref.alloc"), ("a5-vectorize", "no flag", "ave.hir.vload")],
)
def test_without_its_mark_a_kernel_is_taken_as_finished(step, message, at):
    text = edit(after(MASKED, step), "hfusion.next_pass", "note")
    assert_fault(text, [X, KEEP], message, at)
