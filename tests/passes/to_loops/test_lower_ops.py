"""The stand-alone patterns, and the pass that applies them, against NumPy."""

from pathlib import Path

import numpy as np
import pytest
from xdsl.pattern_rewriter import PatternRewriteWalker

import hfusion_xdsl as hx
from hfusion_passes.patterns import LowerByRule, LowerGatherBySelect
from hfusion_xdsl.diagnostics import collect_remarks
from hfusion_xdsl.dialects import hfusion

RANDOM = np.random.default_rng(0)
A, B, INIT = (RANDOM.normal(size=(3, n)).astype(np.float32) for n in (10, 10, 4))
INDEX = np.array([[0, 9, -1, 10], [3, 3, 2**31 - 1, 1], [8, -10, 7, 0]], np.int32)
GATHERED = np.where((INDEX >= 0) & (INDEX < 10), np.take_along_axis(A, INDEX % 10, 1), INIT)
DATA = Path(__file__).parents[2] / "data"

MOVES = """
func.func @main(%a: tensor<3x10xf32>, %b: tensor<3x10xf32>, %index: tensor<3x4xi32>, %init: tensor<3x4xf32>)
    -> (tensor<3x20xf32>, tensor<3x4xf32>) {
  %flipped = hfusion.flip %a : tensor<3x10xf32> flip_axis = 1 -> tensor<3x10xf32>
  %both = hfusion.interleave %flipped, %b : tensor<3x10xf32>, tensor<3x10xf32> -> tensor<3x20xf32>
  %picked = hfusion.gather ins(%a, %index : tensor<3x10xf32>, tensor<3x4xi32>) outs(%init : tensor<3x4xf32>) axis = 1 -> tensor<3x4xf32>
  return %both, %picked : tensor<3x20xf32>, tensor<3x4xf32>
}"""
DYNAMIC_MOVES = MOVES.replace("3x10x", "?x?x").replace("3x20x", "?x?x").replace("3x4x", "?x?x")
GATHER_ON_MEMREFS = """
func.func @main(%a: memref<3x10xf32>, %index: memref<3x4xi32>, %out: memref<3x4xf32>) {
  hfusion.gather ins(%a, %index : memref<3x10xf32>, memref<3x4xi32>) outs(%out : memref<3x4xf32>) axis = 1
  return
}"""
MOVES_OF_MEMREFS = """
func.func @main(%x: memref<?x?xf32>, %y: memref<?x?xf32>) {
  %a = bufferization.to_tensor %x : memref<?x?xf32>
  %flipped = hfusion.flip %a : tensor<?x?xf32> flip_axis = 1 -> tensor<?x?xf32>
  bufferization.materialize_in_destination %flipped in writable %x : (tensor<?x?xf32>, memref<?x?xf32>) -> ()
  %both = hfusion.interleave %a, %flipped : tensor<?x?xf32>, tensor<?x?xf32> -> tensor<?x?xf32>
  bufferization.materialize_in_destination %both in writable %y : (tensor<?x?xf32>, memref<?x?xf32>) -> ()
  return
}"""
PATTERNS = {
    "flip": LowerByRule(hfusion.FlipOp),
    "interleave": LowerByRule(hfusion.InterleaveOp),
    "gather": LowerByRule(hfusion.GatherOp),
    "gather by select": LowerGatherBySelect(),
}


def lowered(text, pattern):
    module = hx.parse(text)
    PatternRewriteWalker(pattern).rewrite_module(module)
    return hx.parse(hx.to_mlir(module))


def hfusion_ops(module):
    return [op.name for op in module.walk() if op.dialect_name() == "hfusion"]


def outputs(module, inputs, **options):
    """Those of the A5 code, which have matched those of the module as it stands."""
    report = hx.run(module, inputs, **options)
    assert report.exact, report
    return report.outputs


@pytest.mark.parametrize("name", PATTERNS)
@pytest.mark.parametrize("text", [MOVES, DYNAMIC_MOVES], ids=["static", "dynamic"])
def test_one_op_is_lowered_and_the_others_stay(text, name):
    module = lowered(text, PATTERNS[name])
    left = [op for op in ("flip", "interleave", "gather") if op not in name]
    assert hfusion_ops(module) == [f"hfusion.{op}" for op in left]
    found = outputs(module, [A, B, INDEX, INIT])
    np.testing.assert_array_equal(found["result0"], np.stack([A[:, ::-1], B], -1).reshape(3, 20))
    np.testing.assert_array_equal(found["result1"], GATHERED)


@pytest.mark.parametrize("name", ["gather", "gather by select"])
@pytest.mark.parametrize("rows", ["3x", "?x"])
def test_gather_on_memrefs(rows, name):
    module = lowered(GATHER_ON_MEMREFS.replace("3x", rows), PATTERNS[name])
    assert hfusion_ops(module) == []
    np.testing.assert_array_equal(outputs(module, [A, INDEX, INIT])["arg2"], GATHERED)


