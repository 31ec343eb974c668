"""Casts between floats and 64-bit integers. Each rounds once."""

from hfusion_xdsl.algebra.convert import convert
from hfusion_xdsl.algebra.elements import (
    BF16,
    F32,
    I32,
    I64,
    Apply,
    Element,
    apply,
    bitcast,
    compare,
    resize,
    select,
)
from hfusion_xdsl.algebra.products import sign_of
from hfusion_xdsl.target.a5_instructions import FLOATS

from .expansions import expansion
from .int64 import Pair, halves, whole


def sum_to_odd(a: Element, b: Element) -> Element:
    """A sum in f32, rounded to odd: it then rounds to fewer bits as the exact sum would."""
    total = a + b
    part = total - a
    error = (a - (total - part)) + (b - part)
    bits = bitcast(total, I32)
    odd = bits + sign_of(bits ^ bitcast(error, I32)) | 1
    return bitcast(select(compare("ogt", apply("math.absf", error), 0), odd, bits), F32)


@expansion(["arith.sitofp", "arith.uitofp"], [I64])
def _to_float(node: Apply, x: Element) -> Element | None:
    """48 bits are the sum of two exact floats. A longer value first drops 16 into a sticky bit."""
    if node.kind.bits > 32:
        return None
    signed = node.name == "arith.sitofp"
    shift, (low, high) = "arith.shrsi" if signed else "arith.shrui", halves(x)
    is_short = compare("ult", high + signed * 2**15, 2**16)
    sticky = resize(apply("arith.minui", low & 0xFFFF, 1), I64, signed=False)
    x = select(is_short, x, apply(shift, x, 16) | sticky)
    upper, lower = (
        apply("arith.sitofp", resize(part, I32), to=F32)
        for part in (apply(shift, x, 24), x & 2**24 - 1)
    )
    # The other narrow types overflow before f32 rounds.
    total = sum_to_odd(upper * 2**24, lower) if node.kind is BF16 else upper * 2**24 + lower
    total = select(is_short, total, total * 2**16)
    return convert(total, node.kind)


@expansion(["arith.fptosi", "arith.fptoui"], FLOATS)
def _to_integer(node: Apply, x: Element) -> Element | None:
    """It saturates. From 2**31 up an f32 is a multiple of 256, so its low half has 24 bits."""
    if node.kind is not I64:
        return None
    signed, x = node.name == "arith.fptosi", convert(x, F32)
    short, scaled = apply("arith.fptosi", x, to=I32), x * 2.0**-32
    floor = apply("math.floor", scaled)
    low = apply("arith.shli", apply("arith.fptosi", (scaled - floor) * 2**24, to=I32), 8)
    low = select(compare("oge", x, 2.0 ** (64 - signed)), -1, low)
    long = whole(Pair(low, apply(node.name, floor, to=I32)))
    if signed:
        return select(compare("olt", apply("math.absf", x), 2.0**31), resize(short, I64), long)
    short = resize(apply("arith.maxsi", short, 0), I64, signed=False)
    return select(compare("olt", x, 2.0**31), short, long)
