"""Each rule refuses an op that breaks it, at that op's line, and gives the values."""

import re

import pytest
from xdsl.dialects import arith, func
from xdsl.dialects.builtin import ModuleOp, TensorType, f32, i1, i32
from xdsl.ir import Block, Region

from hfusion_xdsl import text
from hfusion_xdsl.diagnostics import CompileError
from hfusion_xdsl.dialects import hfusion, upstream

TYPES = {
    "a": "tensor<2x4xf32>",
    "b": "tensor<2x3xf32>",
    "h": "tensor<2x4xf16>",
    "i": "tensor<2x4xi32>",
    "r": "tensor<4xf32>",
    "z": "tensor<f32>",
    "d": "tensor<?x4xf32>",
    "m": "memref<2x4xf32>",
    "x": "f32",
    "n": "index",
}

BROKEN = """
hfusion.interleave %a, %b : !a, !b -> tensor<2x8xf32>   # shape [2, 4] (that of the first), but has [2, 3]
hfusion.interleave %a, %h : !a, !h -> tensor<2x8xf32>   # f32, but has f16
hfusion.interleave %a, %a : !a, !a -> !a   # [2, 8]
hfusion.interleave %d, %a : !d, !a -> tensor<3x8xf32>   # [2, 8]
hfusion.interleave %a, %a : !a, !a -> tensor<2x8xf16>   # f32, but has f16
hfusion.interleave %z, %z : !z, !z -> !z   # tensor<f32> has none
hfusion.interleave %a : !a -> !a   # needs 2 inputs, but has 1
hfusion.deinterleave %b channel<0> : !b -> tensor<2x1xf32>   # must be even, but is 3
hfusion.deinterleave %a channel<-2> : !a -> tensor<2x2xf32>   # but is -2
hfusion.deinterleave %a channel<all> : !a -> tensor<2x2xf32>   # needs 2 results
hfusion.deinterleave %a channel<0> : !a -> !a   # [2, 2]
hfusion.flip %a : !a flip_axis = -3 -> !a   # from -2 to 1
hfusion.flip %z : !z flip_axis = 0 -> !z   # rank 0
hfusion.flip %a : !a flip_axis = 0 -> !h   # f32, but has f16
hfusion.gather ins(%a, %i : !a, !i) outs(%a : !a) axis = -1 -> !a   # from 0 to 1
hfusion.gather ins(%a, %a : !a, !a) outs(%a : !a) axis = 0 -> !a   # but are f32
hfusion.gather ins(%b, %i : !b, !i) outs(%a : !a) axis = 0 -> !a   # [?, 3]
hfusion.gather ins(%a, %i : !a, !i) outs(%b : !b) axis = 1 -> !b   # that of the index
hfusion.gather ins(%h, %i : !h, !i) outs(%a : !a) axis = 1 -> !a   # f16, but has f32
hfusion.gather ins(%a, %i : !a, !i) outs(%a : !a) axis = 1 -> !d   # but are (tensor<?x4xf32>)
hfusion.gather ins(%m, %i : !m, !i) outs(%a : !a) axis = 1 -> !a   # has both
hfusion.arange strides[%n] outs(%i : !i) -> !i   # needs 2 strides
hfusion.arange strides[%n] outs(%r : !r) -> !r   # init has f32
hfusion.elemwise_unary ins(%b : !b) outs(%a : !a) -> !a   # input 0 must have shape [2, 4]
hfusion.elemwise_unary ins(%i : !i) outs(%i : !i) -> !i   # 'sqrt' works on floats
hfusion.elemwise_binary ins(%i : !i) outs(%i : !i) -> !i   # needs 2 inputs
hfusion.compare ins(%a, %a : !a, !a) outs(%i : !i) -> !i   # i1, but has i32
hfusion.select ins(%i, %a, %a : !i, !a, !a) outs(%a : !a) -> !a   # i1, but has i32
hfusion.bitcast ins(%h : !h) outs(%i : !i) -> !i   # f16 and i32
hfusion.cumsum %a : !a cum_dims = [2] reverse = false -> !a   # cum_dim 2
hfusion.cumsum %a : !a cum_dims = [1] reverse = false -> !b   # [2, 4]
linalg.transpose ins(%a : !a) outs(%a : !a) permutation = [0, 2]   # [0, 2]
linalg.transpose ins(%a : !a) outs(%a : !a) permutation = [1, 0]   # [4, 2]
linalg.broadcast ins(%r : !r) outs(%h : !h) dimensions = [0]   # f32, but has f16
linalg.broadcast ins(%z : !z) outs(%a : !a) dimensions = [1, 1]   # twice
linalg.reduce { arith.addf } ins(%a : !a) outs(%r : !r) dimensions = [1]   # [2]
linalg.map { arith.negf } ins(%b : !b) outs(%a : !a)   # [2, 4]
linalg.matmul ins(%a, %a : !a, !a) outs(%a : !a) -> !a   # [4, ?]
linalg.fill ins(%r : !r) outs(%a : !a) -> !a   # not with tensor<4xf32>
tensor.extract_slice %r[1] [2] [3] : !r to tensor<2xf32>   # reaches index 4
tensor.extract_slice %r[0] [2] [-1] : !r to tensor<2xf32>   # reaches index -1
tensor.extract_slice %r[%n] [5] [1] : !r to tensor<5xf32>   # reaches index 4
tensor.extract_slice %r[5] [%n] [1] : !r to tensor<?xf32>   # reaches index 5
tensor.extract_slice %r[-1] [1] [1] : !r to tensor<1xf32>   # negative
tensor.extract_slice %a[0, 0] [2, 4] [1, 1] : !a to !r   # shape [2, 4]
tensor.extract_slice %a[0] [2] [1] : !a to tensor<2xf32>   # needs 2 offsets
tensor.insert_slice %b into %a[0, 2] [2, 3] [1, 1] : !b into !a   # reaches index 4
tensor.pad %r low[1] high[1] { ^bb0(%j: index): tensor.yield %x : f32 } : !r to tensor<7xf32>   # [6]
tensor.pad %r low[1] high[1] { ^bb0(%j: index): tensor.yield %j : index } : !r to tensor<6xf32>   # (f32), but are (index)
tensor.concat dim(0) %a, %b : (!a, !b) -> tensor<4x4xf32>   # [?, 4]
tensor.concat dim(1) %a, %b : (!a, !b) -> tensor<2x8xf32>   # [2, 7]
tensor.concat dim(-1) %a, %b : (!a, !b) -> tensor<2x7xf32>   # dim -1
tensor.collapse_shape %a [[0, 1]] : !a into tensor<9xf32>   # [8], not [9]
tensor.collapse_shape %a [[0]] : !a into tensor<2xf32>   # each of the 2 dims
tensor.expand_shape %r [[0, 1]] output_shape [1, 4] : !r into tensor<2x2xf32>   # [1, 4]
tensor.empty() : !d   # one for each '?'
tensor.extract %a[%n] : !a   # needs 2 indices
memref.subview %m[0, 0] [1, 4] [1, 1] : !m to memref<3xi8>   # f32, but has i8
memref.subview %m[1, 0] [1, 4] [1, 1] : !m to memref<4xf32>   # offset 4
memref.subview %m[0, 0] [2, 2] [1, 1] : !m to memref<2x2xf32>   # strides [4, 1]
memref.reinterpret_cast %m to offset: [0], sizes: [4], strides: [2] : !m to memref<4xf32>   # strides [2]
memref.cast %m : !m to memref<?x3xf32>   # [2, 4]
memref.get_global @nothing : !m   # @nothing
bufferization.to_tensor %m : !m to !b   # not tensor<2x3xf32>
bufferization.materialize_in_destination %b in writable %m : (!b, !m) -> ()   # [2, 3]
annotation.mark %b keys = ["bind_buffer"] values = [%m : !m] : !b   # [2, 3]
arith.sitofp %i : !i to !b   # one shape
arith.extf %a : !a to !h   # wider than f32
arith.truncf %x upward : f32 to f16   # rounding mode
%u = arith.addf %x, %v : f32 %v = arith.addf %x, %x : f32   # not defined before it
%u = arith.addf %x, %u : f32   # not defined before it
arith.addf %x, %nowhere : f32   # undefined value %nowhere
hfusion.interleve %a, %a   # did you mean 'hfusion.interleave'
"affine.for"() <{lowerBoundMap = affine_map<() -> (0)>, upperBoundMap = affine_map<() -> (4)>, step = 0 : index, operandSegmentSizes = array<i32: 0, 0, 0>}> ({ ^bb0(%j: index): affine.yield }) : () -> ()   # positive step
%e = tensor.empty() : tensor<4xindex> %mapped = "linalg.map"(%e) ({ %at = "linalg.index"() <{dim = 0 : f32}> : () -> index linalg.yield %at : index }) : (tensor<4xindex>) -> tensor<4xindex>   # integer `dim`
"hfusion.flip"(%r) <{flip_axis = 0}> {flip_axis = 1} : (!r) -> !r   # both as a property
arith.negf %x {mode = #hfusion.round_mod<rint>} : f32   # 'hfusion.round_mod' is not registered
func.call @f(%x) : (f32) -> ()   # but are (f32)
func.call @g() : () -> ()   # @g, which is no func.func
scf.forall (%j) = (0) to (4) step (0) {}   # positive steps
scf.forall (%j) in (4, 4) {}   # needs 2 lower bounds
scf.forall (%j) in (4) { scf.forall.in_parallel { tensor.parallel_insert_slice %r into %r[0] [4] [1] : !r into !r } }   # only to the shared_outs
scf.forall (%j) in (4) shared_outs(%o = %r) -> (!r) { scf.forall.in_parallel { tensor.parallel_insert_slice %r into %o[1] [4] [1] : !r into !r } }   # reaches index 4
%mm = memref.alloc() : memref<2x4xf32> memref.transpose %mm (i, j) -> (j, i) : memref<2x4xf32> to memref<4x2xf32>   # strides [1, 4]
%mm = memref.alloc() : memref<2x2xf32> memref.transpose %mm (i, j) -> (i, i) : memref<2x2xf32> to memref<2x2xf32>   # each of 2 dims once
math.isnan %n : index   # works on floats
linalg.add ins(%x, %r : f32, !r) outs(%a : !a) -> !a   # input 1 must have shape
tt.load %a : !a   # needs pointers
arith.constant dense<[1, 2]> : tensor<3xi8>   # shape [2]
arith.constant dense<256> : tensor<3xi8>   # 256 is out of range
arith.constant dense<"0x0102"> : tensor<3xi8>   # 2 bytes
"""

