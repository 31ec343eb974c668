"""Ops that the vector unit lacks, written with others. Each of those may need an expansion too."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence

from hfusion_xdsl.algebra.convert import ROUNDERS, convert
from hfusion_xdsl.algebra.elements import (
    BF16,
    F16,
    F32,
    F64,
    I1,
    I8,
    I16,
    I32,
    I64,
    INDEX,
    Apply,
    Element,
    Kind,
    apply,
    bitcast,
    compare,
    constant,
    integer,
    known,
    resize,
    select,
)
from hfusion_xdsl.algebra.ops import SCALAR_OPS
from hfusion_xdsl.target.a5_instructions import FLOATS, INTEGERS

from .floats import bits_of

Expansion = Callable[..., Element | None]
"""From a node and its operands, an equal expression, or None if it knows of none."""

_expansions: dict[tuple[str, Kind], list[Expansion]] = {}


def expansion(
    names: str | Sequence[str], kinds: Sequence[Kind]
) -> Callable[[Expansion], Expansion]:
    """Register an expansion for these ops, where their first operand has one of these kinds."""

    def register(function: Expansion) -> Expansion:
        for name in [names] if isinstance(names, str) else names:
            for kind in kinds:
                _expansions.setdefault((SCALAR_OPS[name].name, kind), []).append(function)
        return function

    return register


def expand(node: Apply) -> Element | None:
    """An equivalent of `node`, by the first registered expansion that has one."""
    for function in _expansions.get((node.name, node.operands[0].kind), ()):
        if (found := function(node, *node.operands)) is not None and found is not node:
            return found
    return None


# Floats


SIGN_OPS = ("math.absf", "math.copysign", "arith.negf")


@expansion(SIGN_OPS, FLOATS)
def set_sign(node: Apply, x: Element, signed: Element | None = None) -> Element:
    bits, sign = bits_of(x), 1 << x.kind.bits - 1
    if node.name == "arith.negf":
        return bitcast(bits ^ sign, node.kind)
    return bitcast(bits & ~sign | (0 if signed is None else bits_of(signed) & sign), node.kind)


_WHERE_NAN_WINS = {"arith.maxnumf": "arith.maximumf", "arith.minnumf": "arith.minimumf"}


@expansion(list(_WHERE_NAN_WINS), FLOATS)
def _extreme_of_numbers(node: Apply, a: Element, b: Element) -> Element:
    both = apply(_WHERE_NAN_WINS[node.name], a, b)
    return select(compare("une", b, b), a, select(compare("une", a, a), b, both))


@expansion("math.rsqrt", [F32, F64])
def _rsqrt(node: Apply, x: Element) -> Element:
    return 1 / apply("math.sqrt", x)


@expansion("math.exp2", [F32])
def _exp2(node: Apply, x: Element) -> Element:
    """Exact at integers. The power of two comes in two factors, so that neither overflows."""
    whole = _rounded(x, "math.roundeven")
    whole = apply("arith.minsi", apply("arith.maxsi", whole, -252), 254)
    result = apply("math.exp", (x - apply("arith.sitofp", whole, to=F32)) * math.log(2))
    half = apply("arith.shrsi", whole, 1)
    for part in (half, whole - half):
        result *= bitcast(apply("arith.shli", part + 127, 23), F32)
    return result


@expansion("math.log2", [F32])
def _log2(node: Apply, x: Element) -> Element:
    """Exact at powers of two: the exponent is taken out, and leaves a value around 1."""
    bits, root_half, smallest, infinity = bitcast(x, I32), 0x3F3504F3, 0x00800000, 0x7F800000
    normal = compare("ult", bits - smallest, infinity - smallest)
    exponent = select(normal, apply("arith.shrsi", bits - root_half, 23), 0)
    rest = bitcast(bits - apply("arith.shli", exponent, 23), F32)
    return apply("math.log", rest) * (1 / math.log(2)) + apply("arith.sitofp", exponent, to=F32)


@expansion("math.log10", [F32, F64])
def _log10(node: Apply, x: Element) -> Element:
    return apply("math.log", x) * (1 / math.log(10))


@expansion(list(ROUNDERS.values()), [F32])
def _round(node: Apply, x: Element) -> Element:
    """From 2**23 up, every f32 is integral."""
    whole = apply("arith.sitofp", _rounded(x, node.name), to=F32)
    is_small = compare("olt", apply("math.absf", x), 2.0**23)
    return select(is_small, apply("math.copysign", whole, x), x)


@expansion([op.name for op in SCALAR_OPS.values() if op.is_slow], [F16, BF16])
def _in_f32(node: Apply, *operands: Element) -> Element | None:
    if any(operand.kind is not node.kind for operand in operands):
        return None
    return convert(apply(node.name, *(convert(x, F32) for x in operands)), node.kind)


_NEGATIONS = {"ueq": "one", "ult": "oge", "ule": "ogt", "ugt": "ole", "uge": "olt", "uno": "ord"}


@expansion("arith.cmpf", FLOATS)
def _compare_floats(node: Apply, a: Element, b: Element) -> Element | None:
    match node.predicate:
        case predicate if predicate in _NEGATIONS:
            return ~compare(_NEGATIONS[predicate], a, b)
        case "one":
            return compare("olt", a, b) | compare("ogt", a, b)
        case "ord":
            return compare("oeq", a, a) & compare("oeq", b, b)
        case "true" | "false":
            return constant(node.predicate == "true", I1)
        case _:
            return None


# Casts between integers and floats


def _rounded(x: Element, rounder: str) -> Element:
    """An f32 as an i32, saturating. One instruction rounds and converts."""
    return apply("arith.fptosi", x if rounder == "math.trunc" else apply(rounder, x), to=I32)


@expansion(["arith.sitofp", "arith.uitofp"], [I1, *INTEGERS])
def _to_float(node: Apply, value: Element) -> Element | None:
    source, kind, signed = value.kind, node.kind, node.name == "arith.sitofp"
    if kind not in FLOATS:
        return None
    if source is I1:
        return select(value, constant(-1 if signed else 1, kind), 0)
    if source is not I32:
        wide = I16 if (source, kind) == (I8, F16) else I32
        exact = apply("arith.sitofp", resize(value, wide, signed), to=F16 if wide is I16 else F32)
        return exact if wide is I16 else convert(exact, kind)
    if kind is BF16:  # Fold what f32 would round away into a sticky bit, so as to round once.
        bias = 2**24 if signed else 0
        sticky = (value | ((value & 0xFF) + 0xFF) & 0x100) & ~0xFF
        value = select(compare("ult", value + bias, 2**24 + bias), value, sticky)
    if signed:
        return convert(apply("arith.sitofp", value, to=F32), kind)
    high, low = (
        apply("arith.sitofp", v, to=F32) for v in (apply("arith.shrui", value, 16), value & 0xFFFF)
    )
    return convert(high * 65536 + low, kind)


@expansion(["arith.fptosi", "arith.fptoui"], FLOATS)
def _to_integer(node: Apply, value: Element) -> Element | None:
    kind, signed, rounder = node.kind, node.name == "arith.fptosi", "math.trunc"
    if kind.bits > 32:
        return None
    if isinstance(value, Apply) and value.name in ROUNDERS.values():
        rounder, value = value.name, value.operands[0]
    value = convert(value, F32)
    whole = _rounded(value, rounder)
    if kind is I32 and signed:
        return whole
    if kind is I32:
        upper = _rounded(value - 2.0**31, rounder) ^ 2**31
        return select(compare("oge", value, 2.0**31), upper, apply("arith.maxsi", whole, 0))
    low = -(2 ** (kind.bits - 1)) if signed else 0
    return resize(
        apply("arith.minsi", apply("arith.maxsi", whole, low), low + 2**kind.bits - 1), kind
    )


# Masks


@expansion("arith.select", [I1])
def _select(node: Apply, condition: Element, a: Element, b: Element) -> Element | None:
    if node.kind is I1:
        return condition & a | ~condition & b
    bits = integer(node.kind.bits)
    return bitcast(select(condition, bitcast(a, bits), bitcast(b, bits)), node.kind)


@expansion(["arith.extui", "arith.extsi"], [I1])
def _extend_mask(node: Apply, mask: Element) -> Element:
    return select(mask, constant(1 if node.name == "arith.extui" else -1, node.kind), 0)


@expansion("arith.trunci", INTEGERS)
def _low_bit(node: Apply, value: Element) -> Element | None:
    return compare("ne", value & 1, 0) if node.kind is I1 else None


@expansion([op.name for op in SCALAR_OPS.values() if op.takes == "integers"], [I1])
def _in_bytes(node: Apply, *masks: Element) -> Element | None:
    """As a signed number, true is -1; that also keeps the unsigned order."""
    if node.kind is not I1 or node.op.is_slow:
        return None
    wide = (resize(mask, I8) for mask in masks)
    return resize(
        apply(node.name, *wide, to=I1 if node.predicate else I8, predicate=node.predicate), I1
    )


# Integers


@expansion("arith.muli", [I8])
def _multiply_bytes(node: Apply, a: Element, b: Element) -> Element:
    return resize(resize(a, I16, signed=False) * resize(b, I16, signed=False), I8)


@expansion("math.absi", [I64, INDEX])
def integer_magnitude(node: Apply, a: Element) -> Element:
    return select(compare("slt", a, 0), 0 - a, a)


@expansion("math.ipowi", [*INTEGERS, I64, INDEX])
def integer_power(node: Apply, base: Element, exponent: Element) -> Element:
    """By squaring. A negative power is the truncated quotient: 0, unless the base is 1 or -1."""
    power, square, bits = base.like(1), base, known(exponent)
    for k in range(max(base.kind.bits - 1, 1)):
        if bits is None:
            power = select(compare("ne", exponent & 2**k, 0), power * square, power)
        elif bits >> k & 1:
            power *= square
        square *= square
    if bits is not None and bits >= 0:
        return power
    vanishes = compare("slt", exponent, 0) & compare("ne", base, 1) & compare("ne", base, -1)
    return select(vanishes, 0, power)
