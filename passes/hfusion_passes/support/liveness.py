"""Which buffers are in UB at each point of a function."""

from __future__ import annotations

from dataclasses import dataclass
from math import prod

from xdsl.dialects import builtin, func, memref
from xdsl.ir import Operation, SSAValue
from xdsl.traits import IsTerminator

from hfusion_xdsl.algebra.elements import kind_of
from hfusion_xdsl.target.description import Target

from ..nests.views import VIEW_OPS, is_memref, memref_type, root_of


def round_up(value: int, multiple: int) -> int:
    return -(-value // multiple) * multiple


def byte_size(buffer: SSAValue) -> int | None:
    """The whole blocks that a dense buffer of static shape takes."""
    lengths = memref_type(buffer).get_shape()
    if builtin.DYNAMIC_INDEX in lengths:
        return None
    return round_up(max(prod(lengths), 1) * kind_of(buffer.type).bytes, Target.block_bytes)


@dataclass
class Lifetime:
    """A live range: from the first to the last op in an allocation's block that uses it."""

    alloc: memref.AllocOp
    start: int
    end: int

    def overlaps(self, other: Lifetime) -> bool:
        return self.start <= other.end and other.start <= self.end


def _may_alias_operands(op: Operation) -> bool:
    """Whether an op that is no view may hand a buffer on, under a name that is not followed."""
    return op.has_trait(IsTerminator) or any(map(is_memref, op.results))


class Lifetimes:
    """`spans` numbers the ops in order: each has its own number, and that of the last op in it."""

    def __init__(self, function: func.FuncOp):
        self.spans: dict[Operation, tuple[int, int]] = {}
        self._count = 0
        self._number(function)
        found: dict[SSAValue, Lifetime] = {}
        for op in self.spans:
            if isinstance(op, VIEW_OPS):
                continue
            for root in (root_of(value) for value in op.operands if is_memref(value)):
                if isinstance(alloc := root.owner, memref.AllocOp) and alloc.parent is not None:
                    start, end = self.spans[alloc.parent.find_ancestor_op_in_block(op) or op]
                    if _may_alias_operands(op):
                        end = self.spans[alloc.parent.last_op or op][1]
                    life = found.setdefault(root, Lifetime(alloc, start, end))
                    life.start, life.end = min(life.start, start), max(life.end, end)
        self.all = sorted(found.values(), key=lambda life: life.start)

    def _number(self, op: Operation) -> None:
        start = self._count = self._count + 1
        for region in op.regions:
            for block in region.blocks:
                for inner in block.ops:
                    self._number(inner)
        self.spans[op] = start, self._count

    def during(self, op: Operation) -> list[memref.AllocOp]:
        start, end = self.spans[op]
        return [life.alloc for life in self.all if life.start <= end and start <= life.end]

    def peak_bytes(self) -> int:
        """The most that the buffers of static shape take at one time."""
        sizes = [(life, byte_size(life.alloc.memref) or 0) for life in self.all]
        totals = (
            sum(size for life, size in sizes if life.start <= at.start <= life.end)
            for at in self.all
        )
        return max(totals, default=0)
