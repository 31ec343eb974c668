"""Offsets and masks, which a program computes in i32 or i64, read as indices and tests.

An index is a true integer, so each op that is read as part of one is taken not to overflow. Only
the ops that show how the lanes are laid out are read so. Every other value is an opaque atom of the
index, and is computed as the program has it, wrap-around and all.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from typing import cast

from xdsl.dialects import scf
from xdsl.ir import BlockArgument, Operation

from hfusion_xdsl import convention

from . import intervals
from .atoms import (
    FAR,
    comparable,
    free_axes,
    margins_of,
    may_choose_far,
    may_fault,
    stays_near_base,
)
from .elements import (
    I1,
    I32,
    Apply,
    Element,
    Position,
    Scalar,
    Where,
    compare,
    constant,
    index_of,
    known,
    position,
    resize,
    where,
)
from .from_ir import Scalars, is_arithmetic
from .index import (
    ONE,
    Index,
    Test,
    as_index,
    axis,
    interval_of,
    maximum,
    minimum,
    total,
)
from .intervals import Interval
from .nodes import Node, walk

_MODEST = Interval(0, 2**16 - 1)
"""Arithmetic that overflows even with program ids and trip counts this small is a hash."""

_MODEST_STEP = 2**10

_ANY_ID = Interval(0, 2**31 - 1)

_MAX_FACTOR = 2**10
"""A compared value with a greater factor is left to wrap, since it may be a hash."""

_MAX_TERMS = 32
_MAX_CONDITIONS = 32
"""In the masks of one box. The rest are computed as they are, which bounds the tree of `where`s."""

_DIVISION = ("arith.divsi", "arith.remsi", "arith.divui", "arith.remui", "arith.floordivsi")
_REMAINDER = ("arith.remsi", "arith.remui", "arith.andi")

_TESTS: dict[str, Callable[[Index, Index], Test]] = {
    "slt": Index.__lt__,
    "sle": Index.__le__,
    "sgt": Index.__gt__,
    "sge": Index.__ge__,
    "eq": Index.equals,
    "ne": Index.equals,
}
_AS_SIGNED = {"ult": "slt", "ule": "sle", "ugt": "sgt", "uge": "sge"}


class Linear:
    """Reads the integers of one box of lanes.

    With `may_test`, a division whose signs are not known is read as a quotient too. That is right
    only if none of `conditions` is negative, which the caller must test at run time.
    """

    def __init__(self, extents: Sequence[Index], may_test: bool = False):
        self.extents, self.may_test = extents, may_test
        self.conditions: dict[Index, None] = {}
        self._natural: set[Index] = set()
        scalars = Scalars()
        self._operands = partial(_operands, scalars)
        self._offsets: dict[Element, Index] = {}
        self._compared: dict[Element, Index] = {}
        self._modest = _Ranges(extents, scalars, is_modest=True)
        self._always = _Ranges(extents, scalars, is_modest=False)
        self._conditions_left = _MAX_CONDITIONS

    def offset(self, value: Element) -> Index:
        """A signed integer that goes into an address."""
        return self._read(value, is_offset=True)

    def compared(self, value: Element) -> Index:
        """A signed integer that goes into a comparison. What all lanes share stays opaque."""
        return self._read(value, is_offset=False)

    def mask(self, value: Element) -> Element:
        """Whether a value is not 0, as a tree of `where`s whose leaves are constants."""
        return self._choose(value, constant(1, I1), constant(0, I1))

    def _read(self, value: Element, is_offset: bool) -> Index:
        done = self._offsets if is_offset else self._compared
        for node in walk([value], done, self._operands):  # Children first, so no deep recursion.
            assert isinstance(node, Element)
            found = self._open(node, is_offset)
            done[node] = index_of(node) if found is None else found
        return done[value]

    def _open(self, value: Element, is_offset: bool) -> Index | None:
        """One op as arithmetic on indices, or None if it is to stay opaque."""
        read, operands = partial(self._read, is_offset=is_offset), self._operands(value)
        if value.kind.bits < 32 or not operands:
            return None
        if isinstance(value, Scalar):
            return read(operands[0]) if is_offset and self._is_modest_sum(operands[0]) else None
        if not value.axes and not (is_offset and self._is_modest_sum(value)):
            return None
        if isinstance(value, Where):
            found = index_of(where(Test(value.margins), *(position(read(x)) for x in operands)))
        else:
            found = self._arithmetic(cast(Apply, value), is_offset)
        if found is None or len(found.terms) > _MAX_TERMS:
            return None
        return found if free_axes(found) or not found.axes else None

    def _is_modest_sum(self, value: Element) -> bool:
        """Whether a value that all lanes share is worth opening: a sum, or a constant multiple."""
        if not isinstance(value, Apply):
            return False
        if value.name in ("arith.muli", "arith.shli"):
            return known(value.operands[1]) is not None and self._modest.fits(
                value, value.kind.bits
            )
        return value.name in ("arith.addi", "arith.subi", "arith.extsi", "arith.index_cast")

    def _arithmetic(self, value: Apply, is_offset: bool) -> Index | None:
        read = partial(self._read, is_offset=is_offset)
        a, b = value.operands[0], value.operands[-1]
        match value.name:
            case "arith.extsi" | "arith.index_cast" | "arith.trunci":
                room = value.kind.bits + _is_arange(a, value.kind.bits, is_offset)
                is_kept = a.kind.bits <= value.kind.bits or self._always.fits(a, room)
                return read(a) if is_kept else None
            case "arith.extui":
                return read(a) if self._is_natural(a) else None
            case "arith.addi":
                return read(a) + read(b)
            case "arith.subi":
                return read(a) - read(b)
            case "arith.muli":
                return _product(read(a), read(b), is_offset)
            case "arith.shli":
                return (
                    None
                    if (factor := _power(b)) is None
                    else _product(read(a), as_index(factor), is_offset)
                )
            case "arith.minsi" | "arith.maxsi":
                extreme = minimum if value.name == "arith.minsi" else maximum
                is_safe = self._is_comparable(a) and self._is_comparable(b)
                return extreme(self.compared(a), self.compared(b)) if is_safe else None
            case "arith.select":
                then, otherwise = (position(read(side)) for side in value.operands[1:])
                return index_of(self._choose(a, then, otherwise))
            case "arith.shrsi" | "arith.shrui":
                return None if (divisor := _power(b)) is None else self._divide(value, divisor)
            case "arith.andi":
                low = known(b) or 0
                return self._divide(value, low + 1) if low > 0 and not low & (low + 1) else None
            case name if name in _DIVISION and not b.axes:
                return self._divide(value, index_of(b))
            case _:
                return None

    def _divide(self, value: Apply, divisor: Index | int) -> Index | None:
        """All kinds of division agree where neither side is negative."""
        divisor, dividend = as_index(divisor), value.operands[0]
        needed = [] if interval_of(divisor).low > 0 else [divisor - 1]
        if self._is_natural(dividend):
            numerator = self.offset(dividend)
        else:
            numerator = self.compared(dividend)
            if numerator not in self._natural:
                if (ends := self._ends(numerator)) is None:
                    return None
                needed += ends[0], intervals.of_width(min(value.kind.bits, 62)).high - ends[1]
        is_refuted = any(margin.constant is not None and margin.offset < 0 for margin in needed)
        if is_refuted or (needed and not self.may_test) or not free_axes(numerator):
            return None
        self.conditions |= dict.fromkeys(margin for margin in needed if margin.constant is None)
        # It is at least 1 wherever the conditions hold, and now that can be proved.
        divisor = divisor if divisor.constant is not None else maximum(divisor, 1)
        found = numerator % divisor if value.name in _REMAINDER else numerator // divisor
        self._natural.add(found)
        return found

    def _ends(self, index: Index) -> tuple[Index, Index] | None:
        """The least and the greatest value of an index whose strides are constants."""
        strides = {number: index.stride(number).constant or 0 for number in index.axes}
        if index is not index.fixed + total(axis(k) * stride for k, stride in strides.items()):
            return None
        reach = [((self.extents[k] - 1) * stride, stride) for k, stride in strides.items()]
        low = total(span for span, stride in reach if stride < 0)
        high = total(span for span, stride in reach if stride > 0)
        return index.fixed + low, index.fixed + high

    def _is_natural(self, value: Element) -> bool:
        """Whether a value is no hash, and is not negative in any launch."""
        return self._modest.of(value).low >= 0 and self._always.of(value).low >= 0

    def _is_comparable(self, value: Element) -> bool:
        """Whether a value is what `comparable` needs. A quotient of an i64 may not be. The range of
        a remainder is known only from the op, since its index is a difference of large terms."""
        is_near = self._always.of(value).magnitude < FAR
        return is_near or stays_near_base(self.compared(value), self.extents)

    def _choose(self, mask: Element, then: Element, otherwise: Element) -> Element:
        """`then` where a mask is not 0. Only the chosen side is evaluated."""
        if (bits := known(mask)) is not None:
            return then if bits else otherwise
        self._conditions_left -= 1
        if self._conditions_left > 0 and mask.axes:
            found = self._choose_by_parts(mask, then, otherwise)
            old = {*margins_of(then), *margins_of(otherwise)}
            if found is not None and any(map(free_axes, set(margins_of(found)) - old)):
                return found
        flag = mask if mask.kind is I1 else compare("ne", mask, 0)
        return _where(index_of(resize(flag, I32, signed=False)) >= 1, then, otherwise)

    def _choose_by_parts(self, mask: Element, then: Element, otherwise: Element) -> Element | None:
        if isinstance(mask, Where) and not may_fault(mask):
            sides = (self._choose(side, then, otherwise) for side in (mask.then, mask.otherwise))
            return _where(Test(mask.margins), *sides)
        if not isinstance(mask, Apply):
            return None
        a, b = mask.operands[0], mask.operands[-1]
        match mask.name, mask.kind is I1:
            case "arith.extui" | "arith.extsi", _:
                return self._choose(a, then, otherwise)
            case "arith.trunci", _ if _is_flag(a):
                return self._choose(a, then, otherwise)
            case "arith.andi", True:
                return self._choose(a, self._choose(b, then, otherwise), otherwise)
            case "arith.ori", _:
                return self._choose(a, then, self._choose(b, then, otherwise))
            case "arith.xori", True if known(b):
                return self._choose(a, otherwise, then)
            case "arith.select", _:
                sides = (self._choose(side, then, otherwise) for side in mask.operands[1:])
                return self._choose(a, *sides)
            case "arith.cmpi", _:
                return self._choose_by_comparison(mask, then, otherwise)
            case _:
                return None

    def _choose_by_comparison(self, mask: Apply, then: Element, other: Element) -> Element | None:
        (a, b), predicate = mask.operands, mask.predicate
        sides = (other, then) if predicate == "ne" else (then, other)
        if predicate in ("eq", "ne") and known(b) == 0 and _is_flag(a):
            return self._choose(a, *sides[::-1])
        if predicate in _AS_SIGNED:
            if not (self._is_natural(a) and self._is_natural(b)):
                return None
            predicate = _AS_SIGNED[predicate]
        if a.kind.bits < 32 or not (self._is_comparable(a) and self._is_comparable(b)):
            return None
        x, y = self.compared(a), self.compared(b)
        if may_choose_far(x) or may_choose_far(y):
            return None
        return _where(_TESTS[predicate](*comparable(x, y)), *sides)


class _Ranges:
    """The values that integers can have, in a modest launch or in any.

    In a modest one, what may wrap has its type's whole range. That tells a hash from an offset,
    and proves nothing. In any launch, sums and products are taken not to overflow.
    """

    def __init__(self, extents: Sequence[Index], scalars: Scalars, is_modest: bool):
        self._extents, self._scalars, self._is_modest = extents, scalars, is_modest
        self._operands = partial(_operands, scalars)
        self._found: dict[Element, Interval] = {}

    def of(self, value: Element) -> Interval:
        for node in walk([value], self._found, self._operands):
            assert isinstance(node, Element)
            parts = [self._found[operand] for operand in self._operands(node)]
            self._found[node] = self._of_op(node, parts)
        return self._found[value]

    def fits(self, value: Element, bits: int) -> bool:
        (low, high), whole = self.of(value), intervals.of_width(bits)
        return whole.low < low and high < whole.high

    def _of_op(self, value: Element, parts: Sequence[Interval]) -> Interval:
        if isinstance(value, Scalar):
            return parts[0] if parts else self._of_argument(value)
        if isinstance(value, Where) and parts:
            return _hull(parts)
        if not isinstance(value, Apply) or len(parts) < len(value.operands):
            return interval_of(value, self._extents)
        match value.name:
            case "arith.select":
                return _hull(parts[1:])
            case "arith.minsi" | "arith.maxsi":
                return Interval(*map(min if value.name == "arith.minsi" else max, *parts))
            case "arith.addi":
                return self._cut(parts[0].plus(parts[1]), value)
            case "arith.subi":
                return self._cut(parts[0].plus(parts[1].times(Interval(-1, -1))), value)
            case "arith.muli":
                return self._cut(parts[0].times(parts[1]), value)
            case "arith.shli" if factor := _power(value.operands[1]):
                return self._cut(parts[0].times(Interval(factor, factor)), value)
            case "arith.shrsi" | "arith.shrui" if parts[0].low >= 0 and _power(value.operands[1]):
                return Interval(*(end >> parts[1].low for end in parts[0]))
            case _:
                return value.interval(parts)

    def _cut(self, exact: Interval, value: Element) -> Interval:
        """What is left of a range in the type of a value."""
        if self._is_modest or value.kind.bits < 32:
            return exact.wrapped(value.kind.bits)
        low, high = intervals.of_width(value.kind.bits)
        return Interval(*(min(max(end, low), high) for end in exact))

    def _of_argument(self, scalar: Scalar) -> Interval:
        """What may be modest is a program id, a size of the grid, or a loop's trip count."""
        value, proved = scalar.value, interval_of(scalar)
        owner = value.block.parent_op() if isinstance(value, BlockArgument) else None
        if owner is None or not isinstance(value, BlockArgument):
            return proved
        if isinstance(owner, scf.ForOp) and value.index == 0:
            low, high = self.of(self._scalars.element(owner.lb))
            step = min(known(self._scalars.element(owner.step)) or 1, _MODEST_STEP)
            high = min(high + _MODEST.high * step, proved.high) if self._is_modest else proved.high
            return Interval(low, max(low, high))
        added = convention.launch_arguments(owner)
        if added and value.index in (*added.grid, *added.program):
            return _MODEST if self._is_modest else _ANY_ID
        return proved


