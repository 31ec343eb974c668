"""What the pointers of a Triton kernel need once its nests are tiled."""

from dataclasses import replace

from xdsl.dialects import memref, scf
from xdsl.ir import Block, Region
from xdsl.pattern_rewriter import PatternRewriter, RewritePattern, op_type_rewrite_pattern
from xdsl.rewriter import InsertPoint

from hfusion_xdsl.algebra.from_ir import offset
from hfusion_xdsl.algebra.index import ONE, ZERO
from hfusion_xdsl.dialects import hivm

from ...nests.bounds import Domain
from ...nests.emit import Emitter
from ...nests.views import View, on_chip, view_of
from .transfers import UNMOVABLE, Transfer


class ScalarStoreAsTransfer(RewritePattern):
    """A scalar store stays in its core's cache, which DMA does not see and which writes back whole
    lines, over what other programs have stored. So the element goes by way of UB."""

    @op_type_rewrite_pattern
    def match_and_rewrite(self, op: memref.StoreOp, rewriter: PatternRewriter) -> None:
        if not on_chip(op.memref) and view_of(op.memref).kind not in UNMOVABLE:
            store_by_transfer(op, rewriter)


def store_by_transfer(op: memref.StoreOp, rewriter: PatternRewriter) -> hivm.StoreOp:
    emitter, view = Emitter(InsertPoint.before(op), op), view_of(op.memref)
    cell = emitter.alloc(view.kind, [ONE], hivm.UB)
    emitter.insert(memref.StoreOp.get(op.value, cell, [emitter.value(ZERO)]))
    element = View(view.root, view.address(list(map(offset, op.indices))), (ONE,), (ONE,))
    transfer = emitter.insert(hivm.StoreOp(cell, emitter.memref(element)))
    rewriter.erase(op)
    return transfer


class LoadBackwardsByRows(RewritePattern):
    """DMA loads several rows only if no stride is negative. A test of that chooses between it and a
    transfer for each row. Both use one pipe, so the loop around them stays pipelined."""

    @op_type_rewrite_pattern
    def match_and_rewrite(self, op: hivm.LoadOp, rewriter: PatternRewriter) -> None:
        gm, ub = (replace(view_of(side), value=None) for side in op.operands[:2])
        unproved = [stride for stride in gm.strides if not Domain().holds(stride)]
        if len(gm.sizes) < 2 or not unproved:
            return
        emitter = Emitter(InsertPoint.before(op), op)
        fast, slow = Block([scf.YieldOp()]), Block([scf.YieldOp()])
        emitter.insert(scf.IfOp(emitter.condition(unproved), [], Region(fast), Region(slow)))
        Transfer(gm, ub).emit(Emitter(InsertPoint.at_start(fast), op), load=True)
        Transfer(gm, ub).emit(Emitter(InsertPoint.at_start(slow), op), load=True, max_rank=1)
        rewriter.erase(op)