VALID = """
tensor.extract_slice %r[3] [4] [-1] : !r to !r
tensor.extract_slice %r[4] [0] [1] : !r to tensor<0xf32>
tensor.extract_slice %r[4] [%n] [1] : !r to tensor<?xf32>
tensor.extract_slice %a[1, 0] [1, 4] [9, 1] : !a to !r
hfusion.interleave %d, %a : !d, !a -> tensor<?x8xf32>
"""


def function(line):
    arguments = ", ".join(f"%{name}: {type}" for name, type in TYPES.items())
    return (
        f"func.func @f({arguments}) {{\n{re.sub(r'!(.)', lambda m: TYPES[m[1]], line)}\nreturn\n}}"
    )


@pytest.mark.parametrize("case", BROKEN.strip().splitlines())
def test_refuses(case):
    line, expected = case.split("   # ")
    with pytest.raises(CompileError, match=rf"^f.mlir:2:\d+: error: [^\n]*{re.escape(expected)}"):
        text.parse(function(line), "f.mlir")


@pytest.mark.parametrize("line", VALID.strip().splitlines())
def test_accepts(line):
    assert line.split()[0] in text.to_mlir(text.parse(function(line)))


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        (
            "%c = arith.constant 1 : i32\nfunc.func @f() -> i32 {\nreturn %c : i32 }",
            "3:1: .*not defined",
        ),
        ("func.func private @f()\nfunc.func private @f()", "2:1: .*@f a second time"),
        ("func.func @f() {\n%c = arith.constant 1 : i32\n}", "2:1: .*no terminator"),
        (
            "func.func @f(%c: i1) -> i1 {\ncf.cond_br %c, ^a, ^b\n^a:\n%x = arith.constant true\n"
            "cf.br ^b\n^b:\nreturn %x : i1 }",
            "7:1: .*not defined before it",
        ),
    ],
)
def test_refuses_a_broken_structure(source, expected):
    with pytest.raises(CompileError, match=expected):
        text.parse(source)


