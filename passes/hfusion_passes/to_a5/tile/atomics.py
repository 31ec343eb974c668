"""Makes marked stores atomic: by DMA's own update, or under the vendor's lock."""

from collections.abc import Container, Iterator

from xdsl.dialects import builtin, func, memref, scf
from xdsl.ir import Operation, SSAValue
from xdsl.pattern_rewriter import PatternRewriter, RewritePattern
from xdsl.rewriter import InsertPoint, Rewriter

from hfusion_xdsl import convention
from hfusion_xdsl.algebra.index import ONE
from hfusion_xdsl.diagnostics import remark
from hfusion_xdsl.dialects import hivm
from hfusion_xdsl.dialects.atomics import is_atomic
from hfusion_xdsl.dialects.effects import effects_of
from hfusion_xdsl.dialects.hivm import AtomicKind
from hfusion_xdsl.target.description import Target

from ...nests.emit import Emitter
from ...nests.nest import NeedsScalarUnit
from ...nests.parallel import Loop
from ...nests.raising import raise_nest
from ...nests.views import on_chip, root_of
from ...support.func import is_from_ttir, lowering
from .lock import lock_around
from .pointers import store_by_transfer
from .transfers import movable_pieces

_DMA_KINDS = {
    **dict.fromkeys(("arith.addi", "arith.addf"), AtomicKind.ADD),
    **dict.fromkeys(("arith.maxsi", "arith.maxnumf"), AtomicKind.MAX),
    **dict.fromkeys(("arith.minsi", "arith.minnumf"), AtomicKind.MIN),
}

Updates = dict[Operation, AtomicKind]
"""Stores that have only their own value, which DMA is to combine with what memory holds."""


def plan_atomics(function: func.FuncOp) -> Updates:
    """Take the marks off, and hold the lock around each use of a buffer that needs it.

    That includes DMA's updates of it, which could fall between another program's load and store.
    """
    marked = [op for op in function.walk() if op.attributes.pop(convention.ATOMIC, None)]
    stores = [op for op in marked if isinstance(op, memref.StoreOp) and not on_chip(op.memref)]
    updates: Updates = {op: kind for op in stores if (kind := _leave_to_dma(op, marked))}
    locked = {root_of(op.memref): op for op in reversed(stores) if op not in updates}
    if updates and not is_from_ttir(function):  # A dump gets the old values by a copy of its own.
        read = _read_by(function)
        locked |= {root: op for op in updates if (root := root_of(op.operands[1])) in read}
    if locked:
        lock_around(function, locked)
    return updates


def _read_by(function: func.FuncOp) -> set[SSAValue]:
    return {root_of(value) for op in function.body.ops for value in effects_of(op).reads}


def _leave_to_dma(store: memref.StoreOp, marked: Container[Operation]) -> AtomicKind | None:
    """Turn `m[i] = op(m[i], x)` into `m[i] = x`, if DMA has that op and nothing needs `m[i]`."""
    combine = store.value.owner
    if not isinstance(combine, Operation) or combine.name not in _DMA_KINDS:
        return None
    if store.value.type not in Target.dma_atomic_types or not store.value.has_one_use():
        return None
    for old, new in (combine.operands, combine.operands[::-1]):
        load = old.owner
        is_same = isinstance(load, memref.LoadOp) and load.operands[:] == store.operands[1:]
        if is_same and isinstance(load, Operation) and old.has_one_use():
            if any(op not in marked and effects_of(op).writes for op in _between(load, store)):
                return None
            store.operands[0] = new
            Rewriter.erase_op(combine)
            Rewriter.erase_op(load)
            return _DMA_KINDS[combine.name]
    return None


def _between(first: Operation | None, end: Operation) -> Iterator[Operation]:
    """The ops before `end` in its block, back to `first` if that is there."""
    op = end.prev_op
    while op is not None and op is not first:
        yield op
        op = op.prev_op


class TileUpdates(RewritePattern):
    """Hands `tile` the loops with no updates, and those that it would move element for element.
    It makes plain transfers of them, which then get their kind."""

    def __init__(self, tile: RewritePattern, updates: Updates):
        self.tile, self.updates = tile, updates

    def match_and_rewrite(self, op: Operation, rewriter: PatternRewriter) -> None:
        if not self.updates or not (inside := [o for o in op.walk() if o in self.updates]):
            return self.tile.match_and_rewrite(op, rewriter)
        first, end = op.prev_op, op.next_op
        if isinstance(op, memref.StoreOp):
            store_by_transfer(op, rewriter)
        elif isinstance(op, Loop) and self._stores_each_once(op):
            self.tile.match_and_rewrite(op, rewriter)
        else:
            if isinstance(reason := op.attributes.get(convention.GUARDED), builtin.StringAttr):
                remark(f"this loop runs on the scalar unit: {reason.data}", op)
            return
        assert end is not None
        kind = hivm.AtomicKindAttr(self.updates[inside[0]])
        for new in [inner for outer in _between(first, end) for inner in outer.walk()]:
            if isinstance(new, memref.StoreOp) and not on_chip(new.memref):
                new = store_by_transfer(new, rewriter)
            if isinstance(new, hivm.StoreOp):
                new.atomic_kind = kind

    def _stores_each_once(self, loop: Loop) -> bool:
        """Whether it only updates, by one kind, and a tiling would drop and repeat no store."""
        stores = [op for op in loop.walk() if not op.regions and effects_of(op).writes]
        is_conditional = any(
            branch.is_ancestor(store)
            for branch in loop.walk()
            if isinstance(branch, scf.IfOp)
            for store in stores
        )
        if is_conditional or len({self.updates.get(store) for store in stores}) > 1:
            return False
        try:
            with lowering(loop):
                movable_pieces(nest := raise_nest(loop, trusts_views=True))
        except NeedsScalarUnit:
            return False
        loops = {k for k, extent in enumerate(nest.extents) if extent is not ONE}
        all_move = all(loops <= store.address.axes for store in nest.stores)
        is_read = not nest.written_roots.isdisjoint(map(root_of, effects_of(loop).reads))
        return all_move and len(nest.stores) == len(stores) and not is_read


def release_before_updates(function: func.FuncOp) -> None:
    """A program that sees an update may count on the plain stores before it."""
    stores = [op for op in function.walk() if isinstance(op, hivm.StoreOp)]
    for op in filter(is_atomic, stores) if not all(map(is_atomic, stores)) else ():
        Emitter(InsertPoint.before(op), op).insert(hivm.PipeBarrierOp(hivm.Pipe.MTE3))
