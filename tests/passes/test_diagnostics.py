"""What the passes refuse, and the slow paths that they report."""

import numpy as np
import pytest

import hfusion_xdsl
from hfusion_xdsl import CompileError

LOOP = """
func.func @f(%x: memref<4096xi32>, %y: memref<4096xi32>) {{
  %c1 = arith.constant 1 : index
  %end = arith.constant 4096 : index
  scf.for %i = %c1 to %end step %c1 {{
    %before = arith.subi %i, %c1 : index
    {}
  }}
  return
}}"""


def remarks(report):
    assert report.matches
    return "\n".join(map(str, report.remarks))


def test_only_the_op_without_an_instruction_is_scalar():
    text = """
    func.func @f(%a: tensor<200xf32>) -> tensor<200xf32> {
      %0 = arith.mulf %a, %a : tensor<200xf32>
      %w = arith.extf %0 : tensor<200xf32> to tensor<200xf64>
      %q = arith.divf %w, %w : tensor<200xf64>
      %1 = arith.truncf %q : tensor<200xf64> to tensor<200xf32>
      %2 = arith.addf %1, %a : tensor<200xf32>
      return %2 : tensor<200xf32>
    }"""
    assert "no instruction for 'arith.extf' on f64" in remarks(hfusion_xdsl.run(text))
    names = {op.name for op in hfusion_xdsl.compile(text).walk()}
    assert {"arith.divf", "ave.hir.vmul", "ave.hir.vadd"} <= names
    assert not {"arith.mulf", "arith.addf"} & names


def test_a_recurrence_keeps_its_order():
    body = """%a = memref.load %x[%before] : memref<4096xi32>
    %b = memref.load %x[%i] : memref<4096xi32>
    %c = arith.addi %a, %b : i32
    memref.store %c, %x[%i] : memref<4096xi32>"""
    x = np.arange(4096, dtype=np.int32)
    report = hfusion_xdsl.run(LOOP.format(body), [x, x])
    assert "another writes" in remarks(report)
    np.testing.assert_array_equal(report.outputs["arg0"], np.cumsum(x))


def test_a_scatter_is_scalar():
    body = """%k = memref.load %x[%i] : memref<4096xi32>
    %at = arith.index_cast %k : i32 to index
    memref.store %k, %y[%at] : memref<4096xi32>"""
    x = np.arange(4096, dtype=np.int32)[::-1]
    assert "no scatter" in remarks(hfusion_xdsl.run(LOOP.format(body), [x, x]))


def test_cores_do_not_share_a_workspace():
    text = """
    func.func @f(%a: tensor<300x200xf32>) -> tensor<200x300xf32> {
      %e = tensor.empty() : tensor<200x300xf32>
      %0 = linalg.transpose ins(%a : tensor<300x200xf32>) outs(%e : tensor<200x300xf32>) permutation = [1, 0]
      %1 = bufferization.to_memref %0 : memref<200x300xf32>
      %2 = bufferization.to_tensor %1 restrict : memref<200x300xf32>
      %3 = hfusion.flip %2 : tensor<200x300xf32> flip_axis = 0 -> tensor<200x300xf32>
      return %3 : tensor<200x300xf32>
    }"""
    assert "runs on one core" in remarks(hfusion_xdsl.run(text, cores=4))


def test_an_insert_with_a_run_time_stride():
    text = """
    func.func @f(%part: tensor<3x5xi16>, %whole: tensor<9x40xi16>, %step: index) -> tensor<9x40xi16> {
      %0 = tensor.insert_slice %part into %whole[1, 2] [3, 5] [%step, %step] : tensor<3x5xi16> into tensor<9x40xi16>
      return %0 : tensor<9x40xi16>
    }"""
    part, whole = np.arange(15, dtype=np.int16).reshape(3, 5), np.full((9, 40), -1, np.int16)
    report = hfusion_xdsl.run(text, [part, whole, 3])
    whole[1:8:3, 2:15:3] = part
    np.testing.assert_array_equal(report.outputs["result0"], whole)
    assert "scalar unit" not in remarks(report)


def test_overflow_of_ub_lists_the_live_buffers():
    text = """!ub = memref<40000xf32, #hivm.address_space<ub>>
    func.func @f(%x: memref<40000xf32>) {
      %a = memref.alloc() : !ub
      %b = memref.alloc() : !ub
      memref.copy %x, %a : memref<40000xf32> to !ub
      memref.copy %a, %b : !ub to !ub
      memref.copy %b, %x : !ub to memref<40000xf32>
      return
    }"""
    with pytest.raises(CompileError, match="do not fit in UB") as error:
        hfusion_xdsl.compile(text)
    for line in (3, 4):
        assert f"160000 bytes (40000xf32) from <input>:{line}" in str(error.value)


def test_overflow_of_ub_says_if_gaps_are_the_cause():
    types = [f"memref<{8 * n}xf32, #hivm.address_space<ub>>" for n in (3, 2, 1, 3, 2)]
    lines = [f"%b{k} = memref.alloc() : {type}" for k, type in enumerate(types)]
    lines += (f"memref.store %v, %b{k}[%i] : {types[k]}" for k in (1, 2, 3, 3, 4, 2, 0, 0, 4, 1))
    text = "\n".join(["func.func @f(%v: f32, %i: index) {", *lines, "return", "}"])
    with pytest.raises(CompileError, match=r"because of the gaps.* 224 bytes of 224"):
        hfusion_xdsl.apply(text, "a5-place{ub_bytes=1248}")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (
            "func.func @f(%a: f32) -> f32 {\n%0 = func.call @f(%a) : (f32) -> f32\nreturn %0 : f32\n}",
            ":2:1: error: cannot lower a recursive call",
        ),
        (
            "func.func @f(%a: memref<4xf32>) -> memref<4xf32> {\nreturn %a : memref<4xf32>\n}",
            ":2:1: error: cannot lower 'func.return': it passes a memref on",
        ),
        (
            "func.func @f(%a: memref<4xf32>, %v: f32) {\n%b = memref.alloc() : memref<4xf32, #hivm.address_space<cbuf>>\n"
            "linalg.fill ins(%v : f32) outs(%b : memref<4xf32, #hivm.address_space<cbuf>>)\nreturn\n}",
            ":2:1: error: the vector core has no access",
        ),
    ],
)
def test_refusals_are_located(text, message):
    with pytest.raises(CompileError, match=message):
        hfusion_xdsl.compile(text)


def test_constants_survive_stock_printing():
    text = """
    func.func @f() -> (tensor<2xf32>, tensor<2xf32>) {
      %0 = arith.constant dense<[0.0, -0.0]> : tensor<2xf32>
      %1 = arith.constant dense<[1.0, 0xFF800000]> : tensor<2xf32>
      return %0, %1 : tensor<2xf32>, tensor<2xf32>
    }"""
    outputs = hfusion_xdsl.run(str(hfusion_xdsl.compile(text, to="loops"))).outputs
    assert np.signbit(outputs["result0"]).tolist() == [False, True]
    assert outputs["result1"].tolist() == [1, -np.inf]
