"""The `tt` dialect: each op's constructor builds its documented text, and bad ops are refused."""

import re

import pytest
from xdsl.builder import ImplicitBuilder
from xdsl.dialects import arith, func
from xdsl.dialects.builtin import IntegerAttr, ModuleOp, StringAttr, f16, f32, i32
from xdsl.ir import Block, Region
from xdsl.traits import IsTerminator

import hfusion_xdsl as hx
from hfusion_xdsl import text
from hfusion_xdsl.dialects import ascend, effects, tt
from support.examples import in_function
from support.op_reference import describe


def summing(op, terminator):
    with ImplicitBuilder(op.body) as (a, b):
        terminator(arith.AddfOp(a, b))
    return op


def identity_map(x):
    with ImplicitBuilder(block := Block(arg_types=[f32])) as (a,):
        tt.MapElementwiseReturnOp(a)
    return tt.MapElementwiseOp([x], [f32], Region(block))


# How to build the example in each op's docstring. A parameter is the value of that name.
DOCUMENTED = {
    tt.GetProgramIdOp: lambda: tt.GetProgramIdOp(0),
    tt.GetNumProgramsOp: lambda: tt.GetNumProgramsOp("y"),
    tt.PrintOp: lambda x: tt.PrintOp(" x: ", [x]),
    tt.AssertOp: lambda ok: tt.AssertOp(ok, "out of range"),
    tt.AnnotationOp: lambda x: tt.AnnotationOp(x, {"hivm.multi_buffer": IntegerAttr(2, i32)}),
    tt.CustomOp: lambda: tt.CustomOp("sync_block_all", [StringAttr("all"), IntegerAttr(1, i32)]),
    tt.IntToPtrOp: lambda address: tt.IntToPtrOp(address, tt.PointerType(f32)),
    tt.PtrToIntOp: lambda p: tt.PtrToIntOp(p),
    tt.BitcastOp: lambda p: tt.BitcastOp(p, tt.PointerType(f32)),
    tt.FpToFpOp: lambda x: tt.FpToFpOp(x, f16, "rtz"),
    tt.PreciseSqrtOp: lambda x: tt.PreciseSqrtOp(x),
    tt.PreciseDivFOp: lambda x, y: tt.PreciseDivFOp(x, y),
    tt.MulhiUIOp: lambda x, y: tt.MulhiUIOp(x, y),
    tt.ClampFOp: lambda x, low, high: tt.ClampFOp(x, low, high),
    tt.ModOp: lambda a, b: tt.ModOp(a, b),
    tt.ExternElementwiseOp: lambda x: tt.ExternElementwiseOp([x], "__hmf_tanhf", f32),
    tt.ElementwiseInlineAsmOp: lambda x: tt.ElementwiseInlineAsmOp(
        "mov $0, $1", "=r,r", [x], [x.type]
    ),
    tt.MakeRangeOp: lambda: tt.MakeRangeOp(0, 8),
    tt.SplatOp: lambda x: tt.SplatOp(x, [4]),
    tt.UnsplatOp: lambda x: tt.UnsplatOp(x),
    tt.ExpandDimsOp: lambda x: tt.ExpandDimsOp(x, 1),
    tt.BroadcastOp: lambda x: tt.BroadcastOp(x, [4, 8]),
    tt.ReshapeOp: lambda x: tt.ReshapeOp(x, [32], allow_reorder=True),
    tt.TransOp: lambda x: tt.TransOp(x, [1, 0]),
    tt.FlipOp: lambda x: tt.FlipOp(x, 1),
    tt.JoinOp: lambda a, b: tt.JoinOp(a, b),
    tt.CatOp: lambda a, b: tt.CatOp(a, b),
    tt.SplitOp: lambda x: tt.SplitOp(x),
    tt.GatherOp: lambda x, i: tt.GatherOp(x, i, 1),
    tt.AddPtrOp: lambda p, i: tt.AddPtrOp(p, i),
    tt.MakeTensorPtrOp: lambda p, n, stride, offset: tt.MakeTensorPtrOp(
        p, [n], [stride], [offset], [8], [0]
    ),
    tt.AdvanceOp: lambda block, step: tt.AdvanceOp(block, [step]),
    tt.LoadOp: lambda p, mask, other: tt.LoadOp(p, mask, other, cache="cg"),
    tt.StoreOp: lambda p, x, mask: tt.StoreOp(p, x, mask),
    tt.AtomicRMWOp: lambda p, x, mask: tt.AtomicRMWOp("fadd", p, x, mask),
    tt.AtomicCASOp: lambda p, cmp, x: tt.AtomicCASOp(p, cmp, x),
    tt.MakeTensorDescOp: lambda p, n, stride: tt.MakeTensorDescOp(p, [n], [stride], [8]),
    tt.DescriptorLoadOp: lambda d, i: tt.DescriptorLoadOp(d, [i]),
    tt.DescriptorStoreOp: lambda d, i, x: tt.DescriptorStoreOp(d, x, [i]),
    tt.IndirectLoadOp: lambda p, i, mask: tt.IndirectLoadOp(p, i, mask),
    tt.IndirectStoreOp: lambda p, i, x: tt.IndirectStoreOp(p, i, x),
    tt.IndexSelectSimdOp: lambda p, i, m, n, o: tt.IndexSelectSimdOp(
        p, i, 0, [m, n], [o, o], [-1, 8]
    ),
    tt.ReduceOp: lambda x: summing(tt.ReduceOp([x], 0), tt.ReduceReturnOp),
    tt.ScanOp: lambda x: summing(tt.ScanOp([x], 0), tt.ScanReturnOp),
    tt.MapElementwiseOp: identity_map,
    tt.SortOp: lambda x: tt.SortOp(x, 0, descending=True),
    tt.HistogramOp: lambda x: tt.HistogramOp(x, 8),
    tt.DotOp: lambda a, b, c: tt.DotOp(a, b, c),
    tt.DotScaledOp: lambda a, b, c, s: tt.DotScaledOp(a, b, c, s, None, "bf16", "bf16"),
}


