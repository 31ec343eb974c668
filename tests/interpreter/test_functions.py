"""xDSL's own interpreter, running our ops beside its own."""

import io

import numpy as np
import pytest
from xdsl.context import Context
from xdsl.dialects.builtin import FloatAttr, IntegerAttr, bf16, f32, i1, i32
from xdsl.interpreter import Interpreter, OpCounter
from xdsl.interpreters import register_implementations
from xdsl.interpreters.math import MathFunctions
from xdsl.interpreters.shaped_array import ShapedArray
from xdsl.interpreters.utils.ptr import TypedPtr
from xdsl.ir import Dialect
from xdsl.irdl import IRDLOperation, irdl_op_definition, operand_def, result_def

import hfusion_xdsl as hx
from hfusion_xdsl.interpreter import HFusionFunctions, functions
from hfusion_xdsl.rules import element_rule, read

X = np.arange(32, dtype=np.float32).reshape(2, 16)


def interpreter_for(text, override=False, **options):
    interpreter = Interpreter(hx.parse(text), **options)
    register_implementations(interpreter, Context())
    interpreter.register_implementations(MathFunctions())
    interpreter.register_implementations(HFusionFunctions(override=override), override=override)
    return interpreter


def shaped(array, type=f32):
    return ShapedArray(TypedPtr.new(array.ravel().tolist(), xtype=type), list(array.shape))


def check(got, expected):
    assert (got.shape, got.data) == (list(expected.shape), expected.ravel().tolist())


def test_hfusion_ops():
    text = """!t = tensor<2x16xf32>
    func.func @f(%x: !t, %i: tensor<2x2xi32>) -> (tensor<2x32xf32>, !t, !t, tensor<2x2xf32>) {
      %flipped = hfusion.flip %x : !t flip_axis = 1 -> !t
      %both = hfusion.interleave %x, %flipped : !t, !t -> tensor<2x32xf32>
      %even, %odd = hfusion.deinterleave %both channel<all> : tensor<2x32xf32> -> !t, !t
      %init = tensor.empty() : tensor<2x2xf32>
      %picked = hfusion.gather ins(%x, %i : !t, tensor<2x2xi32>) outs(%init : tensor<2x2xf32>) axis = 1 -> tensor<2x2xf32>
      return %both, %even, %odd, %picked : tensor<2x32xf32>, !t, !t, tensor<2x2xf32>
    }"""
    index = np.int32([[3, 0], [15, 7]])
    results = interpreter_for(text).call_op("f", (shaped(X), shaped(index, i32)))
    both = np.stack([X, X[:, ::-1]], -1).reshape(2, 32)
    for pair in zip(results, (both, X, X[:, ::-1], np.take_along_axis(X, index, 1)), strict=True):
        check(*pair)


def test_scalars_and_regions_mix_with_stock_control_flow():
    text = """!t = tensor<2x16xf32>
    func.func @f(%x: !t, %by: f32, %n: index) -> (!t, f32) {
      %c0 = arith.constant 0 : index
      %c1 = arith.constant 1 : index
      %r = scf.for %i = %c0 to %n step %c1 iter_args(%t = %x) -> (!t) {
        %next = linalg.map ins(%t : !t) outs(%t : !t) (%v: f32) {
          %w = arith.mulf %v, %by : f32
          linalg.yield %w : f32
        }
        scf.yield %next : !t
      }
      %e = tensor.extract %r[%c0, %c1] : !t
      %q = arith.divf %e, %by : f32
      hfusion.print "q = " {hex = false} %q : f32
      printf.print_format "n = {}", %n : index
      return %r, %q : !t, f32
    }"""
    counter, file = OpCounter(), io.StringIO()
    interpreter = interpreter_for(text, listeners=(counter,), file=file)
    r, q = interpreter.call_op("f", (shaped(X), FloatAttr(2, f32), IntegerAttr(3, 64)))
    check(r, X * 8)
    assert q == FloatAttr(4, f32) and counter.ops["upstream.map"] == 3
    assert file.getvalue() == "q = 4.0\nn = 3"


