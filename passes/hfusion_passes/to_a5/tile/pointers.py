"""The accesses of GM that need more once the nests are tiled."""

from dataclasses import replace

from xdsl.dialects import affine, func, memref, scf
from xdsl.ir import Block, Region, SSAValue
from xdsl.pattern_rewriter import PatternRewriter, RewritePattern, op_type_rewrite_pattern
from xdsl.rewriter import InsertPoint

from hfusion_xdsl.algebra.elements import I64, bitcast, kind_of, resize
from hfusion_xdsl.algebra.from_ir import Scalars, offset, scalar
from hfusion_xdsl.algebra.index import ONE, ZERO
from hfusion_xdsl.convention import is_triton_kernel
from hfusion_xdsl.dialects import hivm
from hfusion_xdsl.dialects.effects import effects_of

from ...nests.bounds import Domain
from ...nests.emit import Emitter
from ...nests.views import View, memref_type, on_chip, root_of, view_of
from .transfers import UNMOVABLE, Transfer

_Load = memref.LoadOp | affine.LoadOp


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
    emitter, kind, value = Emitter(InsertPoint.before(op), op), kind_of(op.value.type), op.value
    if kind in UNMOVABLE:
        value = emitter.value((bitcast if kind.is_float else resize)(scalar(value), I64))
    element, cell = _ends(op, emitter)
    emitter.insert(memref.StoreOp.get(value, cell, [emitter.value(ZERO)]))
    transfer = emitter.insert(hivm.StoreOp(cell, element))
    rewriter.erase(op)
    return transfer


def _ends(
    op: _Load | memref.StoreOp | affine.StoreOp, emitter: Emitter
) -> tuple[SSAValue, SSAValue]:
    """The element of an access, and a new place in UB. What DMA cannot move goes as i64."""
    view = view_of(op.memref)
    if isinstance(op, affine.LoadOp | affine.StoreOp):
        index = Scalars().affine(op.map.data, op.indices)
    else:
        index = list(map(offset, op.indices))
    element = emitter.memref(View(view.root, view.address(index), (ONE,), (ONE,)))
    if view.kind in UNMOVABLE:
        element = emitter.insert(hivm.BitcastOp(element, I64.type)).result
    return element, emitter.alloc(I64 if view.kind in UNMOVABLE else view.kind, [ONE], hivm.UB)


class StaleLoadAsTransfer(RewritePattern):
    """A scalar load leaves its line in the core's cache, where DMA does not update it. So a buffer
    that may be written between two such loads is read by way of UB."""

    def __init__(self, function: func.FuncOp):
        self.roots = _written_between_loads(function)

    @op_type_rewrite_pattern
    def match_and_rewrite(self, op: _Load, rewriter: PatternRewriter) -> None:
        if root_of(op.memref) not in self.roots:
            return
        emitter, kind = Emitter(InsertPoint.before(op), op), kind_of(op.results[0].type)
        element, cell = _ends(op, emitter)
        emitter.insert(hivm.LoadOp(element, cell))
        value = emitter.insert(memref.LoadOp.get(cell, [emitter.value(ZERO)])).res
        if kind in UNMOVABLE:
            value = emitter.value((bitcast if kind.is_float else resize)(scalar(value), kind))
        rewriter.replace(op, (), [value])


def _written_between_loads(function: func.FuncOp) -> set[SSAValue]:
    """Each top-level op may be a loop, and a core runs the programs of a grid one after another."""
    loaded, written, found = set[SSAValue](), set[SSAValue](), set[SSAValue]()
    for outer in [*function.body.ops] * (2 if is_triton_kernel(function) else 1):
        memories = (op.memref for op in outer.walk() if isinstance(op, _Load))
        roots = {root_of(each) for each in memories if not on_chip(each)}
        loaded |= roots
        written |= loaded.intersection(map(root_of, effects_of(outer).writes))
        found |= roots & written
    return found


class LoadBackwardsByRows(RewritePattern):
    """DMA loads several rows only if no stride is negative. A test of that chooses between it and a
    transfer for each row. Both use one pipe, so the loop around them stays pipelined."""

    @op_type_rewrite_pattern
    def match_and_rewrite(self, op: hivm.LoadOp, rewriter: PatternRewriter) -> None:
        if memref_type(op.src).get_num_dims() < 2:
            return
        gm, ub = (replace(view_of(side), value=None) for side in op.operands[:2])
        unproved = [stride for stride in gm.strides if not Domain().holds(stride)]
        if not unproved:
            return
        emitter = Emitter(InsertPoint.before(op), op)
        fast, slow = Block([scf.YieldOp()]), Block([scf.YieldOp()])
        emitter.insert(scf.IfOp(emitter.condition(unproved), [], Region(fast), Region(slow)))
        Transfer(gm, ub).emit(Emitter(InsertPoint.at_start(fast), op), load=True)
        Transfer(gm, ub).emit(Emitter(InsertPoint.at_start(slow), op), load=True, max_rank=1)
        rewriter.erase(op)
