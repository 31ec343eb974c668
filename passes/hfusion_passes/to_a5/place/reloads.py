"""Loads of what an earlier load has already brought to UB.

Fusion moves a load down to its uses. So a row of weights is loaded in each iteration of the loop
over rows, and a long row once for its sum and again to scale it. Either can go, if there is room to
keep the buffer.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from math import prod
from typing import NamedTuple

from xdsl.dialects import arith, builtin, func, memref, scf
from xdsl.ir import Block, Operation, Region, SSAValue
from xdsl.rewriter import InsertPoint, Rewriter

from hfusion_xdsl.algebra.ops import scalar_op
from hfusion_xdsl.dialects import hivm
from hfusion_xdsl.dialects.atomics import is_atomic
from hfusion_xdsl.dialects.effects import effects_of, own_effects, viewed

from ...nests.emit import Emitter
from ...nests.views import View, memref_type, on_chip, root_of, view_of
from ...support.aliasing import is_buffer
from ...support.cleanup import is_basic
from ...support.liveness import Lifetime, Lifetimes
from ...support.slices import peel, slice_of
from ...support.slots import loops_around


class Invariant(NamedTuple):
    """A load that is the same in each iteration that runs it."""

    load: hivm.LoadOp
    alloc: memref.AllocOp
    loop: scf.ForOp
    conditions: list[SSAValue]
    """Those of the branches around it that change with the counter."""

    def lives_without(self, lifetimes: Lifetimes) -> list[Lifetime]:
        longer = Lifetime(self.alloc, *lifetimes.spans[self.loop])
        return [longer if life.alloc is self.alloc else life for life in lifetimes.all]

    def remove(self) -> None:
        """Load once before the loop, as the first iteration to run the load would, if any does."""
        loop, point = self.loop, InsertPoint.before(self.loop)
        self.alloc.detach()
        Rewriter.insert_op(self.alloc, point)
        counter = _first_where(self.conditions, loop) if self.conditions else loop.lb
        peel(loop, counter, slice_of(loop, [self.load]))
        Rewriter.erase_op(self.load)


class Repeated(NamedTuple):
    """A load that runs only after an equal one, into the buffer `kept`."""

    load: hivm.LoadOp
    alloc: memref.AllocOp
    kept: memref.AllocOp

    def lives_without(self, lifetimes: Lifetimes) -> list[Lifetime]:
        assert self.kept.parent is not None
        lives = {life.alloc: life for life in lifetimes.all}
        holder = self.kept.parent.find_ancestor_op_in_block(self.alloc) or self.alloc
        end = max(lives.pop(self.alloc).end, lives[self.kept].end, lifetimes.spans[holder][1])
        return list((lives | {self.kept: replace(lives[self.kept], end=end)}).values())

    def remove(self) -> None:
        Rewriter.erase_op(self.load)
        buffer, type = self.kept.memref, memref_type(self.alloc.memref)
        if buffer.type != type:
            shape = type.get_shape()
            strides = [prod(shape[dim + 1 :]) for dim in range(len(shape))]
            view = memref.ReinterpretCastOp.from_dynamic(buffer, [0], shape, strides, type)
            buffer = Emitter(InsertPoint.before(self.alloc), self.alloc).insert(view).result
        Rewriter.replace_op(self.alloc, (), [buffer])


def reloads(kernel: func.FuncOp) -> Iterator[Invariant | Repeated]:
    """The loads that could go. The caller may remove each before it asks for the next."""
    loads = _loads_in(kernel)
    if len(loads) < 2 and not any(any(loops_around(load)) for load in loads):
        return
    effects = [own_effects(op) for op in kernel.body.walk()]
    writers = Counter(viewed(value) for each in effects for value in each.writes)
    if any(each.is_unknown for each in effects) or not all(map(is_buffer, writers)):
        return
    earlier: dict[tuple[View, View], list[tuple[hivm.LoadOp, memref.AllocOp]]] = {}
    for load, alloc in _loaded_buffers(loads, writers):
        source, place = (replace(view_of(side), value=None) for side in (load.src, load.dst))
        equal = earlier.setdefault((source, replace(place, root=source.root)), [])
        for first, kept in equal:
            is_alike = (
                len({memref_type(each.memref).element_count() for each in (kept, alloc)}) == 1
            )
            if not is_alike or not _runs_before(first, kept, load, alloc):
                continue
            if _is_unwritten(load.src, writers) or not _may_change_between(first, load):
                yield Repeated(load, alloc, kept)
                break
        if load.parent is not None:
            equal.append((load, alloc))
    for loop in [op for op in kernel.walk(region_first=True) if isinstance(op, scf.ForOp)]:
        for load, alloc in _loaded_buffers(_loads_in(loop), writers):
            if not _is_unwritten(load.src, writers):
                continue
            if found := _as_invariant(load, alloc, loop, writers):
                yield found


def _is_unwritten(view: SSAValue, writers: Counter[SSAValue]) -> bool:
    return is_buffer(root := root_of(view)) and not writers[root]


def _loads_in(op: Operation) -> list[hivm.LoadOp]:
    return [inner for inner in op.walk() if isinstance(inner, hivm.LoadOp)]


def _loaded_buffers(
    loads: Iterable[hivm.LoadOp], writers: Counter[SSAValue]
) -> Iterator[tuple[hivm.LoadOp, memref.AllocOp]]:
    """The loads that alone write their buffer, and do not pad it."""
    for load in loads:
        alloc, may_pad = root_of(load.dst).owner, load.pad_mode or len(load.operands) > 2
        if not isinstance(alloc, memref.AllocOp) or alloc.operands or may_pad:
            continue
        if writers[alloc.memref] == 1 and is_buffer(root_of(load.src)):
            yield load, alloc


def _runs_before(
    first: hivm.LoadOp, kept: memref.AllocOp, load: hivm.LoadOp, alloc: memref.AllocOp
) -> bool:
    """Whether each buffer is made beside its load, and the second after the first is filled."""
    is_beside = kept.parent is first.parent and alloc.parent is load.parent
    holder = first.parent.find_ancestor_op_in_block(alloc) if first.parent else None
    return is_beside and holder is not None and first.is_before_in_block(holder)


def _may_change_between(first: hivm.LoadOp, load: hivm.LoadOp) -> bool:
    """Whether an op between them writes their source, or may learn that another program has
    written it. The op that holds the second counts as a whole, since it may be a loop."""
    op = first
    while not op.is_ancestor(load):
        op = op.next_op
        if op is None or root_of(load.src) in map(viewed, effects_of(op).writes):
            return True
        if any(map(_may_acquire, op.walk())):
            return True
    return False


def _may_acquire(op: Operation) -> bool:
    """Whether it may take another program's signal: a `while`, an atomic or a load of a flag."""
    if isinstance(op, hivm.LoadOp):
        return memref_type(op.src).get_shape() == (1,)
    reads_flag = isinstance(op, memref.LoadOp) and not on_chip(root_of(op.memref))
    return reads_flag or isinstance(op, scf.WhileOp) or is_atomic(op)


