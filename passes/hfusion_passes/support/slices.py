"""Backward slices of a loop's body, for doing part of an iteration ahead of its turn."""

from collections.abc import Collection, Iterable

from xdsl.dialects import arith, scf
from xdsl.ir import Block, Operation, Region, SSAValue

Values = dict[SSAValue, SSAValue]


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


def first_iteration(loop: scf.ForOp, kept: Collection[Operation]) -> list[Operation]:
    """Ops that do a slice of the first iteration, if the loop has one."""
    body, runs = loop.body.block, arith.CmpiOp(loop.lb, loop.ub, "slt")
    runs.location = loop.location
    copies = copy_of(body, kept, dict(zip(body.args, (loop.lb, *loop.iter_args))))
    return [runs, branch_around(copies, runs.result, loop)]


def branch_around(ops: Iterable[Operation], condition: SSAValue, origin: Operation) -> scf.IfOp:
    branch = scf.IfOp(condition, [], Region(Block([*ops, end := scf.YieldOp()])))
    branch.location = end.location = origin.location
    return branch


def end_of(block: Block) -> Operation:
    assert block.last_op is not None
    return block.last_op
