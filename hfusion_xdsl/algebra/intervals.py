"""Interval arithmetic on signed integers, to prove that a computation does not wrap around."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from xdsl.dialects import arith, builtin, memref, scf, tensor
from xdsl.ir import BlockArgument, Operation, SSAValue
from xdsl.utils.hints import isa

from hfusion_xdsl.dialects import hivm

MAX_COUNT = 2**40
"""No buffer has more elements than this, and no loop more iterations."""

_MAX_DEPTH = 6
"""How many ops are followed back from a value."""


class Interval(NamedTuple):
    """The integers from `low` to `high`, both included."""

    low: int
    high: int

    @property
    def magnitude(self) -> int:
        return max(-self.low, self.high)

    def plus(self, other: Interval) -> Interval:
        return Interval(self.low + other.low, self.high + other.high)

    def times(self, other: Interval) -> Interval:
        corners = [a * b for a in self for b in other]
        return Interval(min(corners), max(corners))

    def over(self, divisor: Interval) -> Interval:
        """The quotient, rounded down. A division by zero has no result to include."""
        if divisor.low < 0:
            return Interval(-self.magnitude, self.magnitude)
        corners = [a // max(b, 1) for a in self for b in divisor]
        return Interval(min(corners), max(corners))

    def wrapped(self, bits: int) -> Interval:
        """What is left after a cut to that many bits."""
        whole = of_width(bits)
        return self if whole.low <= self.low and self.high <= whole.high else whole


COUNT = Interval(0, MAX_COUNT)


def of_width(bits: int) -> Interval:
    return Interval(-(2 ** (bits - 1)), 2 ** (bits - 1) - 1)


def of_op(name: str, operands: Sequence[Interval], source_bits: int, bits: int) -> Interval:
    """The results that an `arith` op can have. Its first operand has `source_bits` bits."""
    match name, operands:
        case "arith.extsi" | "arith.trunci" | "arith.index_cast", [a]:
            found = a
        case "arith.extui", [a]:
            found = a if a.low >= 0 else Interval(0, 2**source_bits - 1)
        case "arith.addi", [a, b]:
            found = a.plus(b)
        case "arith.subi", [a, b]:
            found = a.plus(Interval(-b.high, -b.low))
        case "arith.muli", [a, b]:
            found = a.times(b)
        case "arith.divsi" | "arith.divui", [a, b] if a.low >= 0 and b.low >= 0:
            found = a.over(b)
        case "arith.remsi", [a, b]:
            most = min(a.magnitude, b.magnitude)
            found = Interval(0 if a.low >= 0 else -most, most)
        case "arith.remui" | "arith.minui" | "arith.andi", [a, b] if b.low >= 0:
            most = max(b.high - 1, 0) if name == "arith.remui" else b.high
            found = Interval(0, min(a.high, most) if a.low >= 0 else most)
        case "arith.remui" | "arith.minui" | "arith.andi" | "arith.divui", [a, _] if a.low >= 0:
            found = Interval(0, a.high)
        case _:
            found = of_width(bits)
    return found.wrapped(bits)


def of_value(value: SSAValue, depth: int = _MAX_DEPTH) -> Interval:
    """The values that an integer of the program can have."""
    op, bits = value.owner, _bits(value)
    if isinstance(op, arith.ConstantOp) and isinstance(op.value, builtin.IntegerAttr):
        number = op.value.value.data
        return Interval(number, number).wrapped(bits)
    if isinstance(op, memref.DimOp | tensor.DimOp):
        return COUNT
    if isinstance(op, hivm.GetBlockIdxOp):
        return Interval(0, 2**31 - 1)
    if depth and isinstance(op, Operation) and op.dialect_name() == "arith" and op.operands:
        operands = [of_value(operand, depth - 1) for operand in op.operands]
        return of_op(op.name, operands, _bits(op.operands[0]), bits)
    if depth and isinstance(value, BlockArgument) and value.index == 0:
        loop = value.block.parent_op()
        if isinstance(loop, scf.ForOp):
            start, end, step = (of_value(v, depth - 1) for v in (loop.lb, loop.ub, loop.step))
            last = min(end.high - 1, start.high + step.magnitude * MAX_COUNT)
            return Interval(start.low, max(last, start.low))
    return of_width(bits)


def _bits(value: SSAValue) -> int:
    return value.type.bitwidth if isa(value.type, builtin.IntegerType) else 64