def _as_invariant(
    load: hivm.LoadOp, alloc: memref.AllocOp, loop: scf.ForOp, writers: Counter[SSAValue]
) -> Invariant | None:
    if not loop.is_ancestor(alloc) or not all(_is_invariant(v, loop) for v in load.operands):
        return None
    conditions: list[SSAValue] = []
    inner: Operation = load
    while (around := inner.parent_op()) is not loop:
        if not isinstance(around, scf.IfOp) or around.results:
            return None
        if inner.parent_region() is not around.true_region:
            return None
        conditions.append(around.cond)
        inner = around
    needed, carried = slice_of(loop, [load]), loop.body.block.args[1:]
    if all(_is_invariant(condition, loop) for condition in conditions):
        conditions = []

    def may_move(op: Operation) -> bool:
        if any(operand in carried for operand in op.operands):
            return False
        # The search for an iteration computes all conditions, even those under one that fails.
        may_fault = isinstance(op, memref.LoadOp) or ((entry := scalar_op(op)) and entry.may_trap)
        if conditions and may_fault and op.parent_op() is not loop:
            return False
        if isinstance(op, memref.LoadOp):
            return not on_chip(op.memref) and _is_unwritten(op.memref, writers)
        return is_basic(op) or op.is_ancestor(load) or isinstance(op, scf.YieldOp)

    # An assertion may be what keeps the load in bounds.
    may_hoist = all(map(may_move, needed)) and not effects_of(loop).is_observable
    return Invariant(load, alloc, loop, conditions) if may_hoist else None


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


def _first_where(conditions: Sequence[SSAValue], loop: scf.ForOp) -> SSAValue:
    """Search, before a loop, for the first counter at which all conditions hold. That is nearly
    always its start. If there is none, the result is not below its end."""
    type, needed = loop.lb.type, slice_of(loop, [], conditions)
    test, step, inside, outside = (Block(arg_types=types) for types in ([type], [type], [], []))
    search = Emitter(InsertPoint.before(loop), loop).insert(
        scf.WhileOp([loop.lb], [type], Region(test), Region(step))
    )
    values: dict[SSAValue, SSAValue] = {loop.body.block.args[0]: test.args[0]}
    insert = Emitter(InsertPoint.at_end(inside), loop).insert
    for op in loop.body.walk():
        if op in needed and not isinstance(op, scf.IfOp | scf.YieldOp):
            insert(op.clone(values))
    holds = true = insert(arith.ConstantOp(builtin.BoolAttr.from_bool(True))).result
    for condition in conditions:
        holds = insert(arith.AndIOp(holds, values.get(condition, condition))).result
    insert(scf.YieldOp(insert(arith.XOrIOp(holds, true))))
    insert = Emitter(InsertPoint.at_end(test), loop).insert
    runs = insert(arith.CmpiOp(test.args[0], loop.ub, "slt"))
    goes_on = insert(scf.IfOp(runs, [builtin.i1], Region(inside), Region(outside)))
    insert(scf.ConditionOp(goes_on, test.args[0]))
    Emitter(InsertPoint.at_end(outside), loop).insert(scf.YieldOp(runs))
    insert = Emitter(InsertPoint.at_end(step), loop).insert
    left = insert(arith.SubiOp(loop.ub, step.args[0]))  # A step past the end could wrap.
    insert(scf.YieldOp(insert(arith.AddiOp(step.args[0], insert(arith.MinUIOp(loop.step, left))))))
    return search.results[0]
