"""Unroll and jam: two or four iterations of a loop over short rows share one call.

A call pays for its start and for its longest chain of instructions, however short its row is.
Independent rows pay once. So the body is copied, and its parts are regrouped. For a pair:

    for i in range(first, middle, step):    # All trips if they are few, and else the remainder.
        load(i), sum(i), scale(i), store(i)
    for i in range(middle, end, 2 * step):
        load(i), load(i + step)
        sum(i), sum(i + step), scale(i), scale(i + step)
        store(i), store(i + step)

A remainder of three rows is instead a last group of four. Its fourth row computes the third again,
and stores nothing.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from xdsl.dialects import arith, func, memref, scf
from xdsl.ir import Block, Operation, Region, SSAValue
from xdsl.rewriter import InsertPoint, Rewriter

from hfusion_xdsl.algebra import intervals
from hfusion_xdsl.algebra.elements import apply, compare, constant, select
from hfusion_xdsl.algebra.from_ir import Scalars
from hfusion_xdsl.dialects import hivm
from hfusion_xdsl.dialects.effects import effects_of, viewed
from hfusion_xdsl.target.description import Target

from ...legal.support import arithmetic_timings
from ...nests.emit import Emitter
from ...nests.nest import NeedsScalarUnit
from ...nests.normalize import flat
from ...nests.parallel import parallel_pieces
from ...nests.raising import raise_nest
from ...nests.views import on_chip, root_of
from ...support.aliasing import is_buffer
from ...support.cleanup import is_basic
from ...support.func import lowering
from ...support.liveness import Lifetimes, byte_size
from ...support.slices import Values, branch_around, copy_of, slice_of
from ...support.slots import INDEPENDENT, SLOTS, loops_around

_MIN_TRIPS = 8
"""With fewer, what groups save is lost at the ends of the loop, where DMA and vector code wait
longer for each other."""

_MAX_ROWS = 4
"""The totals of more rows do not stay in registers, and each costs a barrier."""

_SPARE_SHARE = 2 / 3
"""The part of a row's DMA time that its loops are taken to leave for the fixed cost of a call."""

_MAX_DMA_CYCLES = 512
"""The loops of a row that takes longer to move outweigh its chain."""

_MAX_CHAIN_CYCLES = 1536
"""The chain is estimated as the sum of all latencies. A body with more is too long to copy."""


class _Body(NamedTuple):
    """The parts of an iteration, each list in order. Any may be under branches."""

    allocs: list[memref.AllocOp]
    loads: list[Operation]
    nests: list[Operation]
    stores: list[Operation]


