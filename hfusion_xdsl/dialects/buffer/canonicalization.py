"""Canonicalization of the buffer dialect."""

from xdsl.dialects import arith
from xdsl.dialects.builtin import IndexType, IntegerAttr
from xdsl.ir import Operation, SSAValue
from xdsl.pattern_rewriter import PatternRewriter, RewritePattern, op_type_rewrite_pattern

from .subview import SubviewOp, mixed_lists


class FoldSubviewOfSubview(RewritePattern):
    """Strides are all 1, so the offsets add."""

    @op_type_rewrite_pattern
    def match_and_rewrite(self, op: SubviewOp, rewriter: PatternRewriter) -> None:
        if not isinstance(parent := op.source.owner, SubviewOp):
            return
        new_ops: list[Operation] = []

        def value(term: SSAValue | int) -> SSAValue:
            if isinstance(term, SSAValue):
                return term
            new_ops.append(arith.ConstantOp(IntegerAttr(term, IndexType())))
            return new_ops[-1].results[0]

        def add(a: SSAValue | int, b: SSAValue | int) -> SSAValue | int:
            if isinstance(a, int) and isinstance(b, int):
                return a + b
            if a == 0 or b == 0:
                return b if a == 0 else a
            new_ops.append(arith.AddiOp(value(a), value(b)))
            return new_ops[-1].results[0]

        inner, sizes, strides = mixed_lists(op)
        offsets = [add(a, b) for a, b in zip(mixed_lists(parent)[0], inner)]
        new_ops.append(SubviewOp(parent.source, offsets, sizes, strides, op.result.type))
        for new in new_ops:
            new.location = op.location
        rewriter.replace(op, new_ops)
