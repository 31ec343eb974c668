"""Conversions between types, in any rounding mode, from ops that round to nearest even."""

import math

from xdsl.ir import Attribute

from .elements import (
    F32,
    F64,
    I1,
    I64,
    INDEX,
    Element,
    Kind,
    apply,
    bitcast,
    compare,
    integer,
    kind_of,
    resize,
    select,
)

ROUNDERS = {
    "rint": "math.roundeven",
    "round": "math.round",
    "floor": "math.floor",
    "ceil": "math.ceil",
    "trunc": "math.trunc",
}
"""For each mode, the op that rounds a float to an integral value."""


def convert(
    value: Element,
    kind: Kind | Attribute,
    mode: str | None = None,
    *,
    from_unsigned: bool = False,
    to_unsigned: bool = False,
    saturate: bool = False,
) -> Element:
    """`value` as another type. With no mode, it rounds as the `arith` casts do."""
    source, kind = value.kind, kind if isinstance(kind, Kind) else kind_of(kind)
    if kind is I1:
        return value if source is I1 else compare("une" if source.is_float else "ne", value, 0)
    from_unsigned |= source is I1
    if not source.is_float and not kind.is_float:
        if saturate:
            value = _clamp(value, kind, from_unsigned, to_unsigned)
        return resize(value, kind, signed=not from_unsigned)
    if source is INDEX:
        value = resize(value, I64)
    if not source.is_float:
        name = "arith.uitofp" if from_unsigned else "arith.sitofp"
        if mode in (None, "rint", "truncwithoverflow"):
            return apply(name, value, to=kind)
        return _narrow(_exact_float(value, name), kind, mode)
    if not kind.is_float:
        if mode == "truncwithoverflow":
            return resize(apply("arith.fptosi", value, to=integer(max(kind.bits, 32))), kind)
        name = "arith.fptoui" if to_unsigned else "arith.fptosi"
        return apply(name, value if mode == "trunc" else _integral(value, mode), to=kind)
    if source is kind:
        return _integral(value, "trunc" if mode == "truncwithoverflow" else mode)
    if source.bits < kind.bits:
        return apply("arith.extf", value, to=kind)
    return _narrow(value if source.bits > kind.bits else convert(value, F32), kind, mode)


def _clamp(value: Element, kind: Kind, from_unsigned: bool, to_unsigned: bool) -> Element:
    def limits(bits: int, unsigned: bool) -> tuple[int, int]:
        return (0, 2**bits - 1) if unsigned else (-(2 ** (bits - 1)), 2 ** (bits - 1) - 1)

    least, greatest = limits(value.kind.bits, from_unsigned)
    low, high = limits(kind.bits, to_unsigned)
    if least < low:
        value = apply("arith.maxsi", value, low)
    if greatest > high:
        value = apply("arith.minui" if from_unsigned else "arith.minsi", value, high)
    return value


def _integral(value: Element, mode: str | None) -> Element:
    if mode == "odd":
        down, up = apply("math.floor", value), apply("math.ceil", value)
        return select(compare("oeq", apply("math.floor", down * 0.5) * 2, down), up, down)
    return apply(ROUNDERS[mode], value) if mode in ROUNDERS else value


def _exact_float(value: Element, name: str) -> Element:
    """An integer as a float that rounds to any narrower one as the integer itself would."""
    if value.kind.bits == 64:
        # Beyond 53 bits, fold the low ones into a sticky bit.
        sticky = (value | ((value & 0x7FF) + 0x7FF) & 0x800) & ~0x7FF
        bias = 0 if name == "arith.uitofp" else 2**53
        value = select(compare("ult", value + bias, 2**53 + bias), value, sticky)
    return apply(name, value, to=F32 if value.kind.bits <= 16 else F64)


def _narrow(value: Element, kind: Kind, mode: str | None) -> Element:
    """Round to nearest even, then step to the neighbour if the mode asks for it."""
    if value.kind is kind:
        return value
    nearest = apply("arith.truncf", value, to=kind)
    if mode in (None, "rint", "truncwithoverflow"):
        return nearest

    def widen(bits: Element) -> Element:
        return apply("arith.extf", bitcast(bits, kind), to=value.kind)

    bits = bitcast(nearest, integer(kind.bits))
    magnitude, got = apply("math.absf", value), apply("math.absf", widen(bits))
    # A type with no infinity overflows to NaN, which is then one step beyond its largest value.
    number = compare("olt", magnitude, math.inf)
    inexact = number & compare("une", got, magnitude)
    inward = select(number & ~compare("ole", got, magnitude), bits - 1, bits)
    if mode == "trunc":
        return bitcast(inward, kind)
    if mode == "odd":
        odd = inward | 1
        if kind.bits == 8:  # The largest value may be even.
            odd = select(compare("oeq", widen(odd), widen(odd)), odd, inward)
        return bitcast(select(inexact, odd, bits), kind)
    if mode == "round":
        below, above = (apply("math.absf", widen(b)) for b in (inward, inward + 1))
        tie = compare("oeq", magnitude - below, above - magnitude)
        return bitcast(select(inexact & tie, inward + 1, bits), kind)
    outward = compare("olt" if mode == "floor" else "ogt", value, 0)
    return bitcast(select(inexact & outward, inward + 1, inward), kind)