def group_iterations(kernel: func.FuncOp, target: Target, room: int) -> bool:
    """In each outermost loop where that pays, and UB has the room. False if there is none."""
    loops = [op for op in kernel.walk() if isinstance(op, scf.ForOp) and not any(loops_around(op))]
    has_grouped = False
    for loop in loops:
        if (body := _independent_parts(loop)) is None or (rows := _rows_wanted(body, target)) < 2:
            continue
        size = SLOTS * sum(byte_size(alloc.memref) or room for alloc in body.allocs)
        rows = min(rows, (room // 2 - Lifetimes(kernel).peak_bytes()) // max(size, 1))
        if rows >= 2:
            _group(loop, body, 1 << (rows.bit_length() - 1))
            has_grouped = True
    return has_grouped


def _independent_parts(loop: scf.ForOp) -> _Body | None:
    """None unless each iteration writes only buffers of its own and GM that the loop does not
    read, and could do all its loads first and all its stores last."""
    if loop.results or INDEPENDENT in loop.attributes or _most_trips(loop) < _MIN_TRIPS:
        return None
    if not any(isinstance(op, hivm.StoreOp) for op in loop.walk()):
        return None
    reads, writes = _roots(loop)
    if effects_of(loop).is_observable or not all(map(is_buffer, reads | writes)):
        return None
    if any(not loop.is_ancestor(root.owner) if on_chip(root) else root in reads for root in writes):
        return None
    body, touched, stored = _Body([], [], [], []), set[SSAValue](), set[SSAValue]()
    for op in _parts(loop.body.block):
        reads, writes = _roots(op)
        kinds = {type(inner) for inner in op.walk()}
        if isinstance(op, memref.AllocOp) and not op.operands:
            body.allocs.append(op)
        elif memref.AllocOp in kinds or (op.results and any(map(on_chip, reads | writes))):
            return None
        elif op.results and not writes:
            body.loads.append(op)  # Between two nests, it would keep them from sharing a call.
        elif hivm.LoadOp in kinds and not any(map(on_chip, reads)) and all(map(on_chip, writes)):
            if not writes.isdisjoint(touched):
                return None
            body.loads.append(op)
        elif hivm.StoreOp in kinds and not op.results and not any(map(on_chip, writes)):
            body.stores.append(op)
            touched |= reads
            stored |= reads
        elif all(map(on_chip, reads | writes)) and writes.isdisjoint(stored):
            body.nests.append(op)
            touched |= reads | writes
        else:
            return None
    return body


def _roots(op: Operation) -> tuple[set[SSAValue], set[SSAValue]]:
    """The buffers that an op reads, and those that it writes."""
    effects = effects_of(op)
    return set(map(viewed, effects.reads)), set(map(viewed, effects.writes))


def _parts(block: Block) -> Iterator[Operation]:
    for op in block.ops:
        if isinstance(op, scf.IfOp):
            yield from (part for side in op.regions for b in side.blocks for part in _parts(b))
        elif isinstance(op, memref.AllocOp) or not (is_basic(op) or isinstance(op, scf.YieldOp)):
            yield op


def _rows_wanted(body: _Body, target: Target) -> int:
    """How many must share the fixed cost of a call for DMA to hide it. A masked row may be half of
    its buffer."""
    transfers = (op for part in (*body.loads, *body.stores) for op in part.walk())
    sides = (op.operands for op in transfers if isinstance(op, hivm.LoadOp | hivm.StoreOp))
    buffers = {root_of(side) for pair in sides for side in pair[:2] if on_chip(side)}
    moved = sum(target.transfer_cycles(1, (byte_size(each) or 0) // 2) for each in buffers)
    if moved >= _MAX_DMA_CYCLES:
        return 1
    chain = 0
    for op in body.nests:
        if not isinstance(op, scf.ForOp):
            return 1
        try:
            with lowering(op):
                pieces = list(map(flat, parallel_pieces(raise_nest(op))))
        except NeedsScalarUnit:
            return 1
        for piece in pieces:
            around = ("load", "store", "reduction") if piece.fold else ("load", "store")
            timings = *arithmetic_timings(piece, target), *map(target.timings.__getitem__, around)
            chain += sum(timing.latency for timing in timings)
    fixed = target.call_cycles + chain
    if moved >= fixed or chain >= _MAX_CHAIN_CYCLES:
        return 1
    return _MAX_ROWS if fixed / 2 > _SPARE_SHARE * moved else 2


def _most_trips(loop: scf.ForOp) -> int:
    first, end, step = map(intervals.of_value, loop.operands[:3])
    return -((first.low - end.high) // max(step.low, 1))


def _group(loop: scf.ForOp, body: _Body, rows: int) -> None:
    """Split a loop as at the top of this file. `rows` is a power of two, and at most the trips of a
    loop that is split. Each row's counter is one of the old loop's. The stride is tested not to
    wrap, and so is the step out of a group that is not full."""
    scalars, emitter = Scalars(), Emitter(InsertPoint.before(loop), loop)
    first, end, step = map(scalars.element, loop.operands[:3])
    greatest, may_pad = intervals.of_width(step.kind.bits).high, rows > 2
    is_static = all(isinstance(bound.owner, arith.ConstantOp) for bound in loop.operands[:3])
    known_end, known_step = (intervals.of_value(bound).high for bound in (loop.ub, loop.step))
    if is_static and max(known_end, 0) + rows * known_step <= greatest:
        left = _most_trips(loop) % rows
        may_pad &= left == rows - 1
        middle, stride = first + step * left if left and not may_pad else first, step * rows
    else:
        later = apply("arith.divui", end - first - 1, step)  # The trips after the first.
        is_long = compare("slt", first, end) & compare("uge", later, _MIN_TRIPS - 1)
        is_long &= compare("ule", step, greatest // rows)
        rest = (later + 1) & (rows - 1)
        middle = first + rest * step
        if may_pad:
            has_room = compare("sle", end, constant(greatest, step.kind) - (step + step))
            middle = select(compare("eq", rest, rows - 1) & has_room, first, middle)
        middle, stride = select(is_long, middle, end), select(is_long, step * rows, step)
    lower, upper, wide = map(emitter.value, (middle, end, stride))
    block = Block([scf.YieldOp()], arg_types=[loop.lb.type])
    Emitter(InsertPoint.after(loop), loop).insert(scf.ForOp(lower, upper, wide, [], Region(block)))
    inside = Emitter(InsertPoint.at_start(block), loop)
    counter = scalars.element(block.args[0])
    others, is_full = [counter + step * row for row in range(1, rows)], None
    if may_pad:
        test = compare("ugt", end - counter, step * (rows - 1))
        others[-1], is_full = select(test, others[-1], others[-2]), inside.value(test)
    _jam(loop, body, (block.args[0], *map(inside.value, others)), block, is_full)
    if middle is first:
        Rewriter.erase_op(loop)
    else:
        loop.operands[1] = lower


def _jam(
    loop: scf.ForOp,
    body: _Body,
    counters: Sequence[SSAValue],
    block: Block,
    is_full: SSAValue | None,
) -> None:
    """Each group of parts gets its own copy of the branches around it. The last row stores only if
    `is_full` holds, or is None."""
    assert block.last_op is not None
    point, old = InsertPoint.before(block.last_op), loop.body.block
    copies: list[Values] = [{old.args[0]: counter} for counter in counters]
    for values in copies:
        Rewriter.insert_op([alloc.clone(values) for alloc in body.allocs], point)
    done: set[Operation] = set(body.allocs)
    for group in (body.loads, *([nest] for nest in body.nests), body.stores):
        kept = slice_of(loop, (op for part in group for op in part.walk())) - done
        for values in copies:
            ops = copy_of(old, kept, values)
            if is_full is not None and group is body.stores and values is copies[-1]:
                ops = [branch_around(ops, is_full, loop)]
            Rewriter.insert_op(ops, point)
        done.update(op for op in kept if op.parent is old and not op.regions)
