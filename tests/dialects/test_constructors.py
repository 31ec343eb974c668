"""Every `hfusion` and `buffer` op has a constructor, which builds what its text would."""

import numpy as np
import pytest
from xdsl.builder import ImplicitBuilder
from xdsl.dialects import arith, func, tensor
from xdsl.dialects.builtin import IndexType, IntegerAttr, MemRefType, ModuleOp, TensorType, f32, i64
from xdsl.ir import Block, Region
from xdsl.irdl import IRDLOperation
from xdsl.utils.exceptions import VerifyException

import hfusion_xdsl as hx
from hfusion_xdsl import text
from hfusion_xdsl.dialects import buffer, hivm
from hfusion_xdsl.dialects import hfusion as h
from support.examples import in_function
from support.op_reference import describe

# How to build the example in each op's docstring. A parameter is the value of that name.
DOCUMENTED = {
    h.InterleaveOp: lambda a, b: h.InterleaveOp(a, b),
    h.DeinterleaveOp: lambda x: h.DeinterleaveOp(x, 1),
    h.FlipOp: lambda x: h.FlipOp(x, 1),
    h.GatherOp: lambda x, i, init: h.GatherOp(x, i, init, 1),
    h.ArangeOp: lambda o, s, t, init: h.ArangeOp(init, [s, t], o),
    h.ElemwiseUnaryOp: lambda x, init: h.ElemwiseUnaryOp("relu", [x], init),
    h.ElemwiseBinaryOp: lambda a, b, init: h.ElemwiseBinaryOp("maxf", [a, b], init),
    h.ElemwiseTernaryOp: lambda a, b, c, init: h.ElemwiseTernaryOp("fma", [a, b, c], init),
    h.CompareOp: lambda a, b, init: h.CompareOp("vlt", [a, b], init),
    h.SelectOp: lambda c, a, b, init: h.SelectOp(c, a, b, init),
    h.CastOp: lambda x, init: h.CastOp(x, init, "floor"),
    h.BitcastOp: lambda x, init: h.BitcastOp(x, init),
    h.LoadOp: lambda x, init: h.LoadOp(x, init),
    h.StoreOp: lambda x, y: h.StoreOp(x, y),
    h.IsInfOp: lambda x: h.IsInfOp(x),
    h.IsNanOp: lambda x: h.IsNanOp(x),
    h.IsFiniteOp: lambda x: h.IsFiniteOp(x),
    h.CumsumOp: lambda x: h.CumsumOp(x, 0),
    h.CumprodOp: lambda x: h.CumprodOp(x, 0, reverse=True),
    h.CummaxOp: lambda x: h.CummaxOp(x, 0, propagate_nan=False),
    h.CumminOp: lambda x: h.CumminOp(x, 0),
    h.SortOp: lambda x: h.SortOp(x, 0, descending=True),
    h.ReduceWithIndexOp: lambda x, best, at: h.ReduceWithIndexOp("max", [x], [best, at], [1]),
    h.HistogramOp: lambda x, mask: h.HistogramOp(x, 4, mask),
    h.MulExtOp: lambda a, b: h.MulExtOp(a, b),
    h.GroupMatmulOp: lambda w, x, n, init: h.GroupMatmulOp(w, x, n, init),
    h.MatmulMxOp: lambda a, b, sa, sb, acc: h.MatmulMxOp(a, b, sa, sb, acc),
    h.EmbeddingGatherOp: lambda table, i, init, bound, o, n: h.EmbeddingGatherOp(
        table, i, init, bound, offsets=[o, o], numels=[n, n]
    ),
    h.GatherTOp: lambda m, i, init, bound, dim, stride, n, o: h.GatherTOp(
        m, i, init, bound, dim, strides=[stride], index_shape=[n], offsets=[o]
    ),
    h.IndexPutOp: lambda m, i, x, dim, bound, end, start, stride: h.IndexPutOp(
        m, i, x, dim, bound, ends=[end], starts=[start], strides=[stride]
    ),
    h.ScatterTOp: lambda m, i, x, bound, dim, stride, n, o: h.ScatterTOp(
        m, i, x, bound, dim, strides=[stride], index_shape=[n], offsets=[o]
    ),
    h.GatherLoadOp: lambda m, i, init, burst, mask, other: h.GatherLoadOp(
        m, i, init, burst, mask, other
    ),
    h.ScatterStoreOp: lambda m, i, x, burst, mask: h.ScatterStoreOp(m, i, x, burst, mask),
    h.IndirectLoadOp: lambda m, i, init, mask, other: h.IndirectLoadOp(m, i, init, mask, other),
    h.IndirectStoreOp: lambda m, i, x, mask: h.IndirectStoreOp(m, i, x, mask),
    h.StrideLoadOp: lambda m, init, o, s, n, pad: h.StrideLoadOp(m, init, o, [s], [n], pad),
    h.StrideStoreOp: lambda m, x, o, s, n: h.StrideStoreOp(m, x, o, [s], [n]),
    h.AtomicCasOp: lambda m, old, new: h.AtomicCasOp(m, old, new),
    h.IndirectAtomicOp: lambda x, i, mask, m: h.IndirectAtomicOp("add", m, i, mask, [x]),
    h.AtomicXchgOp: lambda m, new: h.AtomicXchgOp(m, new),
    h.PrintOp: lambda x: h.PrintOp(x, "x = "),
    h.AssertOp: lambda ok: h.AssertOp(ok, "out of range"),
    h.BarrierOp: lambda: h.BarrierOp(),
    h.SymbolicDimOp: lambda: h.SymbolicDimOp("rows"),
}
B, T, M = "memref<8x16xf32>", "tensor<8x16xf32>", "%m : memref<?xf32>"
WRITTEN = {
    f"buffer.alloc unique : {B}": lambda: buffer.AllocOp(MemRefType(f32, [8, 16]), unique=True),
    f"buffer.subview %b[2, 8] [4, 8] [1, 1] : {B} to memref<4x8xf32, strided<[16, 1], offset: 40>>": (
        lambda b: buffer.SubviewOp(b, [2, 8], [4, 8])
    ),
    f"buffer.subview %b[%i, 0] [4, 8] [1, 1] : {B} to memref<4x8xf32, strided<[16, 1], offset: ?>>": (
        lambda b, i: buffer.SubviewOp(b, [i, 0], [4, 8])
    ),
    f"buffer.to_tensor %b writable : {B} to {T}": lambda b: buffer.ToTensorOp(b),
    f"buffer.to_buffer %t : {T} to {B}": lambda t: buffer.ToBufferOp(t),
    f"buffer.to_buffer %t : {T} bind_buffer %b : {B}": lambda t, b: buffer.ToBufferOp(t, b),
    f"buffer.copy %a, %b : {B} to {B}": lambda a, b: buffer.CopyOp(a, b),
    f"hfusion.store {{atomic_kind = #hfusion.atomic_kind<add>}} ins(%a : {B}) outs(%b : {B})": (
        lambda a, b: h.StoreOp(a, b, atomic="add")
    ),
    f"hfusion.sort ins(%x : {T}) descending = false sort_axis = -1 -> {T}, tensor<8x16xi32>": (
        lambda x: h.SortOp(x, with_indices=True)
    ),
    "hfusion.histogram %x, 4 : tensor<8xi32> -> tensor<4xi64>": (
        lambda x: h.HistogramOp(x, 4, count_type=i64)
    ),
    f"hfusion.atomic_xchg ins(%x : {T}) outs(%m : {T}) -> {T}": lambda m, x: h.AtomicXchgOp(m, x),
    f"hfusion.gather_load ins({M}, %i : tensor<8x16xi32>, %n : i64) outs(%init : {T}) "
    "{cache = #hfusion.cache_modifier<ca>, evict = #hfusion.eviction_policy<EvictLast>, "
    f"isVolatile = true}} -> {T}": lambda m, i, init, n: h.GatherLoadOp(
        m, i, init, n, cache="ca", evict="EvictLast", volatile=True
    ),
}
CASES = {describe(op)[1]: build for op, build in DOCUMENTED.items()} | WRITTEN


