"""The pass that orders the pipes by flags, from the memory that each op touches."""

from __future__ import annotations

from collections import Counter
from collections.abc import Container, Iterable, Iterator, Sequence
from dataclasses import dataclass

from xdsl.context import Context
from xdsl.dialects import affine, builtin, scf
from xdsl.ir import Block, Operation, SSAValue
from xdsl.passes import ModulePass
from xdsl.rewriter import InsertPoint, Rewriter

from hfusion_xdsl.algebra.elements import I64, position, resize
from hfusion_xdsl.dialects import hivm
from hfusion_xdsl.dialects.hivm import Pipe
from hfusion_xdsl.target.record import target_of

from ...nests.emit import Emitter
from ...support.cleanup import clean
from ...support.func import kernels
from ...support.slots import INDEPENDENT, PREFETCH, slot_of
from .accesses import Accesses, Step
from .hoisting import hoist_loads
from .order import AT_ONCE, DMA_PIPES, Flag, Order, Route
from .overlap import Overlap, overlap_of


@dataclass(frozen=True)
class SynchronisePipes(ModulePass):
    """Put a flag between each two ops on different pipes that touch the same memory.

    A `for` loop keeps its pipes running from one iteration into the next, through the branches and
    loops that it holds. A barrier follows the outermost loop. Barriers fence any other op that uses
    several pipes, and an op with unknown effects.
    """

    name = "a5-synchronise"

    def apply(self, ctx: Context, op: builtin.ModuleOp) -> None:
        for kernel in kernels(op):
            accesses = Accesses(kernel, target_of(kernel))
            hoist_loads(kernel, accesses)
            _order_block(kernel.body.block, accesses)
            for path in accesses.slow_paths:
                _before(path.first).insert(hivm.PipeBarrierOp(Pipe.ALL))
                _after(path.last).insert(hivm.PipeBarrierOp(Pipe.ALL))
            for each in kernel.walk():
                each.attributes.pop(PREFETCH, None)
            clean(kernel)


def _order_block(block: Block, accesses: Accesses) -> None:
    """Order a block that starts with all pipes idle, and leave them idle."""
    order, event_ids = Order(), accesses.target.event_ids
    for op in list(block.ops):
        steps = accesses.steps(op)
        if len(steps) > 1 or accesses.holds_opaque(op):
            if isinstance(op, scf.ForOp) and (plan := overlap_of(op, accesses)):
                _write_nest(plan, _enter(order, plan, steps, event_ids))
            else:
                _drain(order, op, event_ids)
                _order_fenced(op, accesses)
            order = Order()
            continue
        for step in steps:
            _order_transfers_in(step)
            if not order.has_flags_for(step, event_ids):
                order = _drain(order, op, event_ids)
        order.add(steps)
    if block.last_op is not None:
        _drain(order, block.last_op, event_ids)


def _drain(order: Order, before: Operation, event_ids: int) -> Order:
    """Write the flags of a run of steps, wait for all pipes, and start a new run."""
    _write_run(order, Counter(), event_ids)
    if order.numbers:
        _before(before).insert(hivm.PipeBarrierOp(Pipe.ALL))
    return Order()


def _enter(order: Order, plan: Overlap, steps: Sequence[Step], event_ids: int) -> Operation:
    """End a run with the steps of a loop, so that each of its pipes waits only for what it needs.
    The run takes the ids that the loop leaves. Gives its first op, where all pipes are idle."""
    events = (event for each in plan.walk() for event in each.events.items())
    used = Counter(flag.route for flag, ids in events for _ in ids)
    flags = [*order.flags, *order.flags_for(steps)]
    needed = used + Counter(flag.route for flag in flags)
    if any(flag.first_id + needed[flag.route] > event_ids for flag in flags):
        _drain(order, plan.loop, event_ids)
        return plan.loop
    order.add(steps)
    _write_run(order, used, event_ids)
    return next(iter(order.numbers)).op


def _write_run(order: Order, used: Counter[Route], event_ids: int) -> None:
    for flag in order.flags:
        if (event := flag.first_id + used[flag.route]) < event_ids:
            _write_flag(flag, event)
        else:
            _write_at_once(flag)
        used[flag.route] += 1
    _write_barriers(order.barriers)


def _order_fenced(op: Operation, accesses: Accesses) -> None:
    """Order an op on several pipes, which are idle before it, and leave them idle."""
    for block in (block for region in op.regions for block in region.blocks):
        _order_block(block, accesses)
    if op in accesses.opaque and op.next_op is not None:
        _after(op).insert(hivm.PipeBarrierOp(Pipe.ALL))


