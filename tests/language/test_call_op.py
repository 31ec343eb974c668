"""A kernel calls an op of the user's own."""

import linecache
from typing import ClassVar

import numpy as np
import pytest
from xdsl import irdl
from xdsl.dialects.builtin import I32, FloatAttr, IndexType, IntegerAttr, TensorType, f32
from xdsl.traits import Pure
from xdsl.utils.exceptions import VerifyException

from hfusion_xdsl import CompileError
from hfusion_xdsl.dialects import hfusion
from hfusion_xdsl.language import call_op, jit, tl
from hfusion_xdsl.rules import apply, convert, element_rule, offset, read, size, where

X = np.arange(128, dtype=np.float32).reshape(4, 32)
U = np.arange(128, 256, dtype=np.uint8).reshape(4, 32)


@irdl.irdl_op_definition
class DelayOp(irdl.IRDLOperation):
    name = "my.delay"
    T: ClassVar = irdl.VarConstraint("T", irdl.base(TensorType))
    input = irdl.operand_def(T)
    steps = irdl.prop_def(IntegerAttr[I32], prop_name="numSteps")
    result = irdl.result_def(T)
    traits = irdl.traits_def(Pure())

    def verify_(self):
        if self.steps.value.data < 0:
            raise VerifyException("cannot look ahead")


@element_rule(DelayOp)
def delay(op, i):
    earlier = i[-1] - op.steps.value.data
    return where(earlier >= 0, read(op.input, [*i[:-1], earlier]), 0)


@irdl.irdl_op_definition
class RowOp(irdl.IRDLOperation):
    """One row of each input, scaled and added up, and its negative."""

    name = "my.row"
    row = irdl.operand_def(IndexType)
    inputs = irdl.var_operand_def(TensorType)
    scale = irdl.attr_def(FloatAttr.constr(f32))
    plus = irdl.result_def(TensorType)
    minus = irdl.result_def(TensorType)
    traits = irdl.traits_def(Pure())


@element_rule(RowOp, shape=lambda op: [size(op.inputs[0], 1)])
def row(op, i):
    first, *rest = (read(value, [offset(op.row), i[0]]) for value in op.inputs)
    total = sum(rest, first) * op.scale.value.data
    return [total, 0 - total]


@irdl.irdl_op_definition
class EvenOp(irdl.IRDLOperation):
    """Neither its definition nor its rule gives the type of its result."""

    name = "my.even"
    input = irdl.operand_def(TensorType)
    result = irdl.result_def(TensorType)
    traits = irdl.traits_def(Pure())


@element_rule(EvenOp)
def even(op, i):
    return convert(read(op.input, [i[0], 2 * i[1]]), op.result.type.element_type)


@irdl.irdl_op_definition
class NoRuleOp(irdl.IRDLOperation):
    name = "my.no_rule"
    T: ClassVar = irdl.VarConstraint("T", irdl.base(TensorType))
    input = irdl.operand_def(T)
    result = irdl.result_def(T)


def same(got, expected):
    return got.dtype == expected.dtype and np.array_equal(got, expected)


def test_it_is_fused_with_the_rest_of_the_kernel():
    compiled = jit(lambda x: x - call_op(DelayOp, x * 2, steps=8)).compile(X)
    assert same(compiled.results(), X - np.pad(X * 2, [(0, 0), (8, 0)])[:, :32])
    assert compiled.run().statistics.bytes_stored == X.nbytes


def test_a_result_keeps_the_sign_of_its_operand():
    got = jit(lambda x: call_op(DelayOp, x, steps=0) >> 1)(U)
    assert same(got, U >> 1)


def test_variadic_and_index_operands_and_a_shape_from_the_rule():
    plus, minus = jit(lambda x, n: call_op(RowOp, n, [x, x + 1], scale=0.5))(X, 2)
    assert same(plus, X[2] + 0.5) and same(minus, -plus)