def name_in(example):
    return next(word for word in example.split() if word.startswith(("hfusion.", "buffer.")))


def module_of(block):
    return ModuleOp(
        [func.FuncOp("f", (block.arg_types, block.last_op.operand_types), Region(block))]
    )


def test_every_op_is_covered():
    ops = [*h.HFusion.operations, *buffer.Buffer.operations]
    assert {op.name for op in ops} == set(map(name_in, CASES))
    assert [op.name for op in ops if op.__init__ is IRDLOperation.__init__] == []


@pytest.mark.parametrize("example", CASES, ids=name_in)
def test_a_constructor_builds_what_the_text_says(example):
    expected = in_function(example)
    arguments = expected.body.block.first_op.args
    block = Block(arg_types=[value.type for value in arguments])
    with ImplicitBuilder(block):
        op = CASES[example](**{old.name_hint: new for old, new in zip(arguments, block.args)})
        func.ReturnOp(*op.results)
    text.verify(built := module_of(block))
    assert built.is_structurally_equivalent(expected), hx.to_mlir(built)


def test_ops_stand_for_their_results_and_the_program_runs():
    block = Block(arg_types=[TensorType(f32, [8, 16])])
    with ImplicitBuilder(block) as (x,):
        whole = buffer.ToBufferOp(h.FlipOp(x, 1))
        top = buffer.SubviewOp(whole, [arith.ConstantOp(IntegerAttr(2, IndexType())), 8], [4, 8])
        part = buffer.AllocOp(MemRefType(f32, [4, 8], memory_space=hivm.UB))
        buffer.CopyOp(top, part)
        init = tensor.EmptyOp([], TensorType(f32, [4, 8]))
        func.ReturnOp(h.ElemwiseUnaryOp("relu", [buffer.ToTensorOp(part)], init))
    data = np.arange(128, dtype=np.float32).reshape(8, 16) - 64
    result = hx.run(module_of(block), [data]).outputs["result0"]
    assert (result == np.maximum(data[2:6, 7::-1], 0)).all()


def test_a_subview_with_no_type_says_which_rule_it_breaks():
    with pytest.raises(VerifyException, match="rule 5"):
        buffer.SubviewOp(buffer.AllocOp(MemRefType(f32, [8, 16])), [0], [8])


@pytest.mark.parametrize(("package", "dialect"), [(h, h.HFusion), (hivm, hivm.Hivm)])
def test_each_member_of_a_dialect_is_a_name_of_its_package(package, dialect):
    members = [*dialect.operations, *dialect.attributes]
    members += [each.enum_type for each in dialect.attributes if hasattr(each, "enum_type")]
    assert [each for each in members if getattr(package, each.__name__) is not each] == []
