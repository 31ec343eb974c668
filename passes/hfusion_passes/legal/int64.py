"""64-bit integer arithmetic on pairs of i32, since no lane is wider than that."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from hfusion_xdsl.algebra.elements import (
    I32,
    Element,
    apply,
    compare,
    constant,
    known,
    resize,
    select,
)
from hfusion_xdsl.algebra.ops import COMPARISONS, Comparison


class Pair(NamedTuple):
    low: Element
    high: Element

    @property
    def is_narrow(self) -> bool:
        """Whether the value is only the sign extension of its low half."""
        return self.high is _sign(self.low)


def extend(low: Element, signed: bool = True) -> Pair:
    return Pair(low, _sign(low) if signed else constant(0, I32))


def _sign(value: Element) -> Element:
    bits = known(value)
    return apply("arith.shrsi", value, 31) if bits is None else constant(bits >> 31, I32)


def choose(condition: Element, a: Pair, b: Pair) -> Pair:
    low = select(condition, a.low, b.low)
    return (
        extend(low) if a.is_narrow and b.is_narrow else Pair(low, select(condition, a.high, b.high))
    )


def test(predicate: str, a: Pair, b: Pair) -> Element:
    if a.is_narrow and b.is_narrow:
        return compare(predicate, a.low, b.low)
    relation, is_unsigned = COMPARISONS[predicate]
    low = compare(Comparison(relation, is_unsigned=True).predicate, a.low, b.low)
    if relation == "ne":
        return low | compare("ne", a.high, b.high)
    if relation == "eq":
        return low & compare("eq", a.high, b.high)
    tie = compare("eq", a.high, b.high) & low
    strictly = Comparison("lt" if relation in ("lt", "le") else "gt", is_unsigned).predicate
    if strictly == "ult" and known(b.high) == 0:
        return tie
    return tie | compare(strictly, a.high, b.high)


def add(a: Pair, b: Pair) -> Pair:
    if known(b.low) == 0:
        return Pair(a.low, a.high + b.high)
    low = a.low + b.low
    return Pair(low, a.high + b.high + resize(compare("ult", low, a.low), I32, signed=False))


def subtract(a: Pair, b: Pair) -> Pair:
    return Pair(a.low - b.low, a.high - b.high - resize(compare("ult", a.low, b.low), I32, False))


def multiply(a: Pair, b: Pair) -> Pair:
    (a0, a1), (b0, b1) = _halves(a.low), _halves(b.low)
    first = a1 * b0 + _halves(a0 * b0)[1]
    second = a0 * b1 + _halves(first)[0]
    carried = a1 * b1 + _halves(first)[1] + _halves(second)[1]
    return Pair(a.low * b.low, carried + a.low * b.high + a.high * b.low)


def _halves(value: Element) -> tuple[Element, Element]:
    bits = known(value)
    high = apply("arith.shrui", value, 16) if bits is None else constant(bits >> 16 & 0xFFFF, I32)
    return value & 0xFFFF, high


def shift(name: str, a: Pair, amount: int) -> Pair:
    zero, amount = constant(0, I32), min(amount % 2**64, 64)
    if amount == 0:
        return a
    if name == "arith.shli":
        if amount >= 32:
            return Pair(zero, apply("arith.shli", a.low, amount - 32) if amount < 64 else zero)
        carried = apply("arith.shrui", a.low, 32 - amount)
        return Pair(
            apply("arith.shli", a.low, amount), apply("arith.shli", a.high, amount) | carried
        )
    if name == "arith.shrsi" and a.is_narrow:
        return extend(apply("arith.shrsi", a.low, min(amount, 31)))
    fill = _sign(a.high) if name == "arith.shrsi" else zero
    if amount >= 32:
        return Pair(apply(name, a.high, amount - 32) if amount < 64 else fill, fill)
    low = apply("arith.shrui", a.low, amount) | apply("arith.shli", a.high, 32 - amount)
    return Pair(low, apply(name, a.high, amount))


def _bitwise(name: str, a: Pair, b: Pair) -> Pair:
    low = apply(name, a.low, b.low)
    return extend(low) if a.is_narrow and b.is_narrow else Pair(low, apply(name, a.high, b.high))


def _extreme(name: str, predicate: str, a: Pair, b: Pair) -> Pair:
    if a.is_narrow and b.is_narrow:
        return extend(apply(name, a.low, b.low))
    return choose(test(predicate, a, b), a, b)


SHIFTS = ("arith.shli", "arith.shrsi", "arith.shrui")
_EXTREMES = {"arith.minsi": "slt", "arith.maxsi": "sgt", "arith.minui": "ult", "arith.maxui": "ugt"}
BINARY: dict[str, Callable[[Pair, Pair], Pair]] = {
    "arith.addi": add,
    "arith.subi": subtract,
    "arith.muli": multiply,
    **{name: partial(_bitwise, name) for name in ("arith.andi", "arith.ori", "arith.xori")},
    **{name: partial(_extreme, name, predicate) for name, predicate in _EXTREMES.items()},
}
