"""Turns the `cf` branches of early returns into `scf.if`."""

from collections.abc import Sequence
from graphlib import CycleError, TopologicalSorter

from xdsl.dialects import cf, scf
from xdsl.ir import Block, Region, SSAValue

from hfusion_xdsl.diagnostics import CompileError
from hfusion_xdsl.text.limits import NESTING

from ...support.slices import end_of

MAX_COPIED_OPS = 50_000


def structure(region: Region) -> None:
    """Make one block of a region whose blocks have no cycle. Unreachable ones are dropped.

    Each branch becomes an `scf.if` that ends at its immediate post-dominator. A block that both
    sides may reach before then is copied into each.
    """
    if len(region.blocks) < 2:
        return
    old = list(region.blocks)
    copier, entry = _Copier(region), Block(arg_types=old[0].arg_types)
    for before, after in zip(old[0].args, entry.args):
        after.name_hint = before.name_hint
    returned = copier.copy(old[0], entry.args, None, entry, 0)
    entry.add_op(end := copier.a_return.clone())
    end.operands = returned
    for block in old:
        region.detach_block(block).drop_all_references()
    region.add_block(entry)


def _post_dominators(entry: Block) -> dict[Block, Block | None]:
    """The first block that all paths from each reachable block meet in. `None` is the exit."""
    graph: dict[Block, Sequence[Block]] = {}
    waiting = [entry]
    while waiting:
        if (block := waiting.pop()) not in graph:
            graph[block] = list(end_of(block).successors)
            waiting += graph[block]
    try:
        last_first = list(TopologicalSorter(graph).static_order())
    except CycleError as error:
        message = "cannot lower a loop that is made of branches: use `scf.for` or `scf.while`"
        raise CompileError(message, end_of(error.args[1][0])) from None
    height = {None: -1} | {block: number for number, block in enumerate(last_first)}
    found: dict[Block, Block | None] = {}
    for block in last_first:
        paths: set[Block | None] = set(graph[block]) or {None}
        while len(paths) > 1:
            earliest = max(filter(None, paths), key=height.__getitem__)
            paths = paths - {earliest} | {found[earliest]}
        (found[block],) = paths
    return found


class _Copier:
    def __init__(self, region: Region):
        self.joins = _post_dominators(region.blocks[0])
        self.a_return = next(end_of(block) for block in self.joins if not end_of(block).successors)
        self.values: dict[SSAValue, SSAValue] = {}
        self.budget = MAX_COPIED_OPS + sum(1 for _ in region.walk())

    def copy(
        self,
        block: Block | None,
        given: Sequence[SSAValue],
        stop: Block | None,
        into: Block,
        depth: int,
    ) -> Sequence[SSAValue]:
        """Copy what runs from `block` until `stop`, and give the values that `stop` gets."""
        while block is not None and block is not stop:
            self.values.update(zip(block.args, given))
            *ops, end = block.ops
            self.budget -= sum(1 for _ in block.walk())
            if self.budget < 0:
                message = f"cannot lower these branches: that would copy over {MAX_COPIED_OPS} ops"
                raise CompileError(message, end)
            into.add_ops(op.clone(self.values) for op in ops)
            if isinstance(end, cf.ConditionalBranchOp):
                given = self._branch(end, self.joins[block], into, depth + 1)
            elif isinstance(end, cf.BranchOp) or type(end) is type(self.a_return):
                given = self._copies(end.operands)
            else:
                raise CompileError(f"cannot lower '{end.name}': use `scf`", end)
            block = self.joins[block]
        return given

    def _copies(self, values: Sequence[SSAValue]) -> list[SSAValue]:
        return [self.values.get(value, value) for value in values]

    def _branch(
        self, op: cf.ConditionalBranchOp, join: Block | None, into: Block, depth: int
    ) -> Sequence[SSAValue]:
        if depth > NESTING:
            raise CompileError(f"lowering would nest regions more than {NESTING} deep", op)
        sides = [Block(), Block()]
        for side, target, given in zip(
            sides, op.successors, (op.then_arguments, op.else_arguments)
        ):
            side.add_op(scf.YieldOp(*self.copy(target, self._copies(given), join, side, depth)))
            end_of(side).location = op.location
        types = end_of(sides[0]).operand_types
        branch = scf.IfOp(self._copies([op.cond])[0], types, [sides[0]], [sides[1]])
        branch.location = op.location
        into.add_op(branch)
        return branch.results