ONLY_READ = (
    *(tt.EmbeddingGatherOp, tt.GatherOutToUbOp, tt.IndexPutOp, *ascend.Ascend.operations),
    *(tt.DescriptorReduceOp, tt.DescriptorGatherOp, tt.DescriptorScatterOp),
)


@pytest.mark.parametrize("cls", ONLY_READ, ids=lambda cls: cls.name)
def test_an_op_without_a_constructor_reads_back(cls):
    module = in_function(describe(cls)[1])
    for generic in (False, True):
        assert text.parse(text.to_mlir(module, generic=generic)).is_structurally_equivalent(module)


def test_every_op_is_covered():
    ops = {
        op
        for op in (*tt.Tt.operations, *ascend.Ascend.operations)
        if not op.has_trait(IsTerminator)
    }
    assert ops - {tt.FuncOp, tt.CallOp} == {*DOCUMENTED, *ONLY_READ}


@pytest.mark.parametrize("cls", DOCUMENTED, ids=lambda cls: cls.name)
def test_a_constructor_builds_the_example_which_reads_back(cls):
    expected = in_function(describe(cls)[1])
    arguments = expected.body.block.first_op.args
    block = Block(arg_types=[value.type for value in arguments])
    with ImplicitBuilder(block):
        op = DOCUMENTED[cls](**{old.name_hint: new for old, new in zip(arguments, block.args)})
        func.ReturnOp(*op.results)
    built = ModuleOp([func.FuncOp("f", (block.arg_types, op.result_types), Region(block))])
    text.verify(built)
    assert built.is_structurally_equivalent(expected), hx.to_mlir(built)
    for generic in (False, True):
        assert text.parse(text.to_mlir(built, generic=generic)).is_structurally_equivalent(built)


@pytest.mark.parametrize(
    ("cls", "reads", "writes"),
    [(tt.LoadOp, 1, 0), (tt.StoreOp, 0, 1), (tt.AtomicRMWOp, 1, 1), (tt.AtomicCASOp, 1, 1)],
)
def test_an_access_has_its_effects_on_its_pointer(cls, reads, writes):
    op = next(op for op in in_function(describe(cls)[1]).walk() if isinstance(op, cls))
    assert effects.effects_of(op) == effects.Effects((op.ptr,) * reads, (op.ptr,) * writes)


def test_only_what_touches_memory_or_is_seen_is_impure():
    impure = set()
    for cls in DOCUMENTED:
        op = next(op for op in in_function(describe(cls)[1]).walk() if isinstance(op, cls))
        impure |= set() if effects.is_pure(op) else {cls.name.removeprefix("tt.")}
    assert impure == {
        *("load", "store", "atomic_rmw", "atomic_cas", "descriptor_load", "descriptor_store"),
        *("print", "assert", "annotation", "custom"),
        *("indirect_load", "indirect_store", "index_select_simd"),
    }


