"""The Python API: pipelines, seeded inputs, and the rule of comparison."""

import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pytest
from xdsl.passes import ModulePass
from xdsl.pattern_rewriter import RewritePattern

import hfusion_xdsl as hx
from hfusion_xdsl.dialects import hfusion
from hfusion_xdsl.levels import level_of

FLIP = """func.func @main(%x: tensor<4x70xf32>) -> tensor<4x70xf32> {
  %r = hfusion.flip %x : tensor<4x70xf32> flip_axis = 1 -> tensor<4x70xf32>
  return %r : tensor<4x70xf32>
}"""


class DropFlips(RewritePattern):
    def match_and_rewrite(self, op, rewriter):
        if isinstance(op, hfusion.FlipOp):
            rewriter.replace(op, [], [op.input])


@dataclass(frozen=True)
class Become(ModulePass):
    name = "become"
    text: str

    def apply(self, ctx, op):
        op.regions[0].erase_block(op.body.block, safe_erase=False)
        op.body.add_block(hx.parse(self.text).body.detach_block(0))


def test_importing_the_package_loads_nothing_heavy():
    code = "import sys, hfusion_xdsl.cli; sys.exit('numpy' in sys.modules or 'xdsl' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


@pytest.mark.parametrize("level", ["loops", "a5"])
def test_compile_leaves_its_input_alone(level):
    module = hx.parse(FLIP)
    before = hx.to_mlir(module)
    lowered = hx.compile(module, level)
    assert (level_of(lowered), hx.to_mlir(module)) == (level, before)
    x = np.arange(280, dtype=np.float32).reshape(4, 70)
    np.testing.assert_array_equal(hx.run(hx.to_mlir(lowered), [x]).outputs["result0"], x[:, ::-1])


def test_run_on_several_cores_with_a_trace():
    report = hx.run(FLIP.replace("4x70", "64x2000"), cores=4, trace=True)
    assert report.matches and report.exact and list(report.outputs) == ["result0"]
    assert len(report.statistics.cores) == 4 and report.trace.timeline


def test_a_pipeline_mixes_names_passes_and_patterns():
    module = hx.apply(FLIP, ["cse,canonicalize", Become(FLIP), DropFlips()])
    assert "flip" not in hx.to_mlir(module)
    for bad in ("no-such-pass", "cse{", "loops-to-a5{colour=1}"):
        with pytest.raises(hx.CompileError, match="invalid pipeline"):
            hx.apply(FLIP, bad)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: hx.compile(Path("k.mlir")), "expected a module or its text"),
        (lambda: hx.apply(FLIP, DropFlips), r"write DropFlips\(\)"),
        (lambda: hx.run(FLIP, np.zeros((1, 4, 70), np.float32)), "put one array in a list"),
    ],
)
def test_a_slip_in_a_call_is_named(call, message):
    with pytest.raises(hx.CompileError, match=message):
        call()


def test_check_rewrite():
    assert hx.check_rewrite(FLIP, "hfusion-to-loops")
    report = hx.check_rewrite(FLIP, DropFlips())
    x, mismatch = report.inputs["arg0"], report.mismatch
    assert not report and (mismatch.output, mismatch.index) == ("result0", (0, 0))
    assert (mismatch.got, mismatch.expected) == (x[0, 0], x[0, -1])


def test_seeded_indices_and_offsets_are_in_range():
    text = """func.func @f(%x: tensor<?x5xi8>, %i: tensor<?x40xi32>, %at: i32) -> tensor<1x38xi8> {
      %c0 = arith.constant 0 : index
      %n = tensor.dim %x, %c0 : tensor<?x5xi8>
      %e = tensor.empty(%n) : tensor<?x40xi8>
      %g = hfusion.gather ins(%x, %i : tensor<?x5xi8>, tensor<?x40xi32>) outs(%e : tensor<?x40xi8>) axis = 1 -> tensor<?x40xi8>
      %o = arith.index_cast %at : i32 to index
      %r = tensor.extract_slice %g[0, %o] [1, 38] [1, 1] : tensor<?x40xi8> to tensor<1x38xi8>
      return %r : tensor<1x38xi8>
    }"""
    runs = [hx.run(text, level="tensor", seed=seed, size=3).inputs for seed in range(12)]
    assert runs[0]["arg1"].shape == (3, 40) and set(runs[0]["arg1"].flat) == set(range(5))
    assert {int(inputs["arg2"]) for inputs in runs} == {0, 1, 2}


def scaled(function, factor):
    """Result 0 is `function(x) * factor`, and result 1 is `x * x`."""
    return f"""!t = tensor<50xf32>
    func.func @f(%x: !t) -> (!t, !t) {{
      %factor = arith.constant dense<{factor}> : !t
      %y = {function} %x : !t
      %r = arith.mulf %y, %factor : !t
      %square = arith.mulf %x, %x : !t
      return %r, %square : !t, !t
    }}"""