def test_a_result_type_that_is_given():
    kernel = jit(lambda x: call_op(EvenOp, x, result_shape=[4, 16], result_dtype=tl.int32))
    assert same(kernel(X), X[:, ::2].astype(np.int32))


def test_a_class_with_a_constructor_gets_the_arguments():
    def kernel(x):
        odd = call_op(hfusion.DeinterleaveOp, x, channel=1)
        return call_op(hfusion.ElemwiseBinaryOp, "maxf", [odd, odd * 0 + 9], tl.zeros_like(odd))

    assert same(jit(kernel)(X), np.maximum(X[:, 1::2], 9))


def test_a_result_of_rank_0_is_a_scalar():
    kernel = jit(lambda x: call_op(CornerOp, x) + 1)
    assert kernel(X + 5) == 6


@irdl.irdl_op_definition
class CornerOp(irdl.IRDLOperation):
    name = "my.corner"
    input = irdl.operand_def(TensorType)
    result = irdl.result_def(TensorType(f32, []))


element_rule(CornerOp)(lambda op, i: read(op.input, [0, 0]))


def test_a_fault_in_the_rule_shows_both_lines():
    @irdl.irdl_op_definition
    class TypoOp(irdl.IRDLOperation):
        name = "my.typo"
        input = irdl.operand_def(TensorType)
        result = irdl.result_def(TensorType)

    element_rule(TypoOp)(lambda op, i: apply("math.tanhh", read(op.input, i)))
    with pytest.raises(CompileError) as error:
        jit(lambda x: call_op(TypoOp, x, result_shape=x.shape))(X)
    in_rule, _, in_kernel = str(error.value).partition("called from here")
    assert "element_rule(TypoOp)" in in_rule and "call_op(TypoOp" in in_kernel


MISTAKES = [
    (lambda x, n: call_op(delay, x), "needs the class of an op"),
    (lambda x, n: call_op(DelayOp, x, 3), "takes the operands (input), but is given 2"),
    (lambda x, n: call_op(DelayOp, x), "'my.delay' op"),
    (lambda x, n: call_op(DelayOp, x, step=3), "has no property 'step' (it has steps)"),
    (lambda x, n: call_op(DelayOp, x, steps=n), "must be a constant"),
    (lambda x, n: call_op(DelayOp, x, steps=0.5), "does not take 0.5 as 'steps'"),
    (lambda x, n: call_op(DelayOp, x, steps=2**40), "does not take"),
    (lambda x, n: call_op(DelayOp, x, steps=-1), "'my.delay' op cannot look ahead"),
    (lambda x, n: call_op(DelayOp, n, steps=1), "does not take this as 'input'"),
    (lambda x, n: call_op(DelayOp, X, steps=1), "pass it to the kernel as an argument"),
    (lambda x, n: call_op(DelayOp, x, steps=1, result_shape=[8]), "gives fp32[4, 32]"),
    (lambda x, n: call_op(DelayOp, x, steps=1, result_dtype=tl.int8), "result_dtype is int8"),
    (lambda x, n: call_op(EvenOp, x), "give result_shape="),
    (lambda x, n: call_op(hfusion.FlipOp, x), "TypeError"),
    (lambda x, n: call_op(hfusion.FlipOp, x, 2), "flip_axis 2 names no dim"),
    (lambda x, n: call_op(hfusion.SymbolicDimOp, "n"), "gives index, which a kernel cannot hold"),
    (lambda x, n: call_op(NoRuleOp, x), "my.no_rule"),
    (lambda x, n: call_op(EvenOp, x, result_shape=[4, 32]), "reads index 32 of dim 1"),
]


@pytest.mark.parametrize(("function", "message"), MISTAKES)
def test_a_mistake_is_reported_at_the_line_of_the_kernel(function, message):
    with pytest.raises(CompileError) as error:
        jit(function)(X, 1)
    line = function.__code__.co_firstlineno
    assert str(error.value).startswith(f"{__file__}:{line}:")
    assert message in error.value.diagnostic.message
    assert linecache.getline(__file__, line).rstrip() in str(error.value)
