"""Counts of the bits of an integer."""

from hfusion_xdsl.algebra.elements import (
    F32,
    I32,
    I64,
    INDEX,
    Apply,
    Element,
    apply,
    bitcast,
    compare,
    resize,
    select,
)
from hfusion_xdsl.target.a5_instructions import INTEGERS

from .expansions import expansion
from .int64 import halves

_WIDTHS = (*INTEGERS, I64, INDEX)


def leading_zeros(x: Element) -> Element:
    """Of an i32, from the exponent that it has as a float. With the bit after its first cleared, it
    cannot round up to the next power of two. A sign bit takes the count below 0."""
    real = apply("arith.sitofp", x & ~apply("arith.shrui", x, 1), to=F32)
    zeros = 127 + 31 - apply("arith.shrui", bitcast(real, I32), 23)
    return apply("arith.minsi", apply("arith.maxsi", zeros, 0), 32)


@expansion("math.ctlz", _WIDTHS)
def _leading(node: Apply, x: Element) -> Element:
    if x.kind.bits <= 32:
        return resize(leading_zeros(resize(x, I32, signed=False)) - (32 - x.kind.bits), x.kind)
    low, high = halves(x)
    is_short = compare("eq", high, 0)
    zeros = leading_zeros(select(is_short, low, high))
    return resize(select(is_short, zeros + 32, zeros), x.kind)


@expansion("math.cttz", _WIDTHS)
def _trailing(node: Apply, x: Element) -> Element:
    return x.kind.bits - apply("math.ctlz", ~x & (x - 1))


@expansion("math.ctpop", _WIDTHS)
def _ones(node: Apply, x: Element) -> Element:
    """Neighbouring counts are added until each byte has its own. A product adds those."""
    if x.kind.bits == 64:
        low, high = (apply(node.name, half) for half in halves(x))
        return resize(low + high, x.kind)
    ones = 0x01010101
    x -= apply("arith.shrui", x, 1) & 0x55 * ones
    x = (x & 0x33 * ones) + (apply("arith.shrui", x, 2) & 0x33 * ones)
    x = (x + apply("arith.shrui", x, 4)) & 0x0F * ones
    return apply("arith.shrui", x * ones, x.kind.bits - 8)