def test_constructors_infer_result_types():
    block = Block(arg_types=[TensorType(type, [2, 4]) for type in (f32, i32, i1)])
    floats, integers, mask = block.args
    one = arith.ConstantOp.from_int_and_width(1, arith.IndexType())
    ops = [
        hfusion.InterleaveOp(floats, floats),
        hfusion.DeinterleaveOp(floats, 1),
        hfusion.FlipOp(floats, -1),
        hfusion.GatherOp(floats, integers, floats, 0),
        hfusion.ArangeOp(integers, [one, one], one),
        hfusion.CastOp(floats, integers, "floor", signs="si2ui"),
        hfusion.CompareOp("vlt", [floats, floats], mask),
        hfusion.SelectOp(mask, floats, floats, floats),
        upstream.ElemwiseBinaryOp("mul", [integers, integers], integers),
    ]
    block.add_ops([one, *ops, func.ReturnOp()])
    text.verify(ModuleOp([func.FuncOp("f", (block.arg_types, ()), Region(block))]))
    shapes = "2x8xf32 2x2xf32 2x4xf32 2x4xf32 2x4xi32 2x4xi32 2x4xi1 2x4xf32 2x4xi32"
    assert [str(op.results[0].type) for op in ops] == [f"tensor<{s}>" for s in shapes.split()]
    assert (ops[2].axis, ops[5].source_unsigned, ops[5].result_unsigned) == (1, False, True)