def test_the_tolerance_applies_only_downstream_of_inexact_ops():
    def check(function, factor):
        return hx.check_rewrite(scaled(function, 1.0), Become(scaled(function, factor)), 1)

    close = check("math.exp", 1.0000002)
    assert close.matches and not close.exact
    assert not check("math.exp", 1.0001)
    assert not check("math.absf", 1.0000002)
    nudged = scaled("math.exp", 1.0000002).replace("%square = arith.mulf %x, %x", "%s = arith.mulf %x, %x : !t\n%square = arith.mulf %s, %factor")  # fmt: skip
    assert hx.check_rewrite(scaled("math.exp", 1.0), Become(nudged)).mismatch.output == "result1"


def total(element, first):
    """Sums `first` elements onward of each row, as 64 lanes and then across them."""
    return f"""func.func @f(%x: tensor<3x1024x{element}>) -> tensor<3x{element}> {{
      %zero = arith.constant dense<0.0> : tensor<3x{element}>
      %zeros = arith.constant dense<0.0> : tensor<3x64x{element}>
      %m = tensor.expand_shape %x [[0], [1, 2]] output_shape [3, 16, 64] : tensor<3x1024x{element}> into tensor<3x16x64x{element}>
      %part = tensor.extract_slice %m[0, {first}, 0] [3, {16 - first}, 64] [1, 1, 1] : tensor<3x16x64x{element}> to tensor<3x{16 - first}x64x{element}>
      %lanes = linalg.reduce {{ arith.addf }} ins(%part : tensor<3x{16 - first}x64x{element}>) outs(%zeros : tensor<3x64x{element}>) dimensions = [1]
      %r = linalg.reduce {{ arith.addf }} ins(%lanes : tensor<3x64x{element}>) outs(%zero : tensor<3x{element}>) dimensions = [1]
      return %r : tensor<3x{element}>
    }}"""


@pytest.mark.parametrize("element", ["f32", "f16", "bf16"])
def test_a_sum_may_be_taken_in_another_order(element):
    plain = f"""func.func @f(%x: tensor<3x1024x{element}>) -> tensor<3x{element}> {{
      %zero = arith.constant dense<0.0> : tensor<3x{element}>
      %r = linalg.reduce {{ arith.addf }} ins(%x : tensor<3x1024x{element}>) outs(%zero : tensor<3x{element}>) dimensions = [1]
      return %r : tensor<3x{element}>
    }}"""
    assert hx.check_rewrite(plain, Become(total(element, 0)))
    positive = [np.random.default_rng(0).random((3, 1024)).tolist()]
    assert hx.check_rewrite(plain, Become(total(element, 0)), inputs=positive)
    if element != "bf16":
        assert not hx.check_rewrite(plain, Become(total(element, 2)), inputs=positive)


def test_a_lowering_may_not_change_a_tensor_argument():
    clobbers = """func.func @main(%x: memref<2xi32>, %r: memref<2xi32> {hfusion.result = 0 : i64}) {
      %zero = arith.constant 0 : i32
      memref.copy %x, %r : memref<2xi32> to memref<2xi32>
      linalg.fill ins(%zero : i32) outs(%x : memref<2xi32>)
      return
    }"""
    same = "func.func @main(%x: tensor<2xi32>) -> tensor<2xi32> { return %x : tensor<2xi32> }"
    assert hx.check_rewrite(same, Become(clobbers)).mismatch.output == "arg0"


def test_a_report_says_when_nothing_was_compared():
    alone, lowered = (hx.run(FLIP, level=level) for level in ("tensor", "loops"))
    assert alone and alone.matches and alone.exact and not alone.compared
    assert "ran clean, but nothing was compared" in str(alone)
    assert "nothing was compared" in alone._repr_html_() and "✓" not in alone._repr_html_()
    assert lowered.compared and "✓" in lowered._repr_html_()


def test_a_race_on_seeded_inputs_shows_both_stores():
    text = """tt.func public @k(%out: !tt.ptr<i32>) {
      %id = tt.get_program_id x : i32
      tt.store %out, %id : !tt.ptr<i32>
      tt.return
    }"""
    with pytest.raises(hx.CompileError, match=r"race.*\(on seeded inputs\)") as caught:
        hx.run(text, level="tensor", grid=2, size=1)
    assert "note: program (0, 0, 0) writes it here" in str(caught.value)


def test_seeded_inputs_are_blamed_only_once_the_program_runs():
    text = """func.func @f(%x: i32) {
      %never = arith.cmpi ne, %x, %x : i32
      cf.assert %never, "no"
      return
    }"""
    with pytest.raises(hx.CompileError, match=r"assertion failed: no \(on seeded inputs\)"):
        hx.run(text)
    with pytest.raises(hx.CompileError, match=r"takes no grid\n"):
        hx.run(text, grid=2)