def test_views_share_memory_with_stock_loads_and_stores():
    text = """!v = memref<2x8xf32, strided<[16, 1], offset: 8>>
    func.func @f(%m: memref<2x16xf32>) -> (tensor<2x8xf32>, !v, f32) {
      %c1 = arith.constant 1 : index
      %new = arith.constant -1.0 : f32
      %view = memref.subview %m[0, 8] [2, 8] [1, 1] : memref<2x16xf32> to !v
      %old = memref.load %view[%c1, %c1] : !v
      memref.store %new, %view[%c1, %c1] : !v
      %own = buffer.alloc : memref<2x8xf32>
      buffer.copy %view, %own : !v to memref<2x8xf32>
      %t = buffer.to_tensor %own : memref<2x8xf32> to tensor<2x8xf32>
      %flipped = hfusion.flip %t : tensor<2x8xf32> flip_axis = 0 -> tensor<2x8xf32>
      bufferization.materialize_in_destination %flipped in writable %view : (tensor<2x8xf32>, !v) -> ()
      return %t, %view, %old : tensor<2x8xf32>, !v, f32
    }"""
    t, view, old = interpreter_for(text).call_op("f", (memory := shaped(X),))
    right = np.where(X == 25, -1, X)[:, 8:]
    check(t, right)
    check(view, right[::-1])
    check(memory, np.hstack([X[:, :8], right[::-1]]))
    assert old == FloatAttr(25, f32) and f"{view}" == str(right[::-1].tolist())


def test_override_adds_what_xdsl_has_only_for_scalars():
    text = """!t = tensor<2xbf16>
    func.func @f(%x: !t, %c: tensor<2xi1>) -> (!t, tensor<2xi1>) {
      %k = arith.constant dense<[1.5, 3.0]> : !t
      %sum = arith.addf %x, %k : !t
      %r = arith.select %c, %sum, %x : tensor<2xi1>, !t
      %true = arith.constant dense<true> : tensor<2xi1>
      %not = arith.xori %c, %true : tensor<2xi1>
      return %r, %not : !t, tensor<2xi1>
    }"""
    arguments = shaped(np.float32([1, 2]), bf16), shaped(np.int8([-1, 0]), i1)
    r, inverse = interpreter_for(text, override=True).call_op("f", arguments)
    assert (r.data, inverse.data, arguments[1].data) == ([2.5, 2.0], [0, 1], [-1, 0])


def test_a_users_op_runs_by_its_rule():
    @irdl_op_definition
    class DoubleOp(IRDLOperation):
        name = "interpreted.double"
        input, result = operand_def(), result_def()

    element_rule(DoubleOp)(lambda op, i: read(op.input, i) * 2)
    hx.register_dialect(Dialect("interpreted", [DoubleOp]))
    text = """!t = tensor<2x16xf32>
    func.func @f(%x: !t) -> !t {
      %r = "interpreted.double"(%x) : (!t) -> !t
      return %r : !t
    }"""
    check(*interpreter_for(text).call_op("f", (shaped(X),)), X * 2)


@pytest.mark.parametrize(
    ("argument", "options", "words"),
    [
        (X, {}, "must be a ShapedArray of f32"),
        (shaped(X.astype(int), i32), {}, "must be a ShapedArray of f32"),
        (shaped(X.T), {}, "has shape 16x2, but 2x16 is needed"),
        (ShapedArray(TypedPtr.new_float32([1]), [2, 16]), {}, "read out of bounds"),
        (shaped(X), {"index_bitwidth": 32}, "an index has 64 bits"),
    ],
)
def test_a_bad_value_is_an_error_at_the_op(argument, options, words):
    text = """func.func @f(%x: tensor<2x16xf32>) {
      %r = hfusion.flip %x : tensor<2x16xf32> flip_axis = 1 -> tensor<2x16xf32>
      return
    }"""
    with pytest.raises(hx.CompileError, match=f":2:7: error: .*{words}"):
        interpreter_for(text, **options).call_op("f", (argument,))


def test_only_ops_that_xdsl_implements_are_left_out():
    interpreter = Interpreter(hx.parse(""))
    register_implementations(interpreter, Context())
    interpreter.register_implementations(MathFunctions())
    assert {*functions._LEFT_TO_XDSL, *functions._ALSO_IN_XDSL} <= {*interpreter._impls._impl_dict}
