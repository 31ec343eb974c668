"""Backward slices of a loop's body, for doing part of an iteration ahead of its turn."""

from collections.abc import Callable, Collection, Iterable

from xdsl.dialects import scf
from xdsl.ir import Block, Operation, Region, SSAValue
from xdsl.rewriter import InsertPoint, Rewriter

from hfusion_xdsl.algebra.elements import compare, known
from hfusion_xdsl.algebra.from_ir import Scalars, is_arithmetic, offset, scalar

from ..nests.emit import Emitter
from ..nests.simplify import simplify
from .cleanup import is_basic

Values = dict[SSAValue, SSAValue]
_Test = Callable[[Operation], bool]


def slice_of(
    loop: scf.ForOp, ops: Iterable[Operation], values: Iterable[SSAValue] = ()
) -> set[Operation]:
    """Some ops of a loop, those in it that they or the values need, and those that hold any."""
    found: set[Operation] = set()
    pending = [*ops, *(value.owner for value in values)]
    while pending:
        op = pending.pop()
        if isinstance(op, Operation) and op not in found and loop.body.is_ancestor(op):
            found.add(op)
            pending += (operand.owner for operand in op.operands)
            pending += (end_of(block) for region in op.regions for block in region.blocks)
            pending += [parent] if (parent := op.parent_op()) else []
    return found


def copy_of(block: Block, kept: Collection[Operation], values: Values) -> list[Operation]:
    """Clones of the ops of a slice. `values` maps their operands, and gains their results."""
    copies: list[Operation] = []
    for op in (op for op in block.ops if op in kept):
        copies.append(copy := op.clone_without_regions(values))
        copy.location = op.location
        for region, new in zip(op.regions, copy.regions):
            for old in region.blocks:
                new.add_block(inner := Block(arg_types=old.arg_types))
                values.update(zip(old.args, inner.args))
                inner.add_ops(copy_of(old, kept, values))
    return copies


def peel(loop: scf.ForOp, counter: SSAValue, kept: Collection[Operation]) -> None:
    """Before a loop, do a slice of one iteration, unless `counter` is past the end. Carried values
    are as at the start."""
    body, emitter = loop.body.block, Emitter(InsertPoint.before(loop), loop)
    copies = copy_of(body, kept, dict(zip(body.args, (counter, *loop.iter_args))))
    start, end = offset(counter).constant, offset(loop.ub).constant
    if start is not None and end is not None and start < end:
        Rewriter.insert_op(copies, InsertPoint.before(loop))
    else:
        runs = emitter.value(compare("slt", scalar(counter), scalar(loop.ub)))
        emitter.insert(branch_around(copies, runs, loop))
    for op in [op for copy in copies for op in copy.walk() if is_arithmetic(op)]:
        value = Scalars().meaning(op)
        if value is not None and known(value := simplify(value)) is not None:
            Rewriter.replace_op(op, (), [Emitter(InsertPoint.before(op), op).value(value)])


def move_up(op: Operation, may_pass: _Test, is_worth_passing: _Test) -> None:
    """Move an op, with the arithmetic and views that it needs, before the earliest op of its block
    that is worth passing. `may_pass` is not asked of basic ops."""
    needed, operands = [op], set(op.operands)
    other, passed, count = op, op, 0
    while other := other.prev_op:
        is_needed = not operands.isdisjoint(other.results)
        if not is_basic(other) and (is_needed or not may_pass(other)):
            break
        if is_needed:
            needed.append(other)
            operands.update(other.operands)
        elif is_worth_passing(other):
            passed, count = other, len(needed)
    for each in reversed(needed[:count]):
        each.detach()
        Rewriter.insert_op(each, InsertPoint.before(passed))


def branch_around(ops: Iterable[Operation], condition: SSAValue, origin: Operation) -> scf.IfOp:
    branch = scf.IfOp(condition, [], Region(Block([*ops, end := scf.YieldOp()])))
    branch.location = end.location = origin.location
    return branch


def end_of(block: Block) -> Operation:
    assert block.last_op is not None
    return block.last_op
