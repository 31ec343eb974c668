"""A `while` that counts up to a bound is a `for`, the only loop that gets double buffers."""

from collections.abc import Collection
from dataclasses import dataclass

from xdsl.dialects import arith, builtin, func, scf
from xdsl.ir import Block, BlockArgument, Operation, Region, SSAValue
from xdsl.pattern_rewriter import PatternRewriter, RewritePattern, op_type_rewrite_pattern
from xdsl.rewriter import InsertPoint, Rewriter

from hfusion_xdsl import convention
from hfusion_xdsl.algebra import intervals
from hfusion_xdsl.algebra.elements import kind_of
from hfusion_xdsl.algebra.from_ir import is_arithmetic

from ..nests.emit import Emitter
from .slices import Values, end_of

_LESS, _GREATER = (arith.CMPI_COMPARISON_OPERATIONS.index(name) for name in ("slt", "sgt"))


@dataclass
class WhileAsFor(RewritePattern):
    """For `while i < end: ...; i += step`, where `step` is positive and neither it nor `end`
    changes. Like the counter of a `for`, one of 32 bits or more is taken not to wrap."""

    function: func.FuncOp

    @op_type_rewrite_pattern
    def match_and_rewrite(self, op: scf.WhileOp, rewriter: PatternRewriter) -> None:
        before, after = op.before_region.block, op.after_region.block
        *tests, condition = before.ops
        holds, *passed = condition.operands
        if not all(is_arithmetic(x) or isinstance(x, arith.ConstantOp) for x in tests):
            return
        if not (sides := _as_less(holds)) or not {sides[0], *passed} <= set(before.args):
            return
        (counter, end), yielded = sides, end_of(after)
        assert isinstance(counter, BlockArgument)
        copies = [new for new, old in zip(after.args, passed) if old is counter]
        step = _increment(yielded.operands[counter.index], copies)
        if step is None or not self._is_positive(step) or not _is_fixed(end, op):
            return
        if counter.type not in (builtin.i32, builtin.i64, builtin.IndexType()):
            return
        emitter, body = Emitter(InsertPoint.before(op), op), Block(arg_types=[counter.type])
        bounds = op.operands[counter.index], _outside(end, op, emitter), _outside(step, op, emitter)
        is_used = any(new.first_use for new, old in zip(op.results, passed) if old is counter)
        kept = [arg for arg in before.args if arg is not counter or is_used]
        inner: Values = {arg: body.insert_arg(arg.type, len(body.args)) for arg in kept}
        inner[counter] = body.args[0]
        Rewriter.inline_block(after, InsertPoint.at_end(body), [inner[value] for value in passed])
        yielded.operands = [yielded.operands[arg.index] for arg in kept]
        starts = [op.operands[arg.index] for arg in kept]
        loop = emitter.insert(scf.ForOp(*bounds, starts, Region(body)))
        results: Values = dict(zip(kept, loop.results))
        rewriter.replace(op, (), [results.get(value) for value in passed])

    def _is_positive(self, step: SSAValue) -> bool:
        """A constant, a size of the grid, or a product of those."""
        match step.owner:
            case arith.ConstantOp():
                return intervals.of_value(step).low > 0
            case arith.MuliOp() | arith.ExtSIOp() | arith.IndexCastOp() as op:
                return kind_of(step.type).bits >= 32 and all(map(self._is_positive, op.operands))
            case _:
                added = convention.launch_arguments(self.function)
                return added is not None and any(step is self.function.args[k] for k in added.grid)


def _as_less(holds: SSAValue) -> tuple[SSAValue, SSAValue] | None:
    if not isinstance(op := holds.owner, arith.CmpiOp):
        return None
    return {_LESS: (op.lhs, op.rhs), _GREATER: (op.rhs, op.lhs)}.get(op.predicate.value.data)


def _increment(following: SSAValue, counters: Collection[SSAValue]) -> SSAValue | None:
    if not isinstance(op := following.owner, arith.AddiOp):
        return None
    return op.rhs if op.lhs in counters else op.lhs if op.rhs in counters else None


def _is_fixed(end: SSAValue, loop: scf.WhileOp) -> bool:
    """Whether the loop's test makes a value without any that the loop carries."""
    changing: set[SSAValue] = set(loop.before_region.block.args)
    for op in loop.before_region.ops:
        if not changing.isdisjoint(op.operands):
            changing.update(op.results)
    return end not in changing


def _outside(value: SSAValue, loop: Operation, emitter: Emitter) -> SSAValue:
    """Compute before a loop a value that does not change in it."""
    copies: Values = {}
    needed, ops = {value}, list[Operation]()
    for op in loop.walk(reverse=True):
        if op is not loop and not needed.isdisjoint(op.results):
            needed.update(op.operands)
            ops.append(op)
    for op in reversed(ops):
        emitter.insert(op.clone(copies))
    return copies.get(value, value)
