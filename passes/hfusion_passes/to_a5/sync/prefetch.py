"""Software pipelining: each iteration of a loop issues the loads of the next.

The scalar unit issues all work. So while it waits for a result of the vector unit, the next load
cannot start, even into a free slot. And a store that is issued first takes the path to GM from the
load that the vector unit needs next. The cure is to issue the loads, with their flags, an iteration
early. Each pipe still does the same things in the same order, and so the flags order what they did.

    fetch(first)
    for i in range(first, end):
        if i + 1 < end: fetch(i + 1)
        compute(i), store(i)

A loop that stores to an argument that it loads from tests at run time that the two are apart. If
they are not, the fetch comes after the stores, and waits for them.
"""

from __future__ import annotations

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from functools import reduce
from itertools import product

from xdsl.dialects import arith, memref, scf
from xdsl.ir import Block, BlockArgument, Operation, SSAValue
from xdsl.rewriter import InsertPoint, Rewriter

from hfusion_xdsl.algebra.elements import Element, Scalar, compare, kind_of, may_trap, position
from hfusion_xdsl.algebra.from_ir import Scalars
from hfusion_xdsl.algebra.index import Index, Size, maximum, minimum, total
from hfusion_xdsl.algebra.nodes import walk
from hfusion_xdsl.dialects import hivm
from hfusion_xdsl.dialects.hivm import Pipe

from ...nests.emit import Emitter
from ...nests.simplify import simplify
from ...nests.views import view_of
from ...support.cleanup import is_basic
from ...support.slices import Values, branch_around, copy_of, end_of, peel, slice_of
from ...support.slots import INDEPENDENT, PREFETCH
from .accesses import Accesses, Step
from .order import Order

_Span = tuple[Index, Index]
"""The least and the greatest address of a transfer in GM."""


@dataclass(frozen=True)
class Prefetch:
    loop: scf.ForOp
    carried: list[BlockArgument]
    """The arguments of the loop's body, other than its counter, that the loads depend on."""
    tested: list[tuple[_Span, _Span]]
    """A load, and a store of the iteration before that it must not meet."""

    def write(self, staying: Collection[Operation]) -> None:
        """Move all that the loop does on the pipe of the loads, but for the flags in `staying`."""
        loop, body = self.loop, self.loop.body.block
        moved = [op for op in body.walk() if _is_on_load_pipe(op) and op not in staying]
        fetch, counter = slice_of(loop, moved), body.args[0]
        peel(loop, loop.lb, fetch)
        # These are built beside the loop, so that the copies are of the body as it was.
        early, late = Block(), Block()
        insert, yielded = Emitter(InsertPoint.at_end(early), loop).insert, _yielded(self.carried)
        now: Values = {}
        early.add_ops(copy_of(body, slice_of(loop, [], yielded), now))
        following: Values = {counter: insert(arith.AddiOp(counter, loop.step)).result}
        following.update(zip(self.carried, (now.get(value, value) for value in yielded)))
        left = insert(arith.SubiOp(loop.ub, counter))
        goes_on = may_fetch = insert(arith.CmpiOp(left, loop.step, "ugt")).result
        if self.tested:
            may_fetch = insert(arith.AndIOp(goes_on, self._apart(early, following))).result
            must_wait = insert(arith.XOrIOp(goes_on, may_fetch)).result
            ops = hivm.PipeBarrierOp(Pipe.ALL), *copy_of(body, fetch, dict(following))
            late.add_op(branch_around(ops, must_wait, loop))
        early.add_op(branch_around(copy_of(body, fetch, following), may_fetch, loop))
        for op in moved:
            Rewriter.erase_op(op)
        Rewriter.inline_block(early, InsertPoint.at_start(body))
        Rewriter.inline_block(late, InsertPoint.before(end_of(body)))

    def _apart(self, block: Block, following: Values) -> SSAValue:
        now, then = (Emitter(InsertPoint.at_end(block), self.loop) for _ in range(2))
        for argument, value in following.items():
            then.bind(Scalar(kind_of(argument.type), argument), value)
        tests: list[Element] = []
        for load, (low, high) in self.tested:
            first, last = (Scalar(position(at).kind, then.value(at)) for at in load)
            tests.append(
                compare("slt", last, position(low)) | compare("sgt", first, position(high))
            )
        return now.value(reduce(Element.__and__, tests))


