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
    constant,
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
        assert mode is not None
        if kind in (F32, F64):
            return _from_integer(value, kind, mode, from_unsigned)
        # What was rounded to odd rounds to fewer bits as the integer itself would.
        return _narrow(_from_integer(value, F32, "odd", from_unsigned), kind, mode)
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


def _from_integer(value: Element, kind: Kind, mode: str, unsigned: bool) -> Element:
    """As f32 or f64. The digits that fit convert exactly; the rest say whether to step outward."""
    digits, width = 24 if kind is F32 else 53, value.kind.bits
    if width <= digits:
        return apply("arith.uitofp" if unsigned else "arith.sitofp", value, to=kind)
    negative = constant(False, I1) if unsigned else compare("slt", value, 0)
    magnitude = select(negative, -value, value)
    dropped = apply("arith.maxsi", width - digits - apply("math.ctlz", magnitude), 0)
    mask = apply("arith.shli", value.like(1), dropped) - 1
    inward, rest = apply("arith.uitofp", magnitude & ~mask, to=kind), magnitude & mask
    bits, inexact = bitcast(inward, integer(kind.bits)), compare("ne", rest, 0)
    if mode == "odd":
        bits = select(inexact, bits | 1, bits)
    elif mode == "round":
        bits = select(compare("ugt", rest, apply("arith.shrui", mask, 1)), bits + 1, bits)
    elif mode != "trunc":
        bits = select(inexact & (negative if mode == "floor" else ~negative), bits + 1, bits)
    return select(negative, -bitcast(bits, kind), bitcast(bits, kind))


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
