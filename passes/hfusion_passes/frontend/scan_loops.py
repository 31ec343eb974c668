"""The loops in which a dump spells a scan by the author's own combiner.

For each row, the adapter copies the first term of each operand to a new buffer. A loop then
combines each stored total with the next term. Nothing marks that loop, so it is regrouped only if
its combiner is proved associative. Any other keeps its order, with its totals in registers.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from xdsl.dialects import builtin, memref, scf, tensor
from xdsl.ir import Block, Operation, SSAValue
from xdsl.pattern_rewriter import PatternRewriter, RewritePattern, op_type_rewrite_pattern
from xdsl.rewriter import InsertPoint

from hfusion_xdsl.algebra.associativity import is_associative
from hfusion_xdsl.algebra.elements import Element, Scalar, kind_of, position, shape
from hfusion_xdsl.algebra.from_ir import Scalars, offset
from hfusion_xdsl.algebra.index import ONE, ZERO, Index, axis
from hfusion_xdsl.algebra.nodes import walk
from hfusion_xdsl.dialects import tt, upstream

from ..nests.emit import Emitter
from ..nests.views import is_tensor

_Load = memref.LoadOp | tensor.ExtractOp


class _Operand(NamedTuple):
    terms: SSAValue
    buffer: SSAValue
    load: _Load
    """Of the first term."""
    first: memref.StoreOp
    step: memref.StoreOp


@dataclass(frozen=True)
class _Loops:
    outermost: scf.ForOp
    steps: scf.ForOp
    operands: Sequence[_Operand]
    scalars: Scalars
    """The counter of `steps` is axis 0, and those of the loops around it follow."""

    def index(self, op: _Load | memref.StoreOp) -> list[Index]:
        return [self.scalars.index(value) for value in op.indices]


class PromoteScanLoop(RewritePattern):
    @op_type_rewrite_pattern
    def match_and_rewrite(self, op: scf.ForOp, rewriter: PatternRewriter) -> None:
        if (loops := _loops(op)) is None or (found := _direction(loops)) is None:
            return
        if (loads := _loads(loops, *found)) is None:
            return
        if (body := _combiner(loops, loads)) is None:
            return _carry_totals(loops, loads, rewriter)
        emitter = Emitter(InsertPoint.before(op), op)
        terms = [
            each if is_tensor(each) else emitter.insert(upstream.ToTensorOp(each)).tensor
            for each in (operand.terms for operand in loops.operands)
        ]
        scan = emitter.insert(tt.ScanOp(terms, *found, body))
        rewriter.erase(op)
        for operand, result in zip(loops.operands, scan.results):
            if loops.steps is op:
                rewriter.erase(operand.first)
                if not operand.load.results[0].first_use:
                    rewriter.erase(operand.load)
            for use in list(operand.buffer.uses):
                rewriter.replace(use.operation, (), [result])


def _carry_totals(loops: _Loops, loads: dict[_Load, int], rewriter: PatternRewriter) -> None:
    """Pass each total to the next iteration as a value, and store it only if it is used later."""
    old, operands = loops.steps, loops.operands
    block = old.body.block
    totals = [block.insert_arg(x.step.value.type, len(block.args)) for x in operands]
    assert block.last_op is not None
    block.last_op.operands = [operand.step.value for operand in operands]
    for load, number in loads.items():
        if number < len(totals):
            rewriter.replace(load, (), [totals[number]])
    starts = [operand.first.value for operand in operands]
    new = scf.ForOp(old.lb, old.ub, old.step, starts, old.detach_region(old.body))
    Emitter(InsertPoint.before(old), old).insert(new)
    rewriter.erase(old)
    for operand in operands:
        if not any(isinstance(use.operation, upstream.ToTensorOp) for use in operand.buffer.uses):
            rewriter.erase(operand.first)
            rewriter.erase(operand.step)


def _loops(outermost: scf.ForOp) -> _Loops | None:
    """Loops over the rows, around the copies of the first terms and a loop from 1. They have no
    other effect, and what they write is then only read as tensors."""
    nest = [outermost]
    while inner := [op for op in nest[-1].body.ops if isinstance(op, scf.ForOp)]:
        nest.append(inner[0])
    *rows, steps = nest
    starts = [offset(loop.lb) for loop in nest]
    if starts != [*[ZERO] * len(rows), ONE]:
        return None
    if any(loop.results or offset(loop.step) is not ONE for loop in nest):
        return None
    counters = [loop.body.block.args[0] for loop in (steps, *rows)]
    if any(counter.type != builtin.IndexType() for counter in counters):
        return None
    scalars = Scalars((counter, position(axis(k))) for k, counter in enumerate(counters))
    stores = [op for op in steps.body.ops if isinstance(op, memref.StoreOp)]
    operands = [found for step in stores if (found := _operand(step, steps, outermost))]
    if not stores or len(operands) < len(stores):
        return None
    known = {*nest, *stores, *(operand.first for operand in operands)}
    for op in outermost.walk():
        if not (op in known or isinstance(op, _Load | scf.YieldOp) or scalars.define(op)):
            return None
    loops = _Loops(outermost, steps, operands, scalars)
    lengths = {axis(k): scalars.index(loop.ub) for k, loop in enumerate((steps, *rows))}
    for operand in operands:
        box, index = shape(operand.buffer), loops.index(operand.step)
        counted = [axis(0) if 0 in each.axes else each for each in index]
        if len(counted) != len(lengths) or dict(zip(counted, box)) != lengths:
            return None  # The loops do not cover the buffer, one for each dim.
        if shape(operand.terms) != box or not _is_unwritten(operand, loops):
            return None
    return loops if lengths[axis(0)].offset >= 1 else None


def _operand(step: memref.StoreOp, steps: scf.ForOp, outermost: scf.ForOp) -> _Operand | None:
    """`step` stores each total in a new buffer, whose only other store copies the first term."""
    buffer = step.memref
    alloc = buffer.owner
    if not isinstance(alloc, memref.AllocOp) or alloc.operands:
        return None
    users = [use.operation for use in buffer.uses if use.operation is not step]
    others = [
        user
        for user in users
        if not (isinstance(user, memref.LoadOp) and user.parent is step.parent)
        and not (isinstance(user, upstream.ToTensorOp) and _is_before(outermost, user))
    ]
    if len(others) != 1 or not isinstance(first := others[0], memref.StoreOp):
        return None
    load = first.value.owner
    if not isinstance(load, _Load) or not _is_before(load, first) or not _is_before(first, steps):
        return None
    terms = load.operands[0]
    if not _is_before(alloc, outermost) or outermost.is_ancestor(terms.owner):
        return None
    return _Operand(terms, buffer, load, first, step)


def _is_before(a: Operation, b: Operation) -> bool:
    return a.parent is b.parent and a.is_before_in_block(b)


def _is_unwritten(operand: _Operand, loops: _Loops) -> bool:
    """Whether nothing writes the terms between the load of the first and the loop."""
    op, firsts = operand.load.next_op, [each.first for each in loops.operands]
    while op is not None and op is not loops.steps:
        if not (op in firsts or isinstance(op, _Load) or Scalars().define(op)):
            return False
        op = op.next_op
    return True


def _direction(loops: _Loops) -> tuple[int, bool] | None:
    """The dim that is scanned, and whether from its end."""
    index = loops.index(loops.operands[0].step)
    dim = next(dim for dim, each in enumerate(index) if 0 in each.axes)
    last = shape(loops.operands[0].buffer)[dim] - 1
    if index[dim] not in (axis(0), last - axis(0)):
        return None
    start = [*index[:dim], index[dim].fixed, *index[dim + 1 :]]
    found = ([loops.index(op) for op in (x.load, x.first, x.step)] for x in loops.operands)
    is_alike = all(each == [start, start, index] for each in found)
    return (dim, index[dim] is not axis(0)) if is_alike else None


def _loads(loops: _Loops, dim: int, reverse: bool) -> dict[_Load, int] | None:
    """Which argument of the combiner each load gives: the previous totals, and then the terms."""
    operands = loops.operands
    here = loops.index(operands[0].step)
    before = [*here[:dim], here[dim] + (1 if reverse else -1), *here[dim + 1 :]]
    places = [*((x.buffer, before) for x in operands), *((x.terms, here) for x in operands)]
    loads = (op for op in loops.steps.body.ops if isinstance(op, _Load))
    found = {load: (load.operands[0], loops.index(load)) for load in loads}
    if not all(place in places for place in found.values()):
        return None
    return {load: places.index(place) for load, place in found.items()}


def _combiner(loops: _Loops, loads: dict[_Load, int]) -> Block | None:
    """The body of a `tt.scan`, if the loop is one."""
    operands = loops.operands
    body = Block(arg_types=[x.step.value.type for x in operands] * 2)
    arguments: list[Element] = [Scalar(kind_of(each.type), each) for each in body.args]
    scalars = Scalars(loops.scalars.bound.items())
    scalars.bound |= {load.results[0]: arguments[number] for load, number in loads.items()}
    for op in loops.steps.body.ops:
        scalars.define(op)
    results = [scalars.element(operand.step.value) for operand in operands]
    used = (node.value for node in walk(results) if isinstance(node, Scalar))
    if any(x.axes for x in results) or any(loops.outermost.is_ancestor(x.owner) for x in used):
        return None
    if not is_associative(arguments[: len(operands)], arguments[len(operands) :], results):
        return None
    emitter = Emitter(InsertPoint.at_end(body), loops.steps)
    emitter.insert(tt.ScanReturnOp(*map(emitter.value, results)))
    return body