def _order_transfers_in(step: Step) -> None:
    """Transfers under one loop or branch wait for each other, unless they are known to be apart."""
    if step.pipe not in DMA_PIPES or not step.op.regions:
        return
    # Only one side of a branch runs.
    for part in step.op.regions if isinstance(step.op, scf.IfOp) else [step.op]:
        inside = list(part.walk())
        transfers = [op for op in inside if isinstance(op, hivm.LoadOp | hivm.StoreOp)]
        loops = [op for op in inside if isinstance(op, scf.ForOp | scf.WhileOp | affine.ForOp)]
        if len(transfers) > 1 or any(INDEPENDENT not in loop.attributes for loop in loops):
            for transfer in transfers:
                _before(transfer).insert(hivm.PipeBarrierOp(step.pipe))


def _write_nest(root: Overlap, start: Operation) -> None:
    # The first waits have no iteration to set their flags, and the last sets none to wait for them.
    prologue, epilogue = _before(start), _after(root.loop)
    for plan in root.walk():
        for flag in plan.back:
            for event in plan.events[flag]:
                prologue.insert(hivm.SetFlagOp(*flag.route, event))
                epilogue.insert(hivm.WaitFlagOp(*flag.route, event))
    epilogue.insert(hivm.PipeBarrierOp(Pipe.ALL))
    at_once: set[Operation] = set()
    for plan in root.walk():
        _write_body(plan, at_once)
    for plan in root.walk():
        if plan.prefetch:
            plan.prefetch.write(staying=at_once)


def _write_body(plan: Overlap, at_once: set[Operation]) -> None:
    """Adds to `at_once` the sets that the scalar unit waits for at once."""
    for step in plan.within.numbers:
        if step.op not in plan.inner:
            _order_transfers_in(step)
    top = Emitter(InsertPoint.at_start(plan.loop.body.block), plan.loop)
    by_slot = {
        ids: top.value(resize(position(ids.start + slot_of(plan.loop)), I64))
        for ids in plan.events.values()
        if len(ids) > 1
    }
    for flag in (*plan.back, *plan.within.flags):
        if ids := plan.events.get(flag):
            _write_flag(flag, by_slot.get(ids, ids.start))
        else:
            at_once.add(_write_at_once(flag))
    _write_barriers(dict.fromkeys([*plan.within.barriers, *plan.barriers]))
    for loop in plan.drained:
        _after(loop).insert(hivm.PipeBarrierOp(Pipe.ALL))
    for branch in reversed(plan.branches):
        _mirror(branch, plan.branches, at_once)


def _mirror(branch: scf.IfOp, mirrored: Container[Operation], at_once: set[Operation]) -> None:
    """Give both sides of a branch the flags and barriers of the first, then those of the second."""
    if not branch.false_region.blocks:
        branch.false_region.add_block(Block([scf.YieldOp()]))
    then, otherwise = branch.true_region.block, branch.false_region.block
    assert then.last_op is not None
    firsts, seconds = list(_flags_in(then, mirrored)), list(_flags_in(otherwise, mirrored))
    for ops, point in (
        (firsts, InsertPoint.at_start(otherwise)),
        (seconds, InsertPoint.before(then.last_op)),
    ):
        Rewriter.insert_op(copies := [op.clone() for op in ops], point)
        at_once.update([copy for op, copy in zip(ops, copies) if op in at_once])


def _flags_in(block: Block, mirrored: Container[Operation]) -> Iterator[Operation]:
    for op in block.ops:
        if isinstance(op, hivm.SetFlagOp | hivm.WaitFlagOp | hivm.PipeBarrierOp):
            yield op
        elif op in mirrored:
            yield from _flags_in(op.regions[0].block, mirrored)


def _write_flag(flag: Flag, event: int | SSAValue) -> None:
    _after(flag.source.op).insert(hivm.SetFlagOp(*flag.route, event))
    _before(flag.sink.op).insert(hivm.WaitFlagOp(*flag.route, event))


def _write_at_once(flag: Flag) -> Operation:
    """Make the scalar unit wait in place of the flag's sink. Gives the op that sets it."""
    emitter, route = _before(flag.sink.op), (flag.source.pipe, Pipe.S)
    raised = emitter.insert(hivm.SetFlagOp(*route, AT_ONCE))
    emitter.insert(hivm.WaitFlagOp(*route, AT_ONCE))
    return raised


def _write_barriers(steps: Iterable[Step]) -> None:
    for step in steps:
        _before(step.op).insert(hivm.PipeBarrierOp(step.pipe))


def _before(op: Operation) -> Emitter:
    return Emitter(InsertPoint.before(op), op)


def _after(op: Operation) -> Emitter:
    return Emitter(InsertPoint.after(op), op)