def _operands(scalars: Scalars, node: Node) -> Sequence[Element]:
    """The integers that a value is computed from, in every lane."""
    if isinstance(node, Scalar):
        op = node.value.owner
        if not isinstance(op, Operation) or not is_arithmetic(op):
            return ()
        found = scalars.meaning(op)
        return () if found is None or found.kind.is_float else [found]
    if isinstance(node, Where):
        return () if may_fault(node) else [node.then, node.otherwise]
    return [x for x in node.operands if not x.kind.is_float] if isinstance(node, Apply) else ()


def _hull(ranges: Sequence[Interval]) -> Interval:
    return Interval(min(each.low for each in ranges), max(each.high for each in ranges))


def _product(a: Index, b: Index, is_offset: bool) -> Index | None:
    """An offset may have any stride that its lanes share. A compared value has small ones."""
    if (a.axes and b.axes) or len(a.terms) * len(b.terms) > _MAX_TERMS:
        return None
    if is_offset:
        return a * b
    is_small = all(abs(factor) <= _MAX_FACTOR for monomial, factor in (a * b).terms if monomial)
    return a * b if is_small and not (a.children and b.children) else None


def _is_arange(value: Element, bits: int, is_offset: bool) -> bool:
    """Whether a value counts from a run-time start of that width. It is then a sum of that width,
    and is taken not to overflow as any other is."""
    if not isinstance(value, Position):
        return False
    index, whole = value.index, intervals.of_width(bits)
    start = index.fixed - index.offset
    is_narrow = all(whole.low <= end <= whole.high for end in (*interval_of(start), index.offset))
    has_strides = _product(index - start, ONE, is_offset) is not None
    return start.constant is None and is_narrow and has_strides


def _power(shift: Element) -> int | None:
    bits = known(shift)
    return 2**bits if bits is not None and 0 <= bits < shift.kind.bits - 1 else None


def _is_flag(value: Element) -> bool:
    """Whether a value is an i1, or one that was widened."""
    if isinstance(value, Apply) and value.name in ("arith.extui", "arith.extsi"):
        return _is_flag(value.operands[0])
    return value.kind is I1


def _where(test: Test, then: Element, otherwise: Element) -> Element:
    """Tests in a row become one, unless the second may be computed only where the first holds."""
    if isinstance(then, Where) and then.otherwise is otherwise and not may_fault(*then.margins):
        return where(test & Test(then.margins), then.then, otherwise)
    return where(test, then, otherwise)
