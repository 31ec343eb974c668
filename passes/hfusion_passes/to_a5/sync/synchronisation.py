"""The pass that orders the pipes by flags, from the memory that each op touches."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from xdsl.context import Context
from xdsl.dialects import affine, builtin, scf
from xdsl.ir import Block, Operation, SSAValue
from xdsl.passes import ModulePass
from xdsl.rewriter import InsertPoint

from hfusion_xdsl import target
from hfusion_xdsl.algebra.elements import I64, position, resize
from hfusion_xdsl.dialects import hivm
from hfusion_xdsl.dialects.hivm import Pipe

from ...nests.emit import Emitter
from ...support.cleanup import clean
from ...support.func import kernels
from ...support.slots import INDEPENDENT, slot_of
from .accesses import Access, accesses

_DMA = (Pipe.MTE2, Pipe.MTE3)
"""Pipes whose ops may overtake each other. Those of the others finish in order."""

Route = tuple[Pipe, Pipe]


@dataclass(frozen=True)
class SynchronisePipes(ModulePass):
    """Put a flag between each two ops on different pipes that touch the same memory.

    A loop of plain steps keeps its pipes running from one iteration into the next. Any other loop
    or branch that uses several pipes is fenced by barriers.
    """

    name = "a5-synchronise"

    def apply(self, ctx: Context, op: builtin.ModuleOp) -> None:
        for kernel in kernels(op):
            _fenced(kernel.body.block)
            clean(kernel)


@dataclass(eq=False)
class _Step:
    """An op that touches memory, perhaps in its regions. `pipe` is `ALL` if it uses several."""

    op: Operation
    accesses: set[Access]
    pipe: Pipe

    def conflicts(self, other: _Step) -> list[tuple[Access, Access]]:
        return [(a, b) for a in self.accesses for b in other.accesses if a.conflicts(b)]


def _steps(block: Block) -> list[_Step]:
    steps: list[_Step] = []
    for op in block.ops:
        if found := accesses(op):
            pipes = {access.pipe for access in found}
            steps.append(_Step(op, found, pipes.pop() if len(pipes) == 1 else Pipe.ALL))
    return steps


def _before(op: Operation) -> Emitter:
    return Emitter(InsertPoint.before(op), op)


def _after(op: Operation) -> Emitter:
    return Emitter(InsertPoint.after(op), op)


@dataclass
class _Order:
    """Flags for a run of steps. `clocks[p][q]` is the last step on q that p knows to be done."""

    ids: int
    steps: list[_Step] = field(default_factory=lambda: [])
    flags: list[tuple[_Step, _Step, int]] = field(default_factory=lambda: [])
    barriers: list[_Step] = field(default_factory=lambda: [])
    used: Counter[Route] = field(default_factory=lambda: Counter())
    clocks: dict[Pipe, dict[Pipe, int]] = field(default_factory=lambda: {})
    known: list[dict[Pipe, int]] = field(default_factory=lambda: [])

    def add(self, step: _Step) -> bool:
        """Order a step after those before it. False, and no change, if the flags run out."""
        clock, flags, barrier = dict(self.clocks.get(step.pipe, {})), list[_Step](), False
        earlier = [(n, s) for n, s in enumerate(self.steps) if s.conflicts(step)][::-1]
        for number, other in sorted(earlier, key=lambda pair: pair[1].pipe is step.pipe):
            if clock.get(other.pipe, -1) >= number:
                continue
            if other.pipe is not step.pipe:
                if self.used[other.pipe, step.pipe] == self.ids:
                    return False
                flags.append(other)
                for pipe, done in (self.known[number] | {other.pipe: number}).items():
                    clock[pipe] = max(clock.get(pipe, -1), done)
            elif step.pipe in _DMA:
                barrier, clock[step.pipe] = True, len(self.steps) - 1
        for other in flags:
            self.flags.append((other, step, self.used[other.pipe, step.pipe]))
            self.used[other.pipe, step.pipe] += 1
        if barrier:
            self.barriers.append(step)
        self.steps.append(step)
        self.known.append(clock)
        self.clocks[step.pipe] = clock
        return True

    def write(self, event: Callable[[int], int | SSAValue] = int) -> None:
        for source, sink, number in self.flags:
            for emitter, flag in (
                (_after(source.op), hivm.SetFlagOp),
                (_before(sink.op), hivm.WaitFlagOp),
            ):
                emitter.insert(flag(source.pipe, sink.pipe, event(number)))
        for step in self.barriers:
            _before(step.op).insert(hivm.PipeBarrierOp(step.pipe))


def _slotted_events(loop: scf.ForOp) -> Callable[[int], SSAValue]:
    """In a loop each flag has two ids, which the iterations use in turn."""
    emitter = Emitter(InsertPoint.at_start(loop.body.block), loop)
    events = [
        emitter.value(resize(position(slot_of(loop) + id), I64))
        for id in range(0, target.EVENT_IDS, 2)
    ]
    return events.__getitem__


def _fenced(block: Block) -> None:
    """Order a block that starts with all pipes idle, and leave them idle."""
    order = _Order(target.EVENT_IDS)

    def drain(op: Operation) -> _Order:
        order.write()
        if order.steps:
            _before(op).insert(hivm.PipeBarrierOp(Pipe.ALL))
        return _Order(target.EVENT_IDS)

    for step in _steps(block):
        if step.pipe is Pipe.ALL:
            order = drain(step.op)
            if not (isinstance(step.op, scf.ForOp) and _pipeline(step.op)):
                for inner in (b for region in step.op.regions for b in region.blocks):
                    _fenced(inner)
            continue
        _order_within(step)
        if not order.add(step):
            order = drain(step.op)
            order.add(step)
    if block.last_op is not None:
        drain(block.last_op)


def _order_within(step: _Step) -> None:
    """Transfers under one loop or branch wait for each other, unless they are known to be apart."""
    if step.pipe in _DMA and step.op.regions:
        transfers = [op for op in step.op.walk() if isinstance(op, hivm.LoadOp | hivm.StoreOp)]
        loops = [
            op for op in step.op.walk() if isinstance(op, scf.ForOp | scf.WhileOp | affine.ForOp)
        ]
        if len(transfers) > 1 or any(INDEPENDENT not in loop.attributes for loop in loops):
            for transfer in transfers:
                _before(transfer).insert(hivm.PipeBarrierOp(step.pipe))


def _pipeline(loop: scf.ForOp) -> bool:
    """Order a loop so that an iteration may start before the last has ended. False if it cannot.

    Within an iteration flags go forwards. For each two pipes that share memory a flag goes back,
    from the later one's last step to the earlier one's first, one iteration on or, if the memory
    has two slots, two. That also keeps a flag from being set again before it was waited for.
    """
    steps, order = _steps(loop.body.block), _Order(target.EVENT_IDS // 2)
    if not all(step.pipe is not Pipe.ALL and order.add(step) for step in steps):
        return False
    back: dict[Route, int] = {}
    alone: list[_Step] = []
    for number, first in enumerate(steps):
        for second in steps[number:]:
            if (distance := _distance(first.conflicts(second), loop)) is None:
                if any(source is first and sink is second for source, sink, _ in order.flags):
                    back.setdefault((second.pipe, first.pipe), 2)
            elif first.pipe is not second.pipe:
                back[second.pipe, first.pipe] = min(
                    distance, back.get((second.pipe, first.pipe), 2)
                )
            elif first.pipe in _DMA and not (distance == 2 and _is_consumed(first, second, order)):
                alone.append(first)
    if any(order.used[route] == order.ids for route in back):
        return False
    for step in steps:
        _order_within(step)
    order.write(events := _slotted_events(loop))
    for step in dict.fromkeys(alone):
        _before(step.op).insert(hivm.PipeBarrierOp(step.pipe))
    opening, closing = _before(loop), _after(loop)
    for route, distance in back.items():
        number = order.used[route]
        event = events(number) if distance == 2 else 2 * number
        _before(next(s.op for s in steps if s.pipe is route[1])).insert(
            hivm.WaitFlagOp(*route, event)
        )
        _after(next(s.op for s in reversed(steps) if s.pipe is route[0])).insert(
            hivm.SetFlagOp(*route, event)
        )
        for slot in range(distance):
            opening.insert(hivm.SetFlagOp(*route, 2 * number + slot))
            closing.insert(hivm.WaitFlagOp(*route, 2 * number + slot))
    closing.insert(hivm.PipeBarrierOp(Pipe.ALL))
    return True


def _distance(conflicts: Sequence[tuple[Access, Access]], loop: scf.ForOp) -> int | None:
    """After how many iterations these accesses meet again, if they do."""
    apart = INDEPENDENT in loop.attributes
    return min(
        (
            2 if a.slotted is loop and b.slotted is loop else 1
            for a, b in conflicts
            if not (apart and a.root)
        ),
        default=None,
    )


def _is_consumed(first: _Step, second: _Step, order: _Order) -> bool:
    """Whether another pipe waits for a load, whose flag back then orders it before the next."""
    later = order.steps[order.steps.index(second) + 1 :]
    return any(step.pipe is not first.pipe and step.conflicts(second) for step in later)
