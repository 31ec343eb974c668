"""A `while` that counts up to a bound becomes a `for`, the only loop that gets double buffers.

Unless intervals prove that the step is positive and that the counter does not wrap, the `while`
stays around the `for`, and nearly always runs once:

    while i < end:
        for j in range(i, end if step > 0 else i + 1, max(step, 1)):    # In 64 bits.
            body(j)
        i += trips * step                                               # May wrap, as written.
"""

from xdsl.dialects import arith, scf
from xdsl.ir import Block, BlockArgument, Operation, Region, SSAValue
from xdsl.pattern_rewriter import PatternRewriter, RewritePattern, op_type_rewrite_pattern
from xdsl.rewriter import InsertPoint, Rewriter

from hfusion_xdsl.algebra import intervals
from hfusion_xdsl.algebra.elements import INDEX, Element, apply, compare, may_trap, resize, select
from hfusion_xdsl.algebra.from_ir import arithmetic, is_arithmetic, scalar

from ..nests.emit import Emitter
from .slices import Values, end_of

_LESS, _GREATER = (arith.CMPI_COMPARISON_OPERATIONS.index(name) for name in ("slt", "sgt"))


class WhileAsFor(RewritePattern):
    """For `while i < end: ...; i += step`, where neither `end` nor `step` changes."""

    @op_type_rewrite_pattern
    def match_and_rewrite(self, op: scf.WhileOp, rewriter: PatternRewriter) -> None:
        if (found := _counting(op)) is None:
            return
        at, end, step = found
        starts, ends, steps = map(intervals.of_value, (op.operands[at], end, step))
        kind = scalar(end).kind
        # The number of trips is computed in 64 bits, which must hold it.
        is_small = all(each.magnitude <= intervals.MAX_COUNT for each in (starts, ends, steps))
        if not is_small or steps.high <= 0 or kind.bits == 1:
            return
        greatest = ends.high - 1 + steps.high
        is_proved = steps.low > 0 and greatest <= intervals.of_width(kind.bits).high
        old, outer = op.after_region.block, Block(arg_types=op.operand_types)
        emitter = Emitter(InsertPoint.before(op) if is_proved else InsertPoint.at_end(outer), op)
        values = list[SSAValue](op.operands if is_proved else outer.args)
        bounds = [scalar(values.pop(at)), *(scalar(_outside(x, op, emitter)) for x in (end, step))]
        first, stop, stride = wide = [resize(bound, INDEX) for bound in bounds]
        if steps.low <= 0:
            rises = compare("sgt", stride, 0)
            wide = [first, select(rises, stop, first + 1), apply("arith.maxsi", stride, 1)]
        lb, ub, by = map(emitter.value, bounds if is_proved else wide)
        body = Block(arg_types=[value.type for value in (lb, *values)])
        counter = Emitter(InsertPoint.at_end(body), op).value(resize(scalar(body.args[0]), kind))
        carried, yielded = body.args[1:], end_of(old)
        Rewriter.inline_block(
            old, InsertPoint.at_end(body), [*carried[:at], counter, *carried[at:]]
        )
        yielded.operands = [*yielded.operands[:at], *yielded.operands[at + 1 :]]
        results = list[SSAValue](
            emitter.insert(scf.ForOp(lb, ub, by, values, Region(body))).results
        )
        results.insert(at, emitter.value(resize(first + _trips(*wide) * stride, kind)))
        if is_proved:
            return rewriter.replace(op, (), results)
        emitter.insert(scf.YieldOp(*results))
        op.after_region.add_block(outer)  # Inlining took its old block.


def _counting(loop: scf.WhileOp) -> tuple[int, SSAValue, SSAValue] | None:
    """Which of the carried values is the counter, its end and its step."""
    before, after = loop.before_region.block, loop.after_region.block
    *tests, condition = before.ops
    test, passed = condition.operands[0].owner, tuple(condition.operands[1:])
    if passed != before.args or not all(map(_is_scalar, tests)):
        return None
    if not isinstance(test, arith.CmpiOp) or test.predicate.value.data not in (_LESS, _GREATER):
        return None
    counter, end = test.operands if test.predicate.value.data == _LESS else test.operands[::-1]
    if not isinstance(counter, BlockArgument) or counter.block is not before:
        return None
    current, update = after.args[counter.index], end_of(after).operands[counter.index].owner
    if not isinstance(update, arith.AddiOp) or current not in update.operands:
        return None
    step = update.rhs if update.lhs is current else update.lhs
    if (for_step := _fixed(step, loop)) is None or _fixed(end, loop) is None:
        return None
    # The test always runs, but the body may guard a division by an assertion, or not run at all.
    divisions = (arithmetic(op, [*map(scalar, op.operands)]) for op in for_step if op.operands)
    return None if any(map(may_trap, divisions)) else (counter.index, end, step)


def _is_scalar(op: Operation) -> bool:
    return is_arithmetic(op) or isinstance(op, arith.ConstantOp)


def _fixed(value: SSAValue, loop: scf.WhileOp) -> list[Operation] | None:
    """The ops of a loop that make a value, in order. None if it may change between iterations."""
    needed, ops = {value}, list[Operation]()
    for op in (op for region in loop.regions for op in reversed(region.ops)):
        if not needed.isdisjoint(op.results):
            needed.update(op.operands)
            ops.append(op)
    carried = (argument for region in loop.regions for argument in region.block.args)
    return ops[::-1] if all(map(_is_scalar, ops)) and needed.isdisjoint(carried) else None


def _outside(value: SSAValue, loop: scf.WhileOp, emitter: Emitter) -> SSAValue:
    """Compute a value that does not change in a loop once more, at the emitter's point."""
    copies: Values = {}
    for op in _fixed(value, loop) or ():
        emitter.insert(op.clone(copies))
    return copies.get(value, value)


def _trips(first: Element, end: Element, step: Element) -> Element:
    return apply("arith.divui", apply("arith.maxsi", end - first, 0) + step - 1, step)
