"""Patterns for reductions, scans, sorts and histograms."""

from collections.abc import Sequence

from xdsl.dialects import arith
from xdsl.dialects.builtin import TensorType, i1, i32
from xdsl.dialects.linalg import ops as linalg
from xdsl.ir import Block, Operation, Region, SSAValue
from xdsl.pattern_rewriter import PatternRewriter, RewritePattern, op_type_rewrite_pattern
from xdsl.utils.hints import isa

from hfusion_passes.support.first_element import fold_into_first
from hfusion_xdsl.algebra.elements import kind_of
from hfusion_xdsl.algebra.ops import ScalarOp
from hfusion_xdsl.algebra.recurrences import identity_of
from hfusion_xdsl.dialects import hfusion, tt, upstream
from hfusion_xdsl.dialects.shapes import element_of, shape_of

from .build import Builder, bits_of, is_integer
from .combiners import choice_of, plain_folds
from .elementwise import end_with_yield


def _finish(new: Builder, results: Sequence[SSAValue]) -> None:
    """Triton reduces one dim to a scalar, where `linalg` gives a tensor of rank 0."""
    is_scalar = not isa(new.old.result_types[0], TensorType)
    new.finish([new.only_element(each) for each in results] if is_scalar else results)


def fold(new: Builder, value: SSAValue, dims: Sequence[int], by: ScalarOp) -> SSAValue:
    """Reduce by an associative op, starting from its identity."""
    element = element_of(value.type)
    kept = [size for dim, size in enumerate(shape_of(value.type)) if dim not in dims]
    init = new.fill(new.constant(identity_of(by, kind_of(element)), element), kept)
    body = Block(arg_types=[element] * 2)
    body.add_op(end := linalg.YieldOp())
    end.location = new.old.location
    end.operands = [Builder.before(end).apply(by.op_class, *body.args)]
    return new.value(upstream.ReduceOp([value], [init], dims, Region(body)))


class ReduceFromIdentity(RewritePattern):
    """Each operand is combined by one op that has an identity, and so gets a reduction alone."""

    @op_type_rewrite_pattern
    def match_and_rewrite(self, op: tt.ReduceOp, rewriter: PatternRewriter) -> None:
        if folds := plain_folds(op.body.block):
            new, dims = Builder(op, rewriter), [op.axis.value.data]
            _finish(new, [fold(new, value, dims, by) for value, by in zip(op.srcs, folds)])


class ReduceWithIndex(RewritePattern):
    """An argmax or an argmin."""

    @op_type_rewrite_pattern
    def match_and_rewrite(self, op: tt.ReduceOp, rewriter: PatternRewriter) -> None:
        choice, axis = choice_of(op.body.block), op.axis.value.data
        if choice is None or not is_integer(op.srcs[1].type):
            return
        if not choice.unsigned and element_of(op.srcs[0].type) == i1:
            return
        counts = _counts_along(op.srcs[1], axis)
        if choice.ties in ("first", "last") and not counts:
            return
        new, shape = Builder(op, rewriter), shape_of(op.result_types[0])
        inits = [new.empty(element_of(type), shape) for type in op.operand_types]
        kind, left = "max" if choice.largest else "min", choice.ties in ("least", "first")
        new.add(
            found := hfusion.ReduceWithIndexOp(kind, op.srcs, inits, [axis], left, choice.unsigned)
        )
        _finish(new, found.results)


def _counts_along(value: SSAValue, axis: int) -> bool:
    """Whether this is a `tt.make_range` along an axis, repeated along the other dims."""
    op = value.owner
    if isinstance(op, tt.ExpandDimsOp) and (added := op.axis.value.data) != axis:
        return _counts_along(op.src, axis - (added < axis))
    if isinstance(op, tt.BroadcastOp | tt.ReshapeOp):
        before, after = shape_of(op.src.type), shape_of(value.type)
        if isinstance(op, tt.BroadcastOp):
            return before[axis] == after[axis] and _counts_along(op.src, axis)
        return before == (after[axis],) and _counts_along(op.src, 0)
    return isinstance(op, tt.MakeRangeOp)


class ReduceFromFirst(RewritePattern):
    """Any other combiner has no known identity, and takes the elements in order."""

    @op_type_rewrite_pattern
    def match_and_rewrite(self, op: tt.ReduceOp, rewriter: PatternRewriter) -> None:
        if not shape_of(op.srcs[0].type)[op.axis.value.data]:
            return
        new, body = Builder(op, rewriter), op.body
        end_with_yield(body.block)
        for total in body.block.args[: len(op.srcs)]:  # In `linalg` the totals come last.
            total.replace_all_uses_with(body.block.insert_arg(total.type, len(body.block.args)))
            body.block.erase_arg(body.block.args[0])
        _finish(new, fold_into_first(new, op.srcs, op.axis.value.data))


_EXTREMES: dict[type[Operation], tuple[type[hfusion.CummaxOp | hfusion.CumminOp], bool | None]] = {
    arith.MaxSIOp: (hfusion.CummaxOp, None),
    arith.MinSIOp: (hfusion.CumminOp, None),
    arith.MaximumfOp: (hfusion.CummaxOp, True),
    arith.MinimumfOp: (hfusion.CumminOp, True),
    arith.MaxnumfOp: (hfusion.CummaxOp, False),
    arith.MinnumfOp: (hfusion.CumminOp, False),
}
"""With whether a NaN wins."""
_TOTALS = {
    **dict.fromkeys((arith.AddiOp, arith.AddfOp), hfusion.CumsumOp),
    **dict.fromkeys((arith.MuliOp, arith.MulfOp), hfusion.CumprodOp),
}


class ScanAsCumulative(RewritePattern):
    """A running sum, product, maximum or minimum. `hfusion` has no op for any other scan."""

    @op_type_rewrite_pattern
    def match_and_rewrite(self, op: tt.ScanOp, rewriter: PatternRewriter) -> None:
        steps = [each.op_class for each in plain_folds(op.body.block) or ()]
        if not steps or not all(step in _TOTALS or step in _EXTREMES for step in steps):
            return
        if i1 in map(element_of, op.operand_types):
            return
        new, how = Builder(op, rewriter), (op.axis.value.data, bool(op.reverse.value.data))
        scans = [
            _TOTALS[step](value, *how)
            if step in _TOTALS
            else _EXTREMES[step][0](value, *how, _EXTREMES[step][1])
            for value, step in zip(op.srcs, steps)
        ]
        new.finish([new.value(scan) for scan in scans])


class ConvertSort(RewritePattern):
    @op_type_rewrite_pattern
    def match_and_rewrite(self, op: tt.SortOp, rewriter: PatternRewriter) -> None:
        new, axis = Builder(op, rewriter), op.dim.value.data % len(shape_of(op.src.type))
        new.finish([new.value(hfusion.SortOp(op.src, axis, bool(op.descending.value.data)))])


class ConvertHistogram(RewritePattern):
    @op_type_rewrite_pattern
    def match_and_rewrite(self, op: tt.HistogramOp, rewriter: PatternRewriter) -> None:
        new, (bins,) = Builder(op, rewriter), shape_of(op.result.type)
        values = op.src
        if 1 < bits_of(values.type) < 32:  # `hfusion.histogram` would read them as unsigned.
            values = new.resize(values, i32)
        counts = new.value(hfusion.HistogramOp(values, bins, op.mask))
        new.finish([new.resize(counts, element_of(op.result.type))])


PATTERNS = (
    ReduceFromIdentity(),
    ReduceWithIndex(),
    ReduceFromFirst(),
    ScanAsCumulative(),
    ConvertSort(),
    ConvertHistogram(),
)
