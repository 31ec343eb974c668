"""Patterns for the `tt` ops that make a tensor or move its elements."""

from xdsl.dialects import tensor
from xdsl.dialects.builtin import DenseArrayBase, ShapedType, i32, i64
from xdsl.dialects.linalg import ops as linalg
from xdsl.ir import Attribute, SSAValue
from xdsl.pattern_rewriter import PatternRewriter, RewritePattern, op_type_rewrite_pattern

from hfusion_xdsl.dialects import hfusion, tt
from hfusion_xdsl.dialects.shapes import element_of, shape_of

from .build import Builder


def ramp(
    new: Builder, shape: tuple[int, ...], dim: int, start: int = 0, element: Attribute = i32
) -> SSAValue:
    """Each element's position along one dim, counted from `start`."""
    init = new.empty(element, shape)
    strides = [new.index(each == dim) for each in range(len(shape))]
    return new.value(hfusion.ArangeOp(init, strides, new.index(start)))


def broadcast(new: Builder, value: SSAValue, shape: tuple[int, ...]) -> SSAValue:
    """Repeat the dims of size 1. `linalg.broadcast` only adds dims, so they are dropped first."""
    source = shape_of(value.type)
    if source == shape:
        return value
    added = [dim for dim, size in enumerate(source) if size == 1]
    if len(added) == len(source):
        return new.fill(new.only_element(value), shape)
    value = new.reshape(value, [size for size in source if size != 1])
    init = new.empty(element_of(value.type), shape)
    dims = DenseArrayBase.from_list(i64, added)
    return new.value(linalg.BroadcastOp(value, init, dims, init.type))


class MakeRangeAsArange(RewritePattern):
    @op_type_rewrite_pattern
    def match_and_rewrite(self, op: tt.MakeRangeOp, rewriter: PatternRewriter) -> None:
        new = Builder(op, rewriter)
        new.finish([ramp(new, shape_of(op.result.type), 0, op.start.value.data)])


class SplatAsFill(RewritePattern):
    @op_type_rewrite_pattern
    def match_and_rewrite(self, op: tt.SplatOp, rewriter: PatternRewriter) -> None:
        new = Builder(op, rewriter)
        new.finish([new.fill(op.src, shape_of(op.result.type))])


class UnsplatAsExtract(RewritePattern):
    @op_type_rewrite_pattern
    def match_and_rewrite(self, op: tt.UnsplatOp, rewriter: PatternRewriter) -> None:
        new = Builder(op, rewriter)
        new.finish([new.only_element(op.src)])


class ConvertReshape(RewritePattern):
    @op_type_rewrite_pattern
    def match_and_rewrite(
        self, op: tt.ReshapeOp | tt.ExpandDimsOp, rewriter: PatternRewriter
    ) -> None:
        new = Builder(op, rewriter)
        new.finish([new.reshape(op.src, shape_of(op.result.type))])


class ConvertBroadcast(RewritePattern):
    @op_type_rewrite_pattern
    def match_and_rewrite(self, op: tt.BroadcastOp, rewriter: PatternRewriter) -> None:
        new = Builder(op, rewriter)
        new.finish([broadcast(new, op.src, shape_of(op.result.type))])


class TransAsTranspose(RewritePattern):
    @op_type_rewrite_pattern
    def match_and_rewrite(self, op: tt.TransOp, rewriter: PatternRewriter) -> None:
        new, order = Builder(op, rewriter), list(op.order.get_values())
        if order == sorted(order):
            return new.finish([op.src])
        init = new.empty(element_of(op.src.type), shape_of(op.result.type))
        permutation = DenseArrayBase.from_list(i64, order)
        new.finish([new.value(linalg.TransposeOp(op.src, init, permutation, init.type))])


class ConvertFlip(RewritePattern):
    @op_type_rewrite_pattern
    def match_and_rewrite(self, op: tt.FlipOp, rewriter: PatternRewriter) -> None:
        new, axis = Builder(op, rewriter), op.dim.value.data % len(shape_of(op.src.type))
        new.finish([new.value(hfusion.FlipOp(op.src, axis))])


class JoinAsInterleave(RewritePattern):
    """Interleaves whole rows, so that a reshape which merges the pairs again cancels."""

    @op_type_rewrite_pattern
    def match_and_rewrite(self, op: tt.JoinOp, rewriter: PatternRewriter) -> None:
        new = Builder(op, rewriter)
        halves = (
            op.operands if shape_of(op.lhs.type) else [new.reshape(v, [1]) for v in op.operands]
        )
        rows = new.value(hfusion.InterleaveOp(*halves))
        new.finish([new.reshape(rows, shape_of(op.result.type))])


class SplitAsDeinterleave(RewritePattern):
    """Takes whole rows apart, so that the reshape which made the pairs cancels."""

    @op_type_rewrite_pattern
    def match_and_rewrite(self, op: tt.SplitOp, rewriter: PatternRewriter) -> None:
        new, half = Builder(op, rewriter), shape_of(op.out_lhs.type)
        rows = new.reshape(op.src, (*half[:-1], 2 * half[-1])) if half else op.src
        channels = (new.value(hfusion.DeinterleaveOp(rows, channel)) for channel in (0, 1))
        if isinstance(op.out_lhs.type, ShapedType):
            return new.finish([new.reshape(channel, half) for channel in channels])
        new.finish([new.only_element(channel) for channel in channels])


class CatAsConcat(RewritePattern):
    @op_type_rewrite_pattern
    def match_and_rewrite(self, op: tt.CatOp, rewriter: PatternRewriter) -> None:
        new = Builder(op, rewriter)
        new.finish([new.value(tensor.ConcatOp([op.lhs, op.rhs], 0, op.result.type))])


class ConvertGather(RewritePattern):
    @op_type_rewrite_pattern
    def match_and_rewrite(self, op: tt.GatherOp, rewriter: PatternRewriter) -> None:
        new = Builder(op, rewriter)
        init = new.empty(element_of(op.src.type), shape_of(op.result.type))
        new.finish([new.value(hfusion.GatherOp(op.src, op.indices, init, op.axis.value.data))])


PATTERNS = (
    SplatAsFill(),
    ConvertReshape(),
    ConvertBroadcast(),
    MakeRangeAsArange(),
    UnsplatAsExtract(),
    TransAsTranspose(),
    ConvertFlip(),
    JoinAsInterleave(),
    SplitAsDeinterleave(),
    CatAsConcat(),
    ConvertGather(),
)
