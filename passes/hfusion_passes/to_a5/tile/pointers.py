"""The accesses of GM that need more once the nests are tiled."""

from dataclasses import replace

from xdsl.dialects import affine, memref, scf
from xdsl.ir import Block, Region
from xdsl.pattern_rewriter import PatternRewriter, RewritePattern, op_type_rewrite_pattern
from xdsl.rewriter import InsertPoint

from hfusion_xdsl.algebra.elements import I64, bitcast, kind_of, resize
from hfusion_xdsl.algebra.from_ir import Scalars, offset, scalar
from hfusion_xdsl.algebra.index import ONE, ZERO
from hfusion_xdsl.dialects import hivm

from ...nests.bounds import Domain
from ...nests.emit import Emitter
from ...nests.views import View, on_chip, view_of
from .transfers import UNMOVABLE, Transfer


class ScalarStoreAsTransfer(RewritePattern):
    """A scalar store stays in its core's cache, which DMA does not see and which writes back whole
    lines, over what other cores have stored. So the element goes by way of UB."""

    @op_type_rewrite_pattern
    def match_and_rewrite(
        self, op: memref.StoreOp | affine.StoreOp, rewriter: PatternRewriter
    ) -> None:
        if not on_chip(op.memref):
            store_by_transfer(op, rewriter)


def store_by_transfer(
    op: memref.StoreOp | affine.StoreOp, rewriter: PatternRewriter
) -> hivm.StoreOp:
    """A type that DMA does not move goes as the bits of an i64."""
    emitter, view = Emitter(InsertPoint.before(op), op), view_of(op.memref)
    if isinstance(op, affine.StoreOp):
        index = Scalars().affine(op.map.data, op.indices)
    else:
        index = list(map(offset, op.indices))
    value, element = op.value, emitter.memref(View(view.root, view.address(index), (ONE,), (ONE,)))
    if view.kind in UNMOVABLE:
        value = emitter.value((bitcast if view.kind.is_float else resize)(scalar(value), I64))
        element = emitter.insert(hivm.BitcastOp(element, I64.type)).result
    cell = emitter.alloc(kind_of(value.type), [ONE], hivm.UB)
    emitter.insert(memref.StoreOp.get(value, cell, [emitter.value(ZERO)]))
    transfer = emitter.insert(hivm.StoreOp(cell, element))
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
