"""The pass that orders the pipes by flags, from the memory that each op touches."""

from __future__ import annotations

from dataclasses import dataclass

from xdsl.context import Context
from xdsl.dialects import affine, builtin, scf
from xdsl.ir import Block, Operation, SSAValue
from xdsl.passes import ModulePass
from xdsl.rewriter import InsertPoint

from hfusion_xdsl.algebra.elements import I64, position, resize
from hfusion_xdsl.dialects import hivm
from hfusion_xdsl.dialects.hivm import Pipe
from hfusion_xdsl.target.record import target_of

from ...nests.emit import Emitter
from ...support.cleanup import clean
from ...support.func import kernels
from ...support.slots import INDEPENDENT, SLOTS, slot_of
from .accesses import Accesses, Step
from .order import DMA_PIPES, Flag, Order, Overlap, overlap_of


@dataclass(frozen=True)
class SynchronisePipes(ModulePass):
    """Put a flag between each two ops on different pipes that touch the same memory.

    A loop of plain steps keeps its pipes running from one iteration into the next. Any other loop
    or branch that uses several pipes is fenced by barriers, as is an op with unknown effects.
    """

    name = "a5-synchronise"

    def apply(self, ctx: Context, op: builtin.ModuleOp) -> None:
        for kernel in kernels(op):
            _order_block(kernel.body.block, Accesses(kernel, target_of(kernel)))
            clean(kernel)


def _order_block(block: Block, accesses: Accesses) -> None:
    """Order a block that starts with all pipes idle, and leave them idle."""
    order = Order(accesses.target.event_ids)
    for step in accesses.steps(block):
        if step.pipe is Pipe.ALL:
            order = _drain(order, before=step.op)
            _order_fenced(step, accesses)
            continue
        _order_transfers_in(step)
        if not order.add(step):
            order = _drain(order, before=step.op)
            order.add(step)
    if block.last_op is not None:
        _drain(order, before=block.last_op)


def _drain(order: Order, before: Operation) -> Order:
    """Write the flags of a run of steps, wait for all pipes, and start a new run."""
    for flag in order.flags:
        _write_forward(flag, flag.number)
    _write_barriers(order.barriers)
    if order.steps:
        _before(before).insert(hivm.PipeBarrierOp(Pipe.ALL))
    return Order(order.flags_per_route)


def _order_fenced(step: Step, accesses: Accesses) -> None:
    """Order a step on several pipes, which are idle before it, and leave them idle."""
    op = step.op
    if isinstance(op, scf.ForOp):
        steps = list(accesses.steps(op.body.block))
        if plan := overlap_of(op, steps, accesses.target):
            _write_overlap(op, plan)
            return
    for block in (block for region in op.regions for block in region.blocks):
        _order_block(block, accesses)
    if step.is_opaque and op.next_op is not None:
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


def _write_overlap(loop: scf.ForOp, plan: Overlap) -> None:
    """Flag `n` has the event ids from `SLOTS * n` on, and an iteration uses that of its slot."""
    for step in plan.within.steps:
        _order_transfers_in(step)
    top = Emitter(InsertPoint.at_start(loop.body.block), loop)
    events = [
        top.value(resize(position(SLOTS * number + slot_of(loop)), I64))
        for number in range(plan.within.flags_per_route)
    ]
    for flag in plan.within.flags:
        _write_forward(flag, events[flag.number])
    _write_barriers([*plan.within.barriers, *plan.barriers])
    prologue, epilogue = _before(loop), _after(loop)
    for flag in plan.back:
        # As many are up at once as its distance. The first waits have no iteration to set them,
        # and the last sets none to wait for them.
        ids = [SLOTS * flag.number + slot for slot in range(flag.distance)]
        event = ids[0] if len(ids) == 1 else events[flag.number]
        _before(flag.sink.op).insert(hivm.WaitFlagOp(*flag.route, event))
        _after(flag.source.op).insert(hivm.SetFlagOp(*flag.route, event))
        for id in ids:
            prologue.insert(hivm.SetFlagOp(*flag.route, id))
            epilogue.insert(hivm.WaitFlagOp(*flag.route, id))
    epilogue.insert(hivm.PipeBarrierOp(Pipe.ALL))


def _write_forward(flag: Flag, event: int | SSAValue) -> None:
    _after(flag.source.op).insert(hivm.SetFlagOp(*flag.route, event))
    _before(flag.sink.op).insert(hivm.WaitFlagOp(*flag.route, event))


def _write_barriers(steps: list[Step]) -> None:
    for step in steps:
        _before(step.op).insert(hivm.PipeBarrierOp(step.pipe))


def _before(op: Operation) -> Emitter:
    return Emitter(InsertPoint.before(op), op)


def _after(op: Operation) -> Emitter:
    return Emitter(InsertPoint.after(op), op)
