"""64-bit integer arithmetic on pairs of i32, since no lane is wider than that."""

from __future__ import annotations

from typing import NamedTuple

from hfusion_xdsl.rules.elements import (
    I32,
    Element,
    apply,
    compare,
    constant,
    known,
    resize,
    select,
)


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
    if predicate in ("eq", "ne"):
        low, high = compare(predicate, a.low, b.low), compare(predicate, a.high, b.high)
        return low & high if predicate == "eq" else low | high
    tie = compare("eq", a.high, b.high) & compare(f"u{predicate[1:]}", a.low, b.low)
    if predicate[:2] == "ul" and known(b.high) == 0:
        return tie
    return tie | compare(f"{predicate[:2]}t", a.high, b.high)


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
    if name == "shli":
        if amount >= 32:
            return Pair(zero, apply("arith.shli", a.low, amount - 32) if amount < 64 else zero)
        carried = apply("arith.shrui", a.low, 32 - amount)
        return Pair(
            apply("arith.shli", a.low, amount), apply("arith.shli", a.high, amount) | carried
        )
    if name == "shrsi" and a.is_narrow:
        return extend(apply("arith.shrsi", a.low, min(amount, 31)))
    fill = _sign(a.high) if name == "shrsi" else zero
    if amount >= 32:
        return Pair(apply(f"arith.{name}", a.high, amount - 32) if amount < 64 else fill, fill)
    low = apply("arith.shrui", a.low, amount) | apply("arith.shli", a.high, 32 - amount)
    return Pair(low, apply(f"arith.{name}", a.high, amount))


def binary(name: str, a: Pair, b: Pair) -> Pair:
    if name in ("addi", "subi", "muli"):
        return {"addi": add, "subi": subtract, "muli": multiply}[name](a, b)
    if name in ("andi", "ori", "xori") or (a.is_narrow and b.is_narrow):
        low = apply(f"arith.{name}", a.low, b.low)
        return (
            extend(low)
            if a.is_narrow and b.is_narrow
            else Pair(low, apply(f"arith.{name}", a.high, b.high))
        )
    return choose(test(f"{name[3]}{'l' if name[:3] == 'min' else 'g'}t", a, b), a, b)
