"""Turns `memref.alloca` into `memref.alloc`, so that later passes see only the latter."""

from xdsl.dialects import memref
from xdsl.pattern_rewriter import PatternRewriter, RewritePattern, op_type_rewrite_pattern


class AllocaAsAlloc(RewritePattern):
    """The machine has no stack for buffers, and all are placed by their live ranges anyway."""

    @op_type_rewrite_pattern
    def match_and_rewrite(self, op: memref.AllocaOp, rewriter: PatternRewriter) -> None:
        alloc = memref.AllocOp(op.dynamic_sizes, op.symbol_operands, op.memref.type)
        alloc.location = op.location
        rewriter.replace(op, alloc)