def prefetch_of(loop: scf.ForOp, order: Order, accesses: Accesses) -> Prefetch | None:
    """None if the loop's loads cannot be moved ahead, or would gain nothing by it."""
    loads = [step for step in order.numbers if step.pipe is Pipe.MTE2]
    if not loads or any(flag.sink.pipe is Pipe.MTE2 for flag in order.flags):
        return None
    # An assertion may be what keeps a load in bounds.
    if any(map(loop.is_ancestor, accesses.observable)):
        return None
    for path in (path for path in accesses.slow_paths if loop.is_ancestor(path.first)):
        if any(load.conflicts(Step(path.first, Pipe.S, path.accesses)) for load in loads):
            return None
    pairs: list[tuple[Step, Step]] = []
    for load, other in ((a, b) for a in loads for b in order.numbers if b.pipe is not Pipe.MTE2):
        for a, b in load.conflicts(other):
            if a.root is None and not a.takes_turns_with(b, loop):
                return None
            if a.root is not None and INDEPENDENT not in loop.attributes:
                pairs.append((load, other))
    waiting = {flag.sink.pipe for flag in order.flags}
    is_wanted = PREFETCH in loop.attributes or INDEPENDENT not in loop.attributes
    if not (pairs or Pipe.S in waiting or (is_wanted and waiting >= {Pipe.V, Pipe.MTE3})):
        return None
    carried = _carried_inputs(loop, loads, accesses)
    tested = None if carried is None else _spans(loop, pairs, carried)
    return None if carried is None or tested is None else Prefetch(loop, carried, tested)


def _carried_inputs(
    loop: scf.ForOp, loads: Sequence[Step], accesses: Accesses
) -> list[BlockArgument] | None:
    """None unless the loads depend only on arithmetic, and on memory that nothing writes."""
    body = loop.body.block
    transfers = [op for step in loads for op in step.op.walk() if _is_on_load_pipe(op)]
    carried: list[BlockArgument] = []
    while True:
        values = _yielded(carried)
        needed = slice_of(loop, transfers, values)
        used = {operand for op in needed for operand in op.operands}.union(values)
        if (found := [argument for argument in body.args[1:] if argument in used]) == carried:
            break
        carried = found

    def may_move(op: Operation) -> bool:
        if isinstance(op, memref.LoadOp):
            return accesses.own.get(op) == []
        return is_basic(op) or op in transfers or isinstance(op, scf.IfOp | scf.ForOp | scf.YieldOp)

    return carried if all(map(may_move, needed)) else None


def _spans(
    loop: scf.ForOp, pairs: Sequence[tuple[Step, Step]], carried: Sequence[SSAValue]
) -> list[tuple[_Span, _Span]] | None:
    """None unless each pair is a load and a store whose spans are known as the iteration starts."""
    scalars, body = Scalars(), loop.body.block
    for op in body.walk() if pairs else ():
        scalars.define(op)

    def span(view: SSAValue, known: Collection[SSAValue]) -> _Span | None:
        found = view_of(view, scalars)
        ends = [(size - 1) * stride for size, stride in zip(found.sizes, found.strides)]
        low, high = (
            simplify(found.offset + total(extreme(end, 0) for end in ends))
            for extreme in (minimum, maximum)
        )
        nodes = walk([low, high])
        leaves = (node.value for node in nodes if isinstance(node, Scalar | Size))
        is_known = all(value in known or not loop.is_ancestor(value.owner) for value in leaves)
        return (low, high) if is_known and not any(map(may_trap, nodes)) else None

    tested: list[tuple[_Span, _Span]] = []
    for load, store in pairs:
        if store.pipe is not Pipe.MTE3:
            return None
        sources = [op.src for op in load.op.walk() if isinstance(op, hivm.LoadOp)]
        targets = [op.dst for op in store.op.walk() if isinstance(op, hivm.StoreOp)]
        for source, target in product(sources, targets):
            loaded, stored = span(source, [body.args[0], *carried]), span(target, body.args)
            if loaded is None or stored is None:
                return None
            if loaded == stored == span(source, ()):  # They meet in every iteration.
                return None
            tested.append((loaded, stored))
    return list(dict.fromkeys(tested))


def _yielded(carried: Iterable[BlockArgument]) -> list[SSAValue]:
    """Their values in the next iteration."""
    return [end_of(argument.block).operands[argument.index - 1] for argument in carried]


def _is_on_load_pipe(op: Operation) -> bool:
    match op:
        case hivm.SetFlagOp():
            return op.set_pipe.data is Pipe.MTE2
        case hivm.WaitFlagOp():
            return op.wait_pipe.data is Pipe.MTE2
        case hivm.PipeBarrierOp():
            return op.pipe.data is Pipe.MTE2
        case _:
            return isinstance(op, hivm.LoadOp)
