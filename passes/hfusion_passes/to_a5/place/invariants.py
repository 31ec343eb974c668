"""Loads that are the same in every iteration of a loop, and so can be made once before it.

Fusion moves a load down to its use, as that of a row of weights into the loop over rows.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from xdsl.dialects import arith, func, memref, scf
from xdsl.ir import Operation, SSAValue
from xdsl.rewriter import InsertPoint, Rewriter

from hfusion_xdsl.algebra.elements import Scalar
from hfusion_xdsl.algebra.from_ir import Scalars, offset
from hfusion_xdsl.algebra.index import ZERO, Extreme, Index, Size
from hfusion_xdsl.algebra.nodes import Node, walk
from hfusion_xdsl.algebra.ops import predicate_of
from hfusion_xdsl.dialects import hivm
from hfusion_xdsl.dialects.effects import effects_of, own_effects

from ...nests.views import on_chip, root_of
from ...support.cleanup import is_basic
from ...support.slices import first_iteration, slice_of


class InvariantLoad(NamedTuple):
    loop: scf.ForOp
    load: hivm.LoadOp
    alloc: memref.AllocOp

    def hoist(self) -> None:
        """The load runs if, and as, it would have in the first iteration."""
        self.alloc.detach()
        Rewriter.insert_op(self.alloc, InsertPoint.before(self.loop))
        ops = first_iteration(self.loop, slice_of(self.loop, [self.load]))
        Rewriter.insert_op(ops, InsertPoint.before(self.loop))
        Rewriter.erase_op(self.load)


def invariant_loads(kernel: func.FuncOp) -> Iterator[InvariantLoad]:
    """Those of inner loops first. One that is hoisted may come again, for the loop around."""
    loops = [op for op in kernel.walk(region_first=True) if isinstance(op, scf.ForOp)]
    writers: Counter[SSAValue] | None = None
    for loop in loops:
        for load in [op for op in loop.body.walk() if isinstance(op, hivm.LoadOp)]:
            alloc = root_of(load.dst).owner
            if not isinstance(alloc, memref.AllocOp) or not loop.is_ancestor(alloc):
                continue
            if not all(_is_invariant(value, loop) for value in load.operands):
                continue
            writers = writers or Counter(
                root_of(value) for op in kernel.walk() for value in own_effects(op).writes
            )
            if (
                writers[alloc.memref] == 1
                and _may_hoist(load, loop, writers)
                and not alloc.operands
            ):
                yield InvariantLoad(loop, load, alloc)


def _may_hoist(load: hivm.LoadOp, loop: scf.ForOp, writers: Counter[SSAValue]) -> bool:
    # An assertion may be what keeps the load in bounds, and an unknown op may write anything.
    if writers[root_of(load.src)] or effects_of(loop).is_observable:
        return False
    inner: Operation = load
    while (around := inner.parent_op()) is not loop:
        if not isinstance(around, scf.IfOp) or around.results:
            return False
        is_then = inner.parent_region() is around.true_region
        if not (_is_invariant(around.cond, loop) or (is_then and _stays_false(around.cond, loop))):
            return False
        inner = around
    return all(
        not on_chip(op.memref) and not writers[root_of(op.memref)]
        if isinstance(op, memref.LoadOp)
        else is_basic(op) or op is load or isinstance(op, scf.IfOp | scf.YieldOp)
        for op in slice_of(loop, [load])
    )


def _is_invariant(value: SSAValue, loop: scf.ForOp) -> bool:
    """Whether it is made with no counter and no carried value. What it reads is checked apart."""
    pending, seen = [value], set[SSAValue]()
    while pending:
        if (value := pending.pop()) not in seen and loop.body.is_ancestor(op := value.owner):
            if not isinstance(op, Operation) or op.regions:
                return False
            seen.add(value)
            pending += op.operands
    return True


def _stays_false(condition: SSAValue, loop: scf.ForOp) -> bool:
    """Whether a condition that fails in one iteration fails in all later ones."""
    op = condition.owner
    if isinstance(op, arith.AndIOp):
        return all(_is_invariant(v, loop) or _stays_false(v, loop) for v in op.operands)
    if not isinstance(op, arith.CmpiOp) or predicate_of(op) != "sge" or offset(op.rhs) is not ZERO:
        return False
    return _is_monotonic(Scalars().index(op.lhs), loop, rising=False)


def _is_monotonic(index: Index, loop: scf.ForOp, rising: bool) -> bool:
    """Whether an index never falls as the counter rises, or else never rises."""
    counter = offset(loop.body.block.args[0]).atom

    def is_fixed(node: Node) -> bool:
        leaves = (leaf for leaf in walk([node]) if isinstance(leaf, Scalar | Size))
        return all(_is_invariant(leaf.value, loop) for leaf in leaves)

    def follows(atom: Node, rising: bool) -> bool:
        if isinstance(atom, Extreme):
            return all(_is_monotonic(side, loop, rising) for side in (atom.a, atom.b))
        return atom is counter and rising

    return all(
        all(map(is_fixed, atoms)) or (len(atoms) == 1 and follows(atoms[0], rising == (factor > 0)))
        for atoms, factor in index.terms
    )
