"""Turn a copy out of a temporary buffer into a store of a tensor, which fusion can forward."""

from xdsl.dialects import builtin, memref
from xdsl.ir import Operation
from xdsl.pattern_rewriter import PatternRewriter, RewritePattern, op_type_rewrite_pattern
from xdsl.rewriter import InsertPoint

from hfusion_xdsl.dialects import hivm, upstream

from ..nests.emit import Emitter
from ..nests.views import is_memref, memref_type


class ForwardCopy(RewritePattern):
    """`al.copy(bl.to_buffer(x), view)` needs no buffer for `x`: a load can go straight to the view.

    A copy is the same as reading a tensor and storing it. It is written so if its source is a
    buffer that later steps can then remove: one made from a tensor, or one that stages a load.
    """

    @op_type_rewrite_pattern
    def match_and_rewrite(self, op: hivm.CopyOp, rewriter: PatternRewriter) -> None:
        source, destination = op.operands[:2]
        if op.pad_mode or not (is_memref(source) and is_memref(destination)):
            return
        if memref_type(source).shape != memref_type(destination).shape:
            return
        dead: list[Operation] = []
        while isinstance(cast := source.owner, memref.MemorySpaceCastOp) and source.has_one_use():
            dead.append(cast)
            source = cast.source
        maker, insert = source.owner, Emitter(InsertPoint.before(op), op).insert
        if isinstance(maker, upstream.ToMemrefOp) and source.has_one_use():
            value = maker.tensor
            dead.append(maker)
        elif isinstance(maker, memref.AllocOp) and _has_no_space(maker):
            value = insert(upstream.ToTensorOp(source)).tensor
        else:
            return
        insert(upstream.MaterializeInDestinationOp(value, destination))
        for each in (op, *dead):
            rewriter.erase(each)


def _has_no_space(op: memref.AllocOp) -> bool:
    return isinstance(memref_type(op.memref).memory_space, builtin.NoneAttr)