REFUSED = """
tt.make_range {start = 0 : i32, end = 4 : i32} : tensor<8xi32>   # must have type tensor<4xi32>
tt.splat %x : f32 -> tensor<4xi32>   # element type
tt.splat %x : f32 -> tensor<?xf32>   # static shapes
tt.broadcast %x : tensor<2xf32> -> tensor<4xf32>   # cannot broadcast [2] to [4]
tt.expand_dims %x {axis = 2 : i32} : tensor<2xf32> -> tensor<2x1xf32>   # axis 2 names no dim
tt.reshape %x : tensor<2xf32> -> tensor<4xf32>   # differ in element count
tt.trans %x {order = array<i32: 0, 0>} : tensor<2x2xf32> -> tensor<2x2xf32>   # a dim twice
tt.join %x, %x : tensor<2xf32> -> tensor<4xf32>   # must have type tensor<2x2xf32>
tt.split %x : tensor<2x3xf32> -> tensor<2xf32>   # must have type tensor<2x2xf32>
tt.gather %x[%i] {axis = 0 : i32} : (tensor<2x2xf32>, tensor<2x3xi32>) -> tensor<2x3xf32>   # off the axis
tt.addptr %p, %i : tensor<4x!tt.ptr<f32>>, tensor<2xi32>   # must have type tensor<4xi32>
tt.addptr %p, %i : !tt.ptr<tensor<4xf32>>, i32   # must hold pointers
tt.load %p {boundaryCheck = array<i32: 0>} : tensor<4x!tt.ptr<f32>>   # only a block pointer
tt.load %p {boundaryCheck = array<i32: 1>} : !tt.ptr<tensor<4xf32>>   # checked dim 1 names no dim
tt.load %p {padding = 2 : i32} : !tt.ptr<tensor<4xi32>>   # padded with NaN must hold floats
tt.load %p {padding = 3 : i32} : !tt.ptr<tensor<4xf32>>   # no PaddingOption numbered 3
tt.load %p, %mask : !tt.ptr<tensor<4xf32>>   # a block pointer may not have
tt.advance %p, [%i, %i] : <tensor<4xf32>>   # one for each dim
tt.atomic_rmw add, acq_rel, gpu, %p, %x : (!tt.ptr<f32>, f32) -> f32   # must hold integers
tt.atomic_cas acq_rel, gpu, %p, %x, %x : (!tt.ptr<i32>, i64, i64) -> i64   # must have type i32
tt.bitcast %x : f32 -> i16   # one width
tt.bitcast %p : !tt.ptr<f32> -> i64   # must hold pointers
tt.int_to_ptr %x : i32 -> !tt.ptr<f32>   # i64
tt.fp_to_fp %x : f32 -> f16   # needs a rounding mode
tt.dot %a, %a, %c : tensor<2x4xf32> * tensor<2x4xf32> -> tensor<2x4xf32>   # cannot add the product
tt.sort %x, 1, true : tensor<4xf32> -> tensor<4xf32>   # dim 1 names no dim
tt.call @nowhere() : () -> ()   # no tt.func of this module
"tt.reduce"(%x) <{axis = 0 : i32}> ({ ^bb0(%a: f32): tt.reduce.return %a : f32 }) : (tensor<4xf32>) -> f32   # arguments must be (f32, f32)
"""


@pytest.mark.parametrize("line", REFUSED.strip().splitlines(), ids=lambda line: line.split()[0])
def test_a_bad_op_is_refused_with_the_reason(line):
    example, reason = line.split("   # ")
    with pytest.raises(hx.CompileError, match=re.escape(reason)):
        text.verify(in_function(example))


SCALED = "lhs = e4m3 rhs = e2m1"
A, B, C, S = "tensor<2x32xi8>", "tensor<16x4xi8>", "tensor<2x4xf32>", "tensor<4x1xi8>"
LATER_SPELLINGS = {
    "ascend.flip %x, 0 : tensor<4xf32> -> tensor<4xf32>": "tt.flip %x, 0 : tensor<4xf32> ->",
    "ascend.sort %x, 0, true : tensor<4xf32> -> tensor<4xf32>": "tt.sort %x, 0, true :",
    "tt.advance %p, [%i] : !tt.ptr<tensor<4xf32>>": "tt.advance %p, [%i] : <tensor<4xf32>>",
    "tt.load %p evictionPolicy = evict_last cacheModifier = ca : !tt.ptr<f32>": (
        "tt.load %p cacheModifier = ca evictionPolicy = evict_last : !tt.ptr<f32>"
    ),
    f"tt.dot_scaled %a, %b scale %s, %c {SCALED} {{fastMath = false}} : {A} * {B}, {S} -> {C}": (
        f"tt.dot_scaled %a, %b, %c, %s {SCALED} {{lhs_unscaled, fastMath = false}} : {A}, {B}, {C}"
    ),
    "scope.scope : () -> () { scope.return } {noinline}": "scf.execute_region",
}


@pytest.mark.parametrize("later", LATER_SPELLINGS, ids=lambda line: line.split()[0])
def test_a_later_spelling_is_printed_as_release_3_2_has_it(later):
    printed = text.to_mlir(in_function(later))
    assert LATER_SPELLINGS[later] in printed
    assert text.to_mlir(text.parse(printed)) == printed


def test_a_slice_whose_sizes_are_not_yet_folded_is_read():
    module = text.parse("""tt.func @f(%x: tensor<8xf32>, %at: index) {
      %n = arith.constant 4 : i32
      %size = arith.index_cast %n : i32 to index
      %part = tensor.extract_slice %x[%at] [%size] [1] : tensor<8xf32> to tensor<4xf32>
      tt.return
    }""")
    assert "tensor.extract_slice %x[%at] [4] [1]" in text.to_mlir(module)