@pytest.mark.parametrize("name", ["gather", "gather by select"])
def test_a_gather_into_its_own_source_reads_before_it_writes(name):
    text = """
    func.func @main(%a: memref<8xi32>, %index: memref<8xi32>) {
      hfusion.gather ins(%a, %index : memref<8xi32>, memref<8xi32>) outs(%a : memref<8xi32>) axis = 0
      return
    }"""
    a = np.arange(8, dtype=np.int32)
    assert list(outputs(lowered(text, PATTERNS[name]), [a * 10, 7 - a])["arg0"]) == [*70 - a * 10]


@pytest.mark.parametrize("is_call", [False, True])
def test_two_names_may_be_one_buffer(is_call):
    move = "linalg.transpose ins(%a : !m) outs(%b : !m) permutation = [1, 0]"
    text = f"""!m = memref<2x2xi32>
    memref.global "private" @table : !m = dense<[[1, 2], [3, 4]]>
    func.func private @move(%a: !m, %b: !m) {{
      {move}
      return
    }}
    func.func @main(%out: !m) {{
      %a = memref.get_global @table : !m
      %b = memref.get_global @table : !m
      {"func.call @move(%a, %a) : (!m, !m) -> ()" if is_call else move}
      memref.copy %a, %out : !m to !m
      return
    }}"""
    found = outputs(lowered(text, LowerByRule()), [np.zeros((2, 2), np.int32)], function="main")
    assert found["arg0"].tolist() == [[1, 3], [2, 4]]


@pytest.mark.parametrize("name", ["gather", "gather by select"])
def test_a_boolean_index_is_0_or_1(name):
    text, flags = GATHER_ON_MEMREFS.replace("xi32", "xi1"), INDEX > 0
    for module in (text, lowered(text, PATTERNS[name])):
        found = outputs(module, [A, flags, INIT])["arg2"]
        np.testing.assert_array_equal(found, np.take_along_axis(A, flags.astype(int), 1))


@pytest.mark.parametrize("name", ["flip", "interleave"])
def test_a_tensor_keeps_its_value_when_its_memref_is_written(name):
    found = outputs(lowered(MOVES_OF_MEMREFS, PATTERNS[name]), [A, np.zeros((3, 20), np.float32)])
    np.testing.assert_array_equal(found["arg0"], A[:, ::-1])
    np.testing.assert_array_equal(found["arg1"], np.stack([A, A[:, ::-1]], -1).reshape(3, 20))


def test_a_lowered_op_costs_no_copy_of_its_operand_or_its_result():
    text = """
    func.func @main(%a: tensor<512x256xf32>) -> tensor<512x256xf32> {
      %r = hfusion.flip %a : tensor<512x256xf32> flip_axis = 1 -> tensor<512x256xf32>
      return %r : tensor<512x256xf32>
    }"""
    alone, fused = (hx.compile(m, "loops") for m in (lowered(text, LowerByRule()), text))
    assert alone.is_structurally_equivalent(fused)


@pytest.mark.parametrize("route", ["hfusion-lower-ops", "hfusion-to-loops{fuse=false}"])
@pytest.mark.parametrize("name", ["softmax_f32", "loop_swaps_carried_i32"])
def test_a_triton_kernel_compiles_op_by_op(name, route):
    folder = DATA / "kernels" / name
    text, arrays = (folder / "kernel.ttadapter.mlir").read_text(), np.load(folder / "data.npz")
    pipeline = [route, "hfusion-to-loops", "loops-to-a5"]
    assert hx.check_rewrite(text, pipeline, inputs=dict(arrays), grid=arrays["grid"])


def test_a_cast_in_a_rule_does_not_take_on_tritons_overflow():
    text = """
    func.func @main(%x: tensor<2xf16>, %y: tensor<2xi8>) -> tensor<2xi8> attributes {global_kernel = ""} {
      %r = linalg.elemwise_unary {fun = #linalg.unary_fn<abs>} ins(%x : tensor<2xf16>) outs(%y : tensor<2xi8>) -> tensor<2xi8>
      return %r : tensor<2xi8>
    }"""
    with collect_remarks() as remarks:
        module = hx.apply(text, "hfusion-lower-ops")
    assert module.is_structurally_equivalent(hx.parse(text))
    assert "stays as it is" in remarks[0].message
    with pytest.raises(hx.CompileError, match=r"^<input>:3:7: error: cannot lower"):
        hx.apply(text, "hfusion-lower-ops{ops=elemwise_unary}")


def test_a_class_without_a_rule_is_refused():
    with pytest.raises(hx.CompileError, match="'ReduceWithIndexOp' has no element rule"):
        LowerByRule(hfusion.ReduceWithIndexOp)
