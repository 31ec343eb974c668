"""64-bit integer arithmetic on pairs of i32, since no lane is wider than that."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from hfusion_xdsl.algebra.elements import (
    I32,
    I64,
    Apply,
    Element,
    apply,
    compare,
    constant,
    known,
    resize,
    select,
)
from hfusion_xdsl.algebra.ops import COMPARISONS, Comparison
from hfusion_xdsl.algebra.products import high_product, sign_of

from .values import Splat, scalar_of


class Pair(NamedTuple):
    low: Element
    high: Element

    @property
    def is_narrow(self) -> bool:
        """Whether the value is only the sign extension of its low half."""
        return self.high is sign_of(self.low)


def extend(low: Element, signed: bool = True) -> Pair:
    return Pair(low, sign_of(low) if signed else constant(0, I32))


def halves(value: Element) -> Pair:
    """Of an i64 in an expansion. Neither this nor `whole` costs an instruction."""
    value = resize(value, I64)
    return Pair(resize(value, I32), resize(apply("arith.shrui", value, 32), I32))


def whole(pair: Pair) -> Element:
    low, high = (resize(half, I64, signed=False) for half in pair)
    return low | apply("arith.shli", high, 32)


def choose(condition: Element, a: Pair, b: Pair) -> Pair:
    low = select(condition, a.low, b.low)
    return (
        extend(low) if a.is_narrow and b.is_narrow else Pair(low, select(condition, a.high, b.high))
    )


def test(predicate: str, a: Pair, b: Pair) -> Element:
    if a.is_narrow and b.is_narrow:
        return compare(predicate, a.low, b.low)
    relation, is_unsigned = COMPARISONS[predicate]
    if relation in ("lt", "ge") and known(b.low) == 0:
        return compare(predicate, a.high, b.high)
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
    # The carry goes to a high half that is the same in all lanes, whose successor is hoisted.
    highs = _plain_high(b), _plain_high(a)
    first, second = sorted(highs, key=lambda x: (known(x) == 0, scalar_of(x) is None))
    return Pair(low, select(compare("ult", low, b.low), first + 1, first) + second)


def subtract(a: Pair, b: Pair) -> Pair:
    borrow = compare("ult", a.low, b.low)
    return Pair(a.low - b.low, select(borrow, a.high + -1, a.high) - _plain_high(b))


def _plain_high(a: Pair) -> Element:
    """The high half, as the constant 0 if it is the sign of a number that is never negative."""
    return constant(0, I32) if a.is_narrow and _is_at_most(a.low, 2**31 - 1) else a.high


def _is_at_most(value: Element, most: int) -> bool:
    """Whether the last op of a value keeps it in `0..most`."""
    if not isinstance(value, Apply):
        return False
    if value.name == "arith.extui":
        return 2 ** value.operands[0].kind.bits - 1 <= most
    limits = map(known, value.operands[1:])
    are_within = all(limit is not None and 0 <= limit <= most for limit in limits)
    return value.name in ("arith.andi", "arith.select") and are_within


def multiply(a: Pair, b: Pair) -> Pair:
    if known(a.low) == 0 or known(b.low) == 0:
        high = constant(0, I32)
    else:
        # A constant would fold into its extension, and no longer match the instruction.
        x, y = (low if known(low) is None else Splat(I32, low) for low in (a.low, b.low))
        high = high_product(x, y)
    if not (a.is_narrow and b.is_narrow):
        # Read as signed, a low half is 2**32 too small where its top bit is set.
        # Added in turn, each product becomes a multiply-add.
        high = high + _carried(b, a.low) + _carried(a, b.low)
    return Pair(a.low * b.low, high)


def _carried(a: Pair, factor: Element) -> Element:
    if a.is_narrow:
        return constant(0, I32)
    return factor & sign_of(a.low) if known(a.high) == 0 else factor * (a.high - sign_of(a.low))


def shift_by(name: str, a: Pair, amount: Pair) -> Pair:
    """By a run-time amount. Each half is shifted by less than its width."""
    zero, count = constant(0, I32), amount.low & 31
    if name == "arith.shli":
        fill, low = zero, apply(name, a.low, count)
        carried = apply("arith.shrui", apply("arith.shrui", a.low, 1), count ^ 31)
        near, far = Pair(low, apply(name, a.high, count) | carried), Pair(fill, low)
    else:
        fill, high = sign_of(a.high) if name == "arith.shrsi" else zero, apply(name, a.high, count)
        carried = apply("arith.shli", apply("arith.shli", a.high, 1), count ^ 31)
        near, far = Pair(apply("arith.shrui", a.low, count) | carried, high), Pair(high, fill)
    is_short = known(_plain_high(amount)) == 0
    if is_short and _is_at_most(amount.low, 31):
        return near
    shifted = choose(compare("ult", amount.low, 32), near, far)
    if is_short and _is_at_most(amount.low, 63):
        return shifted
    return choose(test("ult", amount, extend(constant(64, I32))), shifted, Pair(fill, fill))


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
    fill = sign_of(a.high) if name == "arith.shrsi" else zero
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
